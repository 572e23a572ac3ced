import numpy as np
import oracle
import pytest
from awkward_rows import SEEDS, THREADS, long_table, problems
from candidates import candidate_counts, check_candidates
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast._data.points import Bounds
from nbfast._methods.radius import counter
from nbfast._methods.radius.neighborhood import Neighborhood
from nbfast._methods.radius.predictor import PlainPredictor

CRITERIA = ["auc", "pooled_auc", "accuracy", *oracle.ROUGH]


@settings(max_examples=150)
@given(problems(max_columns=24), THREADS)
def test_leave_one_out_counts(isa, problem, n_jobs):
    X, y, _, options = problem
    votes = nbfast.leave_one_out(X, y, n_jobs=n_jobs, **options)
    expected = oracle.counts(X, y, **options)
    assert_array_equal(votes.counts, expected)
    assert_array_equal(votes.labels, np.unique(y)[oracle.proba(expected, y).argmax(axis=1)])


@settings(max_examples=150)
@given(problems(), st.integers(1, 4), THREADS)
def test_candidates_from_shared_sums(isa, layout, problem, n_selected, n_jobs):
    X, y, _, options = problem
    check_candidates(X, y, n_selected, options, n_jobs)


@settings(max_examples=60)
@given(problems(max_columns=4), THREADS)
def test_first_step(isa, layout, problem, n_jobs):
    X, y, _, options = problem
    check_candidates(X, y, 0, options, n_jobs)


@pytest.mark.parametrize("seconds", [1e-6, 1.0], ids=["threads across candidates", "threads within one"])
@settings(max_examples=25)
@given(problem=problems(max_columns=5), n_jobs=THREADS)
def test_a_tree_for_each_candidate(isa, in_trees, monkeypatch, seconds, problem, n_jobs):
    monkeypatch.setattr(counter.NeighborCounter, "_seconds_apart", lambda *_: seconds)
    X, y, _, options = problem
    check_candidates(X, y, 1, options, n_jobs)


@settings(max_examples=20)
@given(problems(max_columns=40), st.integers(0, 1))
def test_candidates_in_batches(layout, monkeypatch, problem, n_selected):
    monkeypatch.setattr(counter, "CACHED_BYTES", 0)
    monkeypatch.setattr(counter, "MAX_BATCH", 3)
    X, y, _, options = problem
    check_candidates(X, y, n_selected, options)


@settings(max_examples=100)
@given(problems(max_columns=12), THREADS)
def test_removals_by_subtraction(isa, monkeypatch, problem, n_jobs):
    monkeypatch.setattr(counter, "MOST_ROWS_UNSORTED", counter.FEW_ROWS)
    X, y, _, options = problem
    selected = oracle.usable_columns(X)[::-1]
    seen = candidate_counts(
        X, y, selected, selected, nbfast.SubsetScorer.score_removals, n_jobs=n_jobs, **options
    )
    for j, counts in zip(selected, seen, strict=True):
        assert_array_equal(counts, oracle.counts(X, y, [i for i in selected if i != j], **options))


@settings(max_examples=100)
@given(problems(), THREADS)
def test_votes_on_new_rows(isa, problem, n_jobs):
    X, y, new, options = problem
    neighborhood = Neighborhood.of(options)
    table, workers = neighborhood.read(X, y, {**options, "n_jobs": n_jobs})
    predictor = PlainPredictor.fit(table, range(X.shape[1]), neighborhood, workers)
    for rows in (new[:1], new, X[:3]):  # the first builds the index that the others use
        found = predictor.predict(rows, range(X.shape[1]), workers)
        assert_array_equal(found, oracle.proba(oracle.counts(X, y, queries=rows, **options), y))


@settings(max_examples=120)
@given(problems(max_columns=4), st.sampled_from(["auc", "auc", *CRITERIA]), st.integers(0, 2), THREADS)
def test_scores(isa, layout, problem, criterion, n_selected, n_jobs):
    X, y, _, options = problem
    selected, candidates = list(range(X.shape[1]))[:n_selected], list(range(X.shape[1]))[n_selected:]
    scorer = nbfast.SubsetScorer(X, y, criterion=criterion, n_jobs=n_jobs, **options)
    scorer.add(selected)
    found = [scorer.score(), *scorer.score_candidates(candidates)]
    subsets = [selected, *([*selected, j] for j in candidates)]
    expected = [oracle.score(X, y, subset, criterion=criterion, **options) for subset in subsets]
    assert_allclose(found, expected, rtol=1e-14, atol=1e-13)


@pytest.mark.parametrize("seconds", [None, 1e-6], ids=["one tree", "a tree each"])
@settings(max_examples=80)
@given(problem=problems(), n_selected=st.integers(0, 4), n_jobs=THREADS)
def test_fuzzy_memberships(isa, monkeypatch, seconds, problem, n_selected, n_jobs):
    monkeypatch.setattr(counter.NeighborCounter, "_seconds_apart", lambda *_: seconds)
    (X, y, _, options), scoring = problem, {"criterion": "fuzzy_dependency"}
    selected, candidates = list(range(X.shape[1]))[:n_selected], list(range(X.shape[1]))[n_selected:]
    scorer = nbfast.SubsetScorer(X, y, n_jobs=n_jobs, **scoring, **options)
    scorer.add(selected)
    found = [*scorer.score_candidates(candidates), *scorer.score_removals(selected)]
    subsets = [*([*selected, j] for j in candidates), *([i for i in selected if i != j] for j in selected)]
    assert_allclose(
        found, [oracle.score(X, y, one, **scoring, **options) for one in subsets], rtol=0, atol=1e-13
    )


