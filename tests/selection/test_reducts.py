"""The criteria of rough sets, the k nearest, and what a search says of its reduct."""

import pickle

import naive_search
import numpy as np
import oracle
import pandas as pd
import pytest
from shared import SHARED, needs_shared
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier

import nbfast
from nbfast import select_features

WINE = load_wine(return_X_y=True)


def parity():
    """Column 0 settles a few rows. The others need 3 and 5 together, and gain nothing from either alone."""
    X = np.array(np.meshgrid(*[[0, 1]] * 6, [0, 1, 2])).reshape(7, -1)[::-1].T * 1.0
    return X, np.where(X[:, 0] == 2, 2, X[:, 3] != X[:, 5])


@pytest.mark.parametrize("criterion", oracle.ROUGH)
def test_the_search_goes_on_to_the_full_score_and_prunes_nothing_unasked(criterion):
    found = select_features(*parity(), criterion=criterion, radius=0)
    assert found.keeps_full_score and found.score == pytest.approx(found.full_score)
    assert found.is_minimal is (len(found.features) == 3)
    pruned = select_features(*parity(), criterion=criterion, radius=0, prune=True)
    assert (set(pruned.features), pruned.keeps_full_score, pruned.is_minimal) == ({0, 3, 5}, True, True)
    assert nbfast.Selection.from_json(pruned.to_json()).is_minimal is True


def test_the_result_says_what_it_is():
    options = {"criterion": "dependency", "radius": 0}
    assert select_features(*parity(), **options).features == (0, 1, 2, 3, 5)
    assert "keeps the score of all columns. Pruning would" in repr(select_features(*parity(), **options))
    short = select_features(*parity(), **options, max_features=2)
    assert not short.keeps_full_score and "is no reduct" in repr(short)
    assert select_features(*parity(), **options, tol=0.7).features == (0,)
    assert select_features(*parity(), radius=0).is_minimal is None


@pytest.mark.parametrize("criterion", oracle.ROUGH)
@pytest.mark.parametrize("rule", [{"radius": 0.2}, {"n_neighbors": 3}, {}], ids=str)
@pytest.mark.parametrize(
    "walk", [{}, {"floating": True}, {"direction": "backward"}, {"tol": 0.02}, {"prune": True}], ids=str
)
def test_against_the_plain_search(criterion, rule, walk):
    random = np.random.default_rng(len(criterion))
    X = random.integers(4, size=(50, 5)) * 1.0
    y = (X[:, 1] + X[:, 3] + (random.random(50) < 0.1)) % 2
    score = naive_search.oracle_scores(X, y, criterion=criterion, **rule)
    expected = naive_search.search(score, range(5), seeks_reduct=True, **walk).visit
    found = select_features(X, y, criterion=criterion, **rule, **walk)
    assert found.features == expected.subset
    spared = max(score(tuple(j for j in found.features if j != k)) for k in found.features)
    assert found.is_minimal or "prune" not in walk or len(found.features) == 1
    assert found.is_minimal == (spared < min(found.score, found.full_score) - 1e-12)


@needs_shared
def test_kr_vs_kp_ends_in_a_reduct():
    X = pd.read_csv(next((SHARED / "data").glob("kr_vs_kp.csv*")))
    found = select_features(X, X.pop("class"), radius=0, criterion="dependency")
    assert (found.score, found.keeps_full_score) == (1, True)


def test_values_by_hand():
    """At radius 1, only the two rows in the middle have a neighbor of another class."""
    X, y = np.array([[0.0], [1], [2], [3], [4], [8]]), [0, 0, 0, 1, 1, 1]

    def score(criterion, **options):
        return nbfast.neighborhood_score(X, y, criterion=criterion, **{"radius": 1, "scale": None} | options)

    assert score("dependency") == 4 / 6
    assert score("dependency", beta=0.66) == 1
    assert score("conditional_entropy") == pytest.approx(2 * np.log2(2 / 3) / 6)
    assert score("self_information") == pytest.approx(2 * (1 - 2 / 4) * np.log(2 / 4), rel=1e-4)
    assert score("fuzzy_dependency", radius=None, scale="minmax") == pytest.approx(
        (3 + 2 + 1 + 1 + 2 + 6) / 48
    )


def test_rows_that_tie_with_the_kth_are_inside():
    X, y = np.array([[0.0], [1], [-1], [2], [-2], [5]]), [0, 0, 0, 1, 1, 1]
    assert nbfast.neighbor_counts(X, y, n_neighbors=3)[0].tolist() == [2, 2]
    assert nbfast.neighbor_counts(X, y, n_neighbors=50).sum(axis=1).tolist() == [5] * 6


def test_without_ties_the_classifier_is_scikit_learns():
    X, y = np.random.default_rng(0).random((400, 6)), np.arange(400) % 3
    ours = pickle.loads(
        pickle.dumps(nbfast.NeighborhoodClassifier(n_neighbors=7, scale=None).fit(X[:300], y[:300]))
    )
    theirs = KNeighborsClassifier(7).fit(X[:300], y[:300])
    np.testing.assert_allclose(ours.predict_proba(X[300:]), theirs.predict_proba(X[300:]))


def test_the_k_nearest_serve_wherever_a_radius_does(tmp_path):
    model = nbfast.NeighborhoodModel(n_neighbors=5).fit(*WINE)
    model.save(tmp_path / "m")
    assert model.selection_.settings["n_neighbors"] == 5
    assert (
        nbfast.NeighborhoodModel.load(tmp_path / "m").predict_proba(WINE[0]) == model.predict_proba(WINE[0])
    ).all()
    assert nbfast.NeighborhoodSelectorCV(n_neighbors=[3, 9], max_features=3).fit(*WINE).best_params_[
        "n_neighbors"
    ] in (3, 9)
    assert nbfast.evaluate(*WINE, n_neighbors=5, criterion="dependency").held_out_score > 0.9
    assert (
        nbfast.approximations(*WINE, n_neighbors=1).dependency
        == (nbfast.leave_one_out(*WINE, n_neighbors=1).labels == WINE[1]).mean()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 0}, "n_neighbors must be at least 1"),
        ({"n_neighbors": 1001}, "n_neighbors must be at most 1,000"),
        ({"n_neighbors": 3, "radius": 0.1}, "give radius or n_neighbors, not both"),
        ({"n_neighbors": 3, "method": "soft"}, "n_neighbors does not apply"),
        ({"beta": 0.9}, 'beta is only for criterion="dependency"'),
        ({"beta": 0.5, "criterion": "dependency"}, "beta must be above 0.5"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        select_features(*WINE, **options)


@pytest.mark.parametrize("radius", [0.05, 0.1, 0.3, 0.6])
@pytest.mark.parametrize("columns", [[0], [6, 9], list(range(13))], ids=len)
def test_the_recognition_rate_is_at_least_the_dependency(radius, columns):
    X, y = WINE[0][:, columns], WINE[1]
    rate, dependency = (
        nbfast.SubsetScorer(X, y, criterion=criterion, radius=radius).score(range(len(columns)))
        for criterion in ("recognition_rate", "dependency")
    )
    assert rate == pytest.approx(oracle.score(X, y, criterion="recognition_rate", radius=radius))
    assert rate >= dependency


def test_equal_rows_are_recognized_as_often_as_their_commonest_class():
    X, y = np.array([[0.0, 0, 1, 1, 1, 2, 2, 2, 3]]).T, [0, 1, 0, 1, 2, 1, 1, 0, 2]
    assert select_features(X, y, criterion="recognition_rate", radius=0).score == pytest.approx(5 / 9)
