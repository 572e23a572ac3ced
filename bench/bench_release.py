"""The radius method against its first release. Both must give the same result."""

from functools import partial

import pytest
import release
from datasets import gaussian
from workloads import RADII, full_score, predict_one_row, select_features_of, timed

pytestmark = pytest.mark.parametrize("kind", RADII)


@pytest.fixture
def race_release(race, released, kind):
    def run(work, data, job, *arguments, rounds=2, **options):
        job, results = partial(job, *arguments, **{kind: RADII[kind]}, **options), []

        def baseline():
            seconds, result = released.submit(timed, job).result()
            results.append(result)
            return seconds

        title = f"{kind}={RADII[kind]}, {work}, against {release.NAME}"
        race(title, data, lambda: results.append(job()), baseline, rounds)
        assert results[0] == results[1]

    return run


def test_selection(race_release, large_set):
    name, X, y = large_set
    race_release("a selection", name, select_features_of, X, y)


def test_all_attributes(race_release):
    race_release("the all-attribute score", "40,000 x 32", full_score, *gaussian(40_000, 32))


def test_backward(race_release):
    X, y = gaussian(1500, 60)
    race_release("backward to 8", "1,500 x 60", select_features_of, X, y, direction="backward", rounds=1)


@pytest.mark.parametrize("n_columns", [8, 16, 32])
def test_one_row(benchmark, record, released, kind, n_columns):
    job = partial(predict_one_row, *gaussian(200_000, n_columns), **{kind: RADII[kind]})
    (ours, proba), (theirs, expected) = benchmark.pedantic(job), released.submit(job).result()
    assert proba == expected
    work = f"{kind}={RADII[kind]}, predict one row, trained on 200,000, against {release.NAME}"
    record(work, f"{n_columns} columns", ours, theirs)
