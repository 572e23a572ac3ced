"""Each search against a naive one over the oracle, and on problems whose answer is known."""

from itertools import product

import naive_search
import numpy as np
import oracle
import pytest
from selection_tables import MIXED_CATEGORICAL, graded, mixed, xor

from nbfast import SubsetScorer, select_features

pytestmark = pytest.mark.filterwarnings("ignore::nbfast.RadiusWarning")

GROUPS = [[5, 0, 3], [2, 6]]
STOPS = [
    {},
    {"tol": 0.02},
    {"stop": "match_full"},
    {"stop": "match_full", "tol": 0.02},
    {"patience": 1},
    {"patience": 3, "tol": 0.01},
    {"max_features": 2},
    {"max_features": 4, "patience": 2},
    {"max_features": 3, "stop": "match_full"},
    {"n_features_to_select": 4},
    {"n_features_to_select": 5, "stop": "match_full"},
]
POOLS = [
    {},
    {"fixed_features": [4, 1]},
    {"feature_groups": GROUPS},
    {"feature_groups": GROUPS, "fixed_features": [6]},
]
ROUTES = [
    {},
    {"prune": True},
    {"floating": True},
    {"floating": True, "prune": True},
    {"direction": "backward"},
    {"direction": "backward", "floating": True},
]


def with_oracle(X, y, **scoring):
    return X, y, scoring, naive_search.oracle_scores(X, y, **scoring)


@pytest.fixture(scope="module")
def problems():
    ties = np.round(graded(seed=3)[0] / 2), graded(seed=3)[1]
    ties[0][:, 4], ties[0][:, 3] = ties[0][:, 1], 7  # a duplicate, and a constant column inside a group
    return [
        with_oracle(*graded(40, seed=1)),
        with_oracle(*graded(45, n_classes=3, seed=2), radius=0.3, metric="manhattan", scale="rank"),
        with_oracle(*ties, criterion="accuracy"),
    ]


def label(options):
    return ",".join(f"{name}={value}" for name, value in options.items()) or "plain"


def assert_same_moves(steps, moves, context):
    assert [(step.action, step.columns) for step in steps] == [move[:2] for move in moves], context
    for step, (_, _, score, by_column) in zip(steps, moves, strict=True):
        given = {j: value for j, value in enumerate(step.candidate_scores) if not np.isnan(value)}
        assert given.keys() == by_column.keys(), context
        assert max(abs(step.score - score), *(abs(given[j] - by_column[j]) for j in given)) < 1e-12, context


def check_against_naive(problem, options):
    X, y, scoring, score = problem
    usable, called = oracle.usable_columns(X), []
    found = select_features(X, y, callback=called.append, method="radius", **scoring, **options)
    naive = naive_search.search(score, usable, **options)
    assert (found.features, found.stop_reason) == (naive.visit.subset, naive.stop_reason), options
    assert_same_moves(found.steps, naive.visit.moves, options)
    assert_same_moves(called, naive.all_moves, options)
    prefixes = [score(found.features[: size + 1]) for size in range(len(found.features))]
    assert [*found.scores, found.score, found.full_score] == pytest.approx(
        [*prefixes, naive.visit.score, score(tuple(usable))], abs=1e-12
    )
    return found, called


@pytest.mark.parametrize("route", ROUTES, ids=label)
@pytest.mark.parametrize("pool", POOLS, ids=label)
def test_every_combination_follows_the_naive_search(problems, route, pool):
    for problem, stop in product(problems, STOPS):
        if not ("prune" in route and "n_features_to_select" in stop):
            check_against_naive(problem, route | pool | stop)


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize("tol", [0, 0.02])
def test_backward_match_full_takes_patience(problems, floating, tol):
    options = {"direction": "backward", "stop": "match_full", "patience": 2}
    for problem in problems:
        check_against_naive(problem, options | {"floating": floating, "tol": tol})


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_floating_undoes_moves_as_the_naive_search_does(direction):
    undone = 0
    for seed in range(6):
        problem = with_oracle(*graded(30, 9, seed=seed))
        for stop in ({"patience": 3}, {"n_features_to_select": 7 if direction == "forward" else 2}):
            found, _ = check_against_naive(problem, {"direction": direction, "floating": True} | stop)
            undone += len({step.action for step in found.steps}) == 2
    assert undone >= 2


@pytest.mark.parametrize("criterion", ["pooled_auc", "dependency", "mutual_information", "discrimination"])
@pytest.mark.parametrize("route", ROUTES, ids=label)
def test_other_criteria_on_categories_and_missing_values(criterion, route):
    _, codes, y = mixed(36)
    scoring = {"criterion": criterion, "radius": 0.2, "categorical_features": MIXED_CATEGORICAL}
    check_against_naive(with_oracle(codes, y, **scoring), route)


@pytest.mark.parametrize("stop", ["no_gain", "match_full"])
def test_no_single_attribute_can_leave_a_pruned_subset(stop):
    pruned = 0
    for seed in range(20):
        X, y = graded(40, 10, seed=seed)
        options = {"stop": stop, "criterion": "dependency", "radius": 0.2}
        before, after = (
            select_features(X, y, method="radius", **options),
            select_features(X, y, prune=True, method="radius", **options),
        )
        goal = before.full_score if stop == "match_full" else before.score
        scorer = SubsetScorer(X, y, criterion="dependency", radius=0.2)
        scorer.add(after.features)
        assert set(after.features) <= set(before.features)
        assert after.score >= goal - 1e-12 > np.nanmax(scorer.score_removals())
        pruned += after.features != before.features
    assert pruned


