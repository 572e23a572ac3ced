"""Votes, criteria and approximations against the oracle."""

from fractions import Fraction

import numpy as np
import oracle
import pytest
from api_helpers import CRITERIA, METRICS, any_radius, fit_classifier, gridded
from numpy.testing import assert_allclose, assert_array_equal

import nbfast

pytestmark = any_radius
X, Y = gridded()
GAPPED = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
SETTINGS = [
    (X, {}),
    (X, {"radius": 0.25}),
    (X, {"radius": 0.25, "on_empty": "nearest", "metric": "chebyshev"}),
    (X, {"radius": 4, "scale": None, "metric": "manhattan"}),
    (X**3, {"relative_radius": 0.3, "scale": "rank"}),
    (GAPPED, {"relative_radius": 0}),
    (GAPPED, {"radius": 1, "categorical_features": [1], "on_empty": "nearest"}),
    (GAPPED, {"radius": 0.4, "scale": "rank", "metric": "manhattan"}),
]
in_each_setting = pytest.mark.parametrize(("table", "options"), SETTINGS, ids=[str(s[1]) for s in SETTINGS])


def weighted_by_row(counts, y):
    """Any other order of the rows or the classes gives another value."""
    return float(np.arange(len(y)) @ (counts[np.arange(len(y)), y] + counts[:, 0]))


@in_each_setting
def test_votes(table, options):
    votes, counts = nbfast.leave_one_out(table, Y, **options), oracle.counts(table, Y, **options)
    assert_array_equal(votes.counts, counts)
    assert_array_equal(votes.proba, oracle.proba(counts, Y))
    assert_array_equal(votes.labels, oracle.proba(counts, Y).argmax(axis=1))
    assert_array_equal(votes.empty, ~oracle.counts(table, Y, **{**options, "on_empty": "prior"}).any(axis=1))


@in_each_setting
@pytest.mark.parametrize("criterion", [*CRITERIA, weighted_by_row])
def test_criteria(table, options, criterion):
    options = {**options, "criterion": criterion}

    def expect(*subsets):
        return pytest.approx([oracle.score(table, Y, subset, **options) for subset in subsets], abs=1e-12)

    scorer = nbfast.SubsetScorer(table, Y, **options)
    assert [nbfast.neighborhood_score(table, Y, **options), scorer.score()] == expect([0, 1, 2, 3], [])
    assert scorer.score_candidates() == expect([0], [1], [2], [3])
    scorer.add(2)
    assert scorer.score_candidates([0, 1, (3, 0)]) == expect([2, 0], [2, 1], [2, 3, 0])
    scorer.add((0, 3))
    assert scorer.score_removals([0, (2, 3)]) == expect([2, 3], [0])


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_order_of_the_rows_does_not_matter(criterion):
    order = np.random.default_rng(0).permutation(len(Y))
    score = nbfast.neighborhood_score(GAPPED, Y, criterion=criterion)
    assert nbfast.neighborhood_score(GAPPED[order], Y[order], criterion=criterion) == score


def test_on_empty():
    table, y = [[0], [0.05], [0.6], [0.95], [1]], ["b", "b", "a", "a", "b"]
    prior = nbfast.leave_one_out(table, y, radius=0.1)
    nearest = nbfast.leave_one_out(table, y, radius=0.1, on_empty="nearest")
    assert prior.empty.tolist() == nearest.empty.tolist() == [False, False, True, False, False]
    assert (prior.counts[2].tolist(), prior.proba[2].tolist(), prior.labels[2]) == ([0, 0], [0.4, 0.6], "b")
    assert (nearest.counts[2].tolist(), nearest.labels[2]) == ([1, 0], "a")
    for function in (nbfast.leave_one_out, nbfast.neighborhood_score, nbfast.select_features):
        with pytest.raises(ValueError, match="1 of 5 rows have no neighbor"):
            function(table, y, radius=0.1, on_empty="error")
    assert not nbfast.leave_one_out(table, y, relative_radius=0, on_empty="error").empty.any()


def test_on_empty_error_covers_all_attributes_in_a_selection():
    scorer = nbfast.SubsetScorer(X, Y, radius=0.13, on_empty="error")
    assert np.isfinite(scorer.score_candidates()).all()
    with pytest.raises(ValueError, match="no neighbor on x0, x1, x2, x3"):
        nbfast.select_features(X, Y, radius=0.13, on_empty="error", n_features_to_select=1)


