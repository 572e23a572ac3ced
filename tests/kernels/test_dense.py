"""The dense kernels on tables with several panels of candidates, and with rows enough to sift and to tile."""

import numpy as np
import oracle
import pytest
from awkward_rows import THREADS, long_table, problems
from candidates import candidate_counts, check_candidates
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast._base import workers
from nbfast._kernels import dispatch
from nbfast._kernels.dense.rows import MOST_ROWS_RANKED, DenseRows
from nbfast._methods.radius import backend, counter

KINDS = ["heavy tails", "gridded", "missing", "codes", "offset"]
RULES = [
    {"radius": 0.2},
    {"radius": 1.0},
    {"radius": 0.05, "on_empty": "nearest"},
    {"relative_radius": 0.0},
    {"relative_radius": 0.1},
    {"relative_radius": 1.0},
]


@pytest.fixture(autouse=True)
def dense(monkeypatch):
    monkeypatch.setattr(counter.NeighborCounter, "tests_every_pair", lambda self, *_: self._may_be_dense)
    monkeypatch.setattr(counter, "PATIENCE", np.inf)
    monkeypatch.setattr(workers, "WORTH_A_THREAD", 2000)


def scores_of(X, y, selected, **options):
    scorer = nbfast.SubsetScorer(X, y, **options)
    scorer.add(selected)
    others = [j for j in range(X.shape[1]) if j not in selected]
    return np.r_[scorer.score_candidates(others), scorer.score_removals(selected)]


@settings(max_examples=25)
@given(problems(max_columns=50), st.integers(0, 3), THREADS)
def test_several_panels(isa, problem, n_selected, n_jobs):
    X, y, _, options = problem
    check_candidates(X[:260], y[:260], n_selected, options, n_jobs)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("kind", KINDS)
def test_sifted_extremes_and_tiles(isa, monkeypatch, kind, metric):
    monkeypatch.setattr(counter, "FEW_ROWS", 100)  # which puts close rows together
    random = np.random.default_rng(3)
    for rule, n_selected in zip(RULES, random.permutation([1, 1, 2, 2, 3, 6]), strict=True):
        X, options = long_table(kind, random, 18 + n_selected, n_rows=290)
        check_candidates(X, random.integers(0, 3, len(X)), n_selected, options | rule | {"metric": metric}, 2)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("kind", KINDS)
def test_removals_from_several_panels(isa, kind, metric):
    random = np.random.default_rng(4)
    for rule in RULES[1::2]:
        X, options = long_table(kind, random, 18, n_rows=210)
        y, every = random.integers(0, 2, len(X)), list(range(18))
        options |= rule | {"metric": metric}
        found = candidate_counts(X, y, every, every, nbfast.SubsetScorer.score_removals, n_jobs=2, **options)
        for j in every[::4]:
            assert_array_equal(found[j], oracle.counts(X, y, every[:j] + every[j + 1 :], **options))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_rows", [5, 64, 255, 256, 257, 700, MOST_ROWS_RANKED])
def test_ranking_in_the_lanes_equals_sorting(isa, monkeypatch, n_rows, n_classes):
    """A wide radius makes the closest shares that so many rows allow, and a narrow one makes ties."""
    random = np.random.default_rng(n_rows)
    X, y = random.random((n_rows, 37)), random.permutation(np.arange(n_rows) % 7 % n_classes)
    X[:, 5] = y  # the greatest lead
    cases = [([], 0.97), ([0, 1], 0.03), ([2, 3], 1.2)]
    found = [scores_of(X, y, selected, radius=radius, n_jobs=2) for selected, radius in cases]
    monkeypatch.setattr(backend, "MOST_ROWS_RANKED", 0)
    for scores, (selected, radius) in zip(found, cases, strict=True):
        assert_array_equal(scores, scores_of(X, y, selected, radius=radius))


@pytest.mark.parametrize("rule", [{"radius": 0.3}, {"relative_radius": 0.1}], ids=str)
def test_a_step_of_more_panels_than_are_counted_at_once(isa, rule):
    random = np.random.default_rng(5)
    X, y = np.round(random.normal(size=(30, 150)), 1), random.integers(0, 3, 30)
    X[random.random(X.shape) < 0.02] = np.nan
    subsets = [[70, j] for j in range(150) if j != 70]
    expected = [oracle.score(X, y, subset, **rule) for subset in subsets]
    assert_allclose(scores_of(X, y, [70], n_jobs=1, **rule)[:-1], expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("seconds", [1e-9, 1e3])
def test_a_timing_chooses_between_them_and_the_trees(monkeypatch, seconds):
    monkeypatch.undo()
    monkeypatch.setattr(counter, "FEWEST_ROWS_TIMED", 200)
    estimate, count, calls = DenseRows.estimate_seconds, DenseRows.count, []
    monkeypatch.setattr(DenseRows, "estimate_seconds", lambda *given: seconds * (estimate(*given) > 0))
    monkeypatch.setattr(DenseRows, "count", lambda *given: calls.append(count(*given)))
    random = np.random.default_rng(6)
    check_candidates(random.normal(size=(480, 20)), random.integers(0, 3, 480), 2, {"radius": 0.2})
    assert len(calls) == (seconds < 1)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("criterion", ["auc", "accuracy"])
def test_they_leave_a_table_of_doubts_to_the_trees(isa, monkeypatch, criterion, n_jobs):
    monkeypatch.undo()
    keep, calls = counter.NeighborCounter.keep_to_trees, []
    monkeypatch.setattr(counter.NeighborCounter, "keep_to_trees", lambda self: calls.append(keep(self)))
    random = np.random.default_rng(7)
    X, y = random.integers(0, 2, (500, 12)) * 1.0, random.integers(0, 2, 500)
    selected, options = list(range(6)), {"radius": 1.0, "metric": "chebyshev", "criterion": criterion}
    subsets = [[*selected, j] for j in range(6, 12)] + [selected[:j] + selected[j + 1 :] for j in selected]
    expected = [oracle.score(X, y, subset, **options) for subset in subsets]
    assert_allclose(scores_of(X, y, selected, n_jobs=n_jobs, **options), expected, rtol=0, atol=1e-13)
    assert len(calls) == 1


@pytest.mark.parametrize("removes", [False, True])
def test_the_trees_count_only_the_batches_that_are_left(monkeypatch, removes):
    count, batches = DenseRows.count, []

    def count_once(rows, changes, counts):
        batches.append(changes)
        if batches[1:]:
            raise dispatch.dense.DoubtsError
        count(rows, changes, counts)

    monkeypatch.setattr(DenseRows, "count", count_once)
    monkeypatch.setattr(counter, "DENSE_BYTES", 1)
    random = np.random.default_rng(8)
    X, y, every = random.random((40, 20)), random.integers(0, 2, 40), list(range(20))
    if removes:
        found = candidate_counts(X, y, every, every, nbfast.SubsetScorer.score_removals, radius=1.5)
        assert_array_equal(
            found, [oracle.counts(X, y, every[:j] + every[j + 1 :], radius=1.5) for j in every]
        )
    else:
        check_candidates(X, y, 2, {"radius": 0.4})
    assert len(batches) == 2