@pytest.mark.parametrize(
    "options",
    [
        {"direction": "backward"},
        {"direction": "backward", "floating": True},
        {"direction": "backward", "n_features_to_select": 2},
        {"direction": "backward", "max_features": 2},
        {"patience": 5, "prune": True},
        {"patience": 5, "floating": True},
        {"stop": "match_full", "prune": True},
        {"feature_groups": [[1, 4]]},
        {"fixed_features": [4]},
    ],
    ids=label,
)
def test_xor_among_noise_is_found(options):
    X, y = xor()
    found = select_features(X, y, method="radius", **options)
    assert sorted(found.features) == [1, 4]
    assert found.score > 0.98


def test_xor_defeats_the_plain_forward_search():
    found = select_features(*xor(), method="radius")
    assert not {1, 4} <= set(found.features)
    assert found.score < 0.65


def test_a_resumed_search_goes_on_where_it_stopped():
    X, y = graded(80, 10, seed=1)
    whole = select_features(X, y, method="radius", n_features_to_select=6)
    begun = select_features(X, y, method="radius", n_features_to_select=2)
    for fixed in (begun.features, begun.names):
        resumed = select_features(X, y, method="radius", fixed_features=fixed, n_features_to_select=6)
        assert (resumed.features, resumed.scores) == (whole.features, whole.scores)
        assert resumed.steps == whole.steps[2:]


def test_resuming_a_finished_search_takes_no_step():
    X, y = graded()
    done = select_features(X, y, method="radius")
    again = select_features(X, y, method="radius", fixed_features=done.features)
    assert (again.features, again.steps, again.stop_reason) == (done.features, (), "no_gain")


@pytest.mark.parametrize("route", ROUTES, ids=label)
def test_everything_fixed(route):
    found = select_features(*graded(n_columns=3), fixed_features=[0, 1, 2], method="radius", **route)
    assert (found.features, found.steps, found.stop_reason) == ((0, 1, 2), (), "exhausted")


def test_names_indices_and_masks_give_equal_selections():
    frame, _, y = mixed()
    by_name = select_features(
        frame, y, method="radius", fixed_features="flag", feature_groups=[("count", "flag")], n_jobs=1
    )
    assert by_name.names[:2] == ("flag", "count")
    assert by_name == select_features(
        frame, y, method="radius", fixed_features=iter([3]), feature_groups=np.array([[4, 3]])
    )
    assert by_name == select_features(
        frame, y, method="radius", fixed_features=np.arange(6) == 3, feature_groups=[[4, 3]]
    )


def test_backward_search_keeps_a_group_that_fits_max_features():
    X, y = xor()
    groups = [[1, 4, 0], [2, 3, 5]]  # the useful group is too large, and only the last column fits
    X = np.column_stack([X, np.random.default_rng(1).random(len(y))])
    found = select_features(X, y, direction="backward", feature_groups=groups, max_features=2)
    assert (found.features, found.stop_reason) == ((6,), "exhausted")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"prune": True, "direction": "backward"}, ValueError, "prune.*backward"),
        ({"prune": True, "n_features_to_select": 2}, ValueError, "prune.*n_features_to_select"),
        ({"patience": 1, "n_features_to_select": 2}, ValueError, "patience.*n_features_to_select"),
        ({"patience": 1, "stop": "match_full"}, ValueError, "patience.*match_full"),
        ({"n_features_to_select": 3, "max_features": 2}, ValueError, "select=3.*max_features=2"),
        ({"n_features_to_select": 8}, ValueError, "only 7 candidates"),
        ({"n_features_to_select": 1, "fixed_features": [0, 1]}, ValueError, "select=1.*fixed_features"),
        (
            {"max_features": 2, "fixed_features": [0], "feature_groups": GROUPS},
            ValueError,
            "3 columns of fix",
        ),
        ({"max_features": 1, "feature_groups": [*GROUPS, [1, 4]]}, ValueError, "smallest of feature_groups"),
        ({"n_features_to_select": 6, "feature_groups": [*GROUPS, [1, 4]]}, ValueError, "no choice of feat"),
        ({"feature_groups": [[0, 1], [1, 2]]}, ValueError, "'x1' is in more than one group"),
        ({"feature_groups": [[0], []]}, ValueError, "empty group"),
        ({"feature_groups": [0, 1]}, TypeError, "list of lists"),
        ({"feature_groups": ["x0", "x1"]}, TypeError, "list of lists"),
        ({"feature_groups": {"a": [0, 1]}}, TypeError, "list of lists"),
        ({"feature_groups": [[0, 7]]}, ValueError, "feature_groups.*7 is out of range"),
        ({"fixed_features": [-1]}, ValueError, "fixed_features.*out of range"),
        ({"fixed_features": ["age"]}, ValueError, "fixed_features.*'age'"),
        ({"fixed_features": [1, "x1"]}, ValueError, "given twice"),
        ({"direction": "both"}, ValueError, "direction"),
        ({"stop": None}, ValueError, "stop"),
        ({"tol": -0.1}, ValueError, "tol"),
        ({"tol": np.nan}, ValueError, "tol"),
        ({"patience": -1}, ValueError, "patience"),
        ({"patience": True}, TypeError, "patience"),
        ({"max_features": 0}, ValueError, "max_features"),
        ({"n_features_to_select": 0.5}, TypeError, "n_features_to_select"),
        ({"floating": "yes"}, TypeError, "floating"),
        ({"prune": 1}, TypeError, "prune"),
        ({"progress": "bar"}, TypeError, "progress"),
        ({"callback": 3}, TypeError, "callback"),
    ],
    ids=lambda value: label(value) if isinstance(value, dict) else "",
)
def test_refused_by_name(options, error, message):
    with pytest.raises(error, match=message):
        select_features(*graded(), method="radius", **options)