@pytest.mark.parametrize("criterion", ["dependency", "mutual_information", "discrimination"])
def test_criteria_that_count_the_row_itself_ignore_on_empty(criterion):
    scores = {
        nbfast.neighborhood_score(X, Y, criterion=criterion, radius=0.2, on_empty=on_empty)
        for on_empty in ("prior", "nearest", "error")
    }
    assert len(scores) == 1


def test_a_callable_gets_class_indices_and_may_spoil_its_arguments():
    def spoil(counts, y):
        score = weighted_by_row(counts, y)
        counts[:], y[:] = -1, 0
        return np.array(score)

    found = nbfast.SubsetScorer(X, np.array(list("abc"))[Y], criterion=spoil).score_candidates()
    assert found.tolist() == [oracle.score(X, Y, [j], criterion=weighted_by_row) for j in range(4)]


@pytest.mark.parametrize("function", [nbfast.neighborhood_score, nbfast.select_features])
@pytest.mark.parametrize(
    ("criterion", "error", "message"),
    [
        (lambda counts, y: np.nan, ValueError, "returned NaN"),
        (lambda counts, y: -np.inf, ValueError, "returned -inf"),
        (lambda counts, y: 10**400, ValueError, "returned inf"),
        (lambda counts, y: None, TypeError, "one number, not NoneType"),
        (lambda counts, y: y, TypeError, "one number, not ndarray"),
        (lambda counts, y: {}["its own"], KeyError, "its own"),
    ],
)
def test_a_callable_that_fails(function, criterion, error, message):
    with pytest.raises(error, match=message):
        function(X, Y, criterion=criterion)


@in_each_setting
@pytest.mark.parametrize("beta", ["1", "9/10", "4/5", "7/10", "2/3", "3/5", "51/100"])
def test_approximations(table, options, beta):
    options, exact = {key: value for key, value in options.items() if key != "on_empty"}, Fraction(beta)
    counts = oracle.counts(table, Y, **options) + np.eye(3, dtype=int)[Y]
    assert_array_equal(nbfast.neighbor_counts(table, Y, include_self=True, **options), counts)
    shares = np.array([[Fraction(count, sum(row)) for count in row] for row in counts.tolist()])
    lower, upper = shares >= exact, shares > 1 - exact
    for given in (exact, float(exact)):
        found = nbfast.approximations(table, Y, beta=given, **options)
        assert_array_equal(found.lower, lower, strict=True)
        assert_array_equal(found.upper, upper, strict=True)
        assert_array_equal(found.boundary, upper & ~lower, strict=True)
        assert_array_equal(found.positive_region, lower.any(axis=1), strict=True)
        assert found.dependency == lower.any(axis=1).mean()


def test_a_share_exactly_on_beta():
    for n_most in range(51, 100):
        y = ["most"] * n_most + ["rest"] * (100 - n_most)
        found = nbfast.approximations(np.zeros((100, 1)), y, beta=n_most / 100)
        assert found.classes.tolist() == ["most", "rest"]
        assert found.lower.tolist() == found.upper.tolist() == [[True, False]] * 100


def test_dependency_is_the_positive_regions_share():
    score = nbfast.neighborhood_score(X, Y, criterion="dependency")
    assert 0 < nbfast.approximations(X, Y).dependency == score < 1


@pytest.mark.parametrize("beta", [0.5, 0, -1, 1.01, np.nan, np.inf])
def test_beta_out_of_range(beta):
    with pytest.raises(ValueError, match=r"beta must be above 0\.5 and at most 1"):
        nbfast.approximations(X, Y, beta=beta)


@pytest.mark.parametrize("beta", [None, "1", True])
def test_beta_is_a_number(beta):
    with pytest.raises(TypeError, match="beta must be a number"):
        nbfast.approximations(X, Y, beta=beta)


@pytest.mark.parametrize("stretch", [np.exp, np.negative, lambda table: table * 1e-320])
def test_ranks_ignore_monotone_changes(stretch):
    counts = nbfast.neighbor_counts(GAPPED, Y, scale="rank")
    assert_array_equal(nbfast.neighbor_counts(stretch(GAPPED), Y, scale="rank"), counts)


@pytest.mark.parametrize("scale", ["minmax", "rank"])
@pytest.mark.parametrize("metric", METRICS)
def test_new_rows_take_the_training_scale(scale, metric):
    queries = np.random.default_rng(2).uniform(-4, 12, (40, 4))
    queries[::7, 1] = np.nan
    counts = oracle.counts(GAPPED, Y, queries=queries, scale=scale, metric=metric)
    proba = fit_classifier(GAPPED, Y, scale=scale, metric=metric).predict_proba(queries)
    assert_allclose(proba, oracle.proba(counts, Y), rtol=0, atol=1e-15)
