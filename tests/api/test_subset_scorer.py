"""The interface of `SubsetScorer`."""

import numpy as np
import oracle
import pandas as pd
import pytest
from api_helpers import gridded

import nbfast

X, Y = gridded(n_columns=5)
X[:, 4] = 1


@pytest.fixture
def scorer():
    return nbfast.SubsetScorer(pd.DataFrame(X, columns=list("abcde")), Y)


def expect(*subsets):
    scores = [np.nan if subset is None else oracle.score(X, Y, subset) for subset in subsets]
    return pytest.approx(scores, abs=1e-12, nan_ok=True)


def test_it_starts_empty(scorer):
    assert (scorer.selected, scorer.score()) == ((), 0.5)
    assert scorer.score_candidates([]).shape == (0,)
    assert np.isnan(scorer.score_removals()).all()
    with pytest.raises(AttributeError):
        scorer.selected = (0,)


def test_scores_by_column_are_nan_where_they_do_not_apply(scorer):
    scorer.add("c")
    scorer.add(np.int64(0))
    assert scorer.selected == (2, 0)
    assert scorer.score_candidates() == expect(None, [2, 0, 1], None, [2, 0, 3], None)
    assert scorer.score_removals() == expect([2], None, [0], None, None)


def test_scores_by_item_keep_their_order(scorer):
    scorer.add(1)
    items = iter([3, "a", ("c", 0), 3, 4, (4, 2)])
    assert scorer.score_candidates(items) == expect([1, 3], [1, 0], [1, 2, 0], [1, 3], [1], [1, 2])
    assert scorer.score_candidates(np.array([[0, 2], [2, 3]])) == expect([1, 0, 2], [1, 2, 3])


def test_scoring_another_subset_keeps_the_current_one(scorer):
    scorer.add(1)
    subsets = [[3, 0], ["d", "a"], np.array([True, False, False, True, False]), [], None]
    assert list(map(scorer.score, subsets)) == expect([3, 0], [3, 0], [0, 3], [], [1])
    assert scorer.selected == (1,)


def test_a_random_walk_leaves_no_trace(scorer):
    for j in np.random.default_rng(0).integers(5, size=30):
        (scorer.remove if j in scorer.selected else scorer.add)(j)
        scorer.score_candidates()[:] = 0
        assert [scorer.score()] == expect(scorer.selected)


def test_it_owns_its_data():
    table, y = np.asfortranarray(X), Y.astype(np.intc)
    scorer = nbfast.SubsetScorer(table, y, scale=None)
    table[:], y[:] = 0, 0
    assert scorer.score([0, 1]) == pytest.approx(oracle.score(X, Y, [0, 1], scale=None))


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        (5, ValueError, "index 5 is out of range"),
        (-1, ValueError, "index -1 is out of range"),
        (2**64, ValueError, "out of range"),
        ("z", ValueError, "no columns named 'z'"),
        (1.0, TypeError, "a name or an index"),
        (None, TypeError, "a name or an index"),
    ],
)
def test_a_bad_column_is_refused_and_changes_nothing(scorer, item, error, message):
    scorer.add(0)
    for method, argument in [
        (scorer.add, item),
        (scorer.add, (2, item)),
        (scorer.remove, (0, item)),
        (scorer.score, [item]),
        (scorer.score_candidates, [2, item]),
        (scorer.score_removals, [item]),
    ]:
        with pytest.raises(error, match=message):
            method(argument)
    assert scorer.selected == (0,)


def test_moves_that_do_not_apply(scorer):
    scorer.add(0)
    for method, argument, message in [
        (scorer.add, 0, "already selected"),
        (scorer.score_candidates, [(1, 0)], "already selected"),
        (scorer.remove, 1, "not selected"),
        (scorer.score_removals, [1], "not selected"),
        (scorer.add, (1, "b"), "given twice"),
    ]:
        with pytest.raises(ValueError, match=message):
            method(argument)
    for candidates in (1, "b"):
        with pytest.raises(TypeError, match="must be a list"):
            scorer.score_candidates(candidates)


def test_a_greedy_loop_over_it_is_select_features(scorer):
    for _ in range(3):
        scorer.add(np.nanargmax(scorer.score_candidates()))
    selection = nbfast.select_features(X, Y, method="radius", n_features_to_select=3)
    assert (scorer.selected, scorer.score()) == (selection.features, selection.score)