@settings(max_examples=30)
@given(problems(), st.sampled_from([0.51, 0.75, 0.9]))
def test_variable_precision(problem, beta):
    X, y, _, options = problem
    options.pop("on_empty", None)
    found = nbfast.neighborhood_score(X, y, criterion="dependency", beta=beta, **options)
    assert found == oracle.score(X, y, criterion="dependency", beta=beta, **options)
    assert found == nbfast.approximations(X, y, beta=beta, **options).dependency


@settings(max_examples=40)
@given(problems(), st.sampled_from(CRITERIA), SEEDS)
def test_scores_ignore_the_order_of_the_rows(isa, layout, problem, criterion, seed):
    X, y, _, options = problem
    order = np.random.default_rng(seed).permutation(len(y))
    scores = [
        nbfast.neighborhood_score(X[rows], y[rows], criterion=criterion, **options) for rows in (order, ...)
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("options", [{"radius": 0.2}, {"relative_radius": 0.1}, {"n_neighbors": 7}], ids=str)
@pytest.mark.parametrize("levels", [3, 11, 10_000])
def test_a_table_large_enough_to_time_both_ways(isa, monkeypatch, options, levels):
    """Deep trees, many outer blocks and, with few levels, runs of equal blocks."""
    monkeypatch.setattr(counter, "FEWEST_ROWS_TIMED", 1000)
    monkeypatch.setattr(counter, "TREE_SECONDS", 0)
    random = np.random.default_rng(levels)
    X = np.floor(levels * random.beta(2, 3, (1500, 4)))
    check_candidates(X, random.integers(0, 3, len(X)), 1 if levels == 11 else 2, options, n_jobs=2)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("kind", ["heavy tails", "gridded", "missing", "codes", "offset"])
def test_limits_that_are_confirmed_in_a_deep_tree(isa, in_trees, kind, metric):
    """At these radii the nearest or the farthest row lies on the limit, so float32 always leaves a doubt."""
    random = np.random.default_rng(1)
    for n_columns, n_selected, share in [(7, 1, 0.0), (6, 3, 1.0), (4, 2, 0.5), (14, 12, 0.0), (14, 13, 1.0)]:
        X, options = long_table(kind, random, n_columns)
        y, options = random.integers(0, 3, len(X)), {**options, "relative_radius": share, "metric": metric}
        check_candidates(X, y, n_selected, options)
        assert_array_equal(nbfast.neighbor_counts(X, y, **options), oracle.counts(X, y, **options))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("kind", ["heavy tails", "gridded", "missing", "codes"])
def test_ranked_rows_and_other_classes_in_a_deep_tree(isa, kind, metric):
    random = np.random.default_rng(2)
    for n_columns, n_selected, k in [(6, 1, 4), (13, 12, 30)]:
        X, options = long_table(kind, random, n_columns)
        y, options = (
            np.nan_to_num(X[:, -1]) + random.normal(size=len(X)) / 4 > 0,
            {**options, "metric": metric},
        )
        check_candidates(X, y, n_selected, options | {"n_neighbors": k})
        options["criterion"] = "fuzzy_dependency"
        assert_allclose(nbfast.neighborhood_score(X, y, **options), oracle.score(X, y, **options), rtol=1e-13)


@pytest.mark.parametrize("radius", [0.3, 0.6, 2])
def test_tiles_that_fill_with_one_class(isa, in_trees, radius):
    X = np.random.default_rng(0).random((1200, 4))
    check_candidates(X, (X[:, 3] > 0.8).astype(int), 1, {"radius": radius})


@settings(max_examples=60)
@given(problems())
def test_the_bounds_that_scaling_gives_are_those_of_the_rows(problem):
    X, y, _, options = problem
    table, _ = Neighborhood.of(options).read(X, y, {**options, "n_jobs": 1})
    assert_array_equal(table.encoding.scaled_bounds(), Bounds.of(table.points.columns))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("rule", [{"radius": 0.5}, {"relative_radius": 0.5}], ids=str)
def test_rows_on_the_edges_of_the_doubtful_band(isa, layout, rule, metric):
    """Counting and settling must round alike, or a row is taken back that was never counted."""
    random = np.random.default_rng(0)
    for n_rows in [190, 260] * 5:
        X = random.random((n_rows, 2))
        X /= np.linalg.norm(X, {"euclidean": 2, "manhattan": 1}.get(metric, np.inf), axis=1, keepdims=True)
        X *= 0.5 + random.uniform(-2e-7, 1.8e-6, (n_rows, 1))
        X[:3] = [0, 0], [0, 0], [1, 0]
        y, options = np.arange(n_rows) % 2, {**rule, "metric": metric, "scale": None}
        check_candidates(X, y, 1, options)
        (found,) = candidate_counts(
            np.c_[X, X[::-1, 0]], y, [0, 1, 2], [2], nbfast.SubsetScorer.score_removals, **options
        )
        assert_array_equal(found, oracle.counts(X, y, **options))
