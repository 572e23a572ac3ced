"""The quality benchmark's peers are fair rivals, and its report adds up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.neighbors import KNeighborsClassifier

from nbfast import NeighborhoodSelectorCV

BENCH = Path(__file__).resolve().parents[1] / "bench"
ROWS = np.arange(150)


@pytest.fixture
def peers(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    import peers

    return peers


@pytest.fixture
def quality(peers):
    import quality

    return quality


def noise(n_classes=3):
    return pd.DataFrame(np.random.RandomState(0).normal(size=(len(ROWS), 8))), ROWS % n_classes


@pytest.mark.parametrize("name", ["F test", "mRMR", "ReliefF", "forward"])
@pytest.mark.parametrize("kind", ["number", "category"])
def test_a_planted_signal_comes_first(peers, name, kind):
    X, y = noise()
    X[0], X[1] = 1.0, np.where(X[1] > 0, "up", "down")
    X[5] = X[5] + 3 * y if kind == "number" else np.array(["a", "b", "c"])[(y + (X[5] > 1)) % 3]
    X.loc[7, 5] = None
    ranking = peers.PEERS[name](peers.encode(X, ROWS, ROWS)[0], y, 8)
    assert ranking[0] == 5
    assert sorted(ranking) == list(range(8))


def test_mrmr_passes_over_a_copy(peers):
    X, _ = noise()
    y = (X[2] + 0.8 * X[6] > 0).to_numpy(int)
    X[3] = X[2]
    encoded = peers.encode(X, ROWS, ROWS)[0]
    assert set(peers.f_test(encoded, y, 2)) == {2, 3}
    assert set(peers.mrmr(encoded, y, 2)) == {2, 6}


def test_relieff_sees_an_interaction(peers):
    X, _ = noise()
    y = (X[2] * X[6] > 0).to_numpy(int)
    assert set(peers.relieff(peers.encode(X, ROWS, ROWS)[0], y, 2)) == {2, 6}


def test_forward_makes_the_choices_of_scikit_learn(peers):
    X, y = noise()
    encoded = peers.encode(X + np.outer(y, np.linspace(0, 0.7, 8)), ROWS, ROWS)[0]
    path = peers.forward(encoded, y, 4)
    for size in (2, 4):
        theirs = SequentialFeatureSelector(
            KNeighborsClassifier(), n_features_to_select=size, cv=peers.forward_folds(y)
        )
        assert theirs.fit(encoded.values, y).get_support(indices=True).tolist() == sorted(path[:size])


def test_encoding_learns_nothing_from_the_test_rows(peers):
    X = pd.DataFrame({"number": [0, 1, 4, 8, None], "category": ["a", "a", "b", "c", None]})
    _, unseen = peers.encode(X, np.arange(3), np.arange(3, 5))
    np.testing.assert_allclose(unseen.values, [[2, 0, 0], [0.25, np.sqrt(0.5), 0]])


def test_peers_are_measured_at_the_selectors_size(quality):
    X, y = noise()
    X[5] += 10 * y
    records = pd.DataFrame(quality.measure_fold(quality.Dataset(X, y), ROWS[:120], ROWS[120:]))
    lines = quality.report(records.assign(set="planted")).splitlines()
    assert lines[0] == "| 5-NN | CV | CV, rank | plain | F test | mRMR | ReliefF | forward | all |"
    assert lines[2].startswith("| planted |" + " 1.000 |" * 7)
    assert records["attributes"].tolist() == [1] * 7 + [8]


def test_the_size_is_the_smallest_within_a_standard_error_of_the_best():
    X, y = noise(2)
    selector = NeighborhoodSelectorCV().fit(X + np.outer(y, np.linspace(0, 1, 8)), y)
    results = pd.DataFrame(selector.cv_results_)
    peak = results.loc[results["mean_test_score"].idxmax()]
    near = results[results["mean_test_score"] >= peak["mean_test_score"] - peak.filter(like="split").sem()]
    smallest = near[near["n_features"] == near["n_features"].min()]
    assert selector.best_index_ == smallest["mean_test_score"].idxmax()
    assert len(selector.selection_.features) == near["n_features"].min() < peak["n_features"]
