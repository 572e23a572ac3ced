"""A whole selection, against the other ways to do it and under other conditions."""

import pytest
from baselines import blocked_numpy, compiled_loop, min_max, sklearn_score
from datasets import gaussian
from workloads import RADII, SAMPLED_ROWS, SampledSearch, seconds_of, select

import nbfast
from nbfast._base.workers import usable_cores

EXTRAPOLATED = f"baseline extrapolated from about {SAMPLED_ROWS} rows"
SAMPLED_CANDIDATES = 6
both_radii = pytest.mark.parametrize("kind", RADII)
_features = {}


def race_counter(race, work, counter, table, kind, rounds):
    name, X, y = table
    if (name, kind) not in _features:
        _features[name, kind] = select(X, y, n_jobs=-1, **{kind: RADII[kind]}).features
    baseline = SampledSearch(counter, X, y, kind, _features[name, kind])
    baseline.check()

    def job():
        assert select(X, y, **{kind: RADII[kind]}).features == _features[name, kind]

    race(f"{kind}={RADII[kind]}, {work}", name, job, baseline.seconds, rounds, EXTRAPOLATED)


@both_radii
def test_against_the_compiled_loop(race, large_set, kind):
    race_counter(race, "long tables, against the compiled loop", compiled_loop, large_set, kind, 2)


@both_radii
def test_short_tables(race, short_set, kind):
    race_counter(race, "short tables, against the compiled loop", compiled_loop, short_set, kind, 7)


@both_radii
def test_against_blocked_numpy(race, kind):
    race_counter(race, "against blocked NumPy", blocked_numpy, ("synthetic", *gaussian(10_000, 64)), kind, 1)


def test_against_scikit_learn(race, small_set):
    name, X, y = small_set
    radius, scaled = 0.2, min_max(X)
    found = nbfast.select_features(X, y, radius=radius)
    usable = [j for j in range(X.shape[1]) if j not in found.constant]
    # The search also scores the step that it then declines.
    steps = [found.features[:k] for k in range(min(len(found.features) + 1, len(usable)))]
    steps = [[[*selected, j] for j in usable if j not in selected] for selected in steps]
    samples = [subsets[:: max(1, len(subsets) // SAMPLED_CANDIDATES)] for subsets in steps]
    scorer = nbfast.SubsetScorer(X, y, radius=radius, criterion="pooled_auc")
    for sample in samples:
        assert sklearn_score(scaled, y, sample[0], radius) == pytest.approx(
            scorer.score(sample[0]), abs=1e-10
        )

    def baseline():
        return sum(
            seconds_of(lambda subset=subset: sklearn_score(scaled, y, subset, radius))
            * len(subsets)
            / len(sample)
            for subsets, sample in zip(steps, samples, strict=True)
            for subset in sample
        )

    def job():
        nbfast.select_features(X, y, radius=radius, n_jobs=1)

    note = (
        "" if samples == steps else f"baseline extrapolated from about {SAMPLED_CANDIDATES} candidates a step"
    )
    race("radius=0.2, against scikit-learn", name, job, baseline, 4, note)


@both_radii
@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_two_threads(race, large_set, kind):
    name, X, y = large_set
    if not 15_000 <= len(y) <= 30_000:
        pytest.skip("timed on the sets of 15,000 to 30,000 rows")
    options = {kind: RADII[kind]}
    work = f"{kind}={RADII[kind]}, two threads against one"
    race(
        work,
        name,
        lambda: select(X, y, n_jobs=2, **options),
        lambda: seconds_of(lambda: select(X, y, **options)),
        3,
    )
