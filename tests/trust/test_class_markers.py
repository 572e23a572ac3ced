"""A panel covers the rare classes, and says which class each column marks."""

import numpy as np
import pandas as pd
import pytest
from generated_sparse import cell_types
from scipy import sparse
from sklearn.metrics import recall_score

import nbfast

SHARES = [30, 20, 15, 10, 8, 6, 4, 3, 1.5, 1, 1, 0.8]


@pytest.mark.parametrize("container", [sparse.csr_array, np.asarray])
@pytest.mark.parametrize("size", [16, 30])
def test_no_class_has_a_third_marker_while_another_has_none(container, size):
    X, y = cell_types(size, 5000, 300, SHARES)
    selection = nbfast.select_features(container(X), y, n_features_to_select=size)
    assert selection.marks == tuple(str(j // 5) for j in selection.features)
    assert set(selection.marked_by) == {"high"} and selection.recalls == {}
    counts = np.bincount(np.array(selection.features) // 5, minlength=12)
    assert counts.min() >= 1 or (size < 24 and counts.max() <= 2)


def test_a_class_with_no_marker_holds_back_no_other():
    X, y = cell_types(0, 3000, 300, [10, 10, 10, 1])
    X[:, 15:20] = X[::-1, 20:25]
    assert set(nbfast.select_features(X, y, n_features_to_select=15).features) == set(range(15))


def test_fixed_columns_count_as_markers():
    X, y = cell_types(0, 3000, 100, [30, 10, 10, 1])
    found = nbfast.select_features(X, y, n_features_to_select=8, fixed_features=[0, 1, 2]).marks
    assert found[:3] == ("0",) * 3 and set(found) == set("0123")


def test_a_column_marks_by_being_low_or_by_a_category():
    random, y = np.random.default_rng(0), np.array(["a", "b", "c", "d"] * 150)
    X = pd.DataFrame(random.normal(size=(600, 2)), columns=["low", "noise"])
    X["low"] -= 3 * (y == "b")
    X["kind"] = np.where(y == "c", "z", random.choice(["u", "v", "w"], 600))
    selection = nbfast.select_features(X, y, n_features_to_select=3)
    found = selection.to_frame().set_index("name")[["marks", "marked_by"]].T.to_dict("list")
    assert found == {"low": ["b", "low"], "kind": ["c", "'z'"], "noise": ["", ""]}
    assert "b (low)" in repr(selection)


def test_recalls_are_those_of_new_rows():
    X, y = cell_types(0, 8000, 40, [10, 10, 3, 1], n_markers=1)
    model = nbfast.NeighborhoodModel().fit(X[:4000], y[:4000])
    selection, expected = model.selection_, recall_score(y[4000:], model.predict(X[4000:]), average=None)
    assert list(selection.recalls) == list("0123")
    np.testing.assert_allclose(list(selection.recalls.values()), expected, atol=0.1)
    stored = nbfast.Selection.from_json(selection.to_json())
    assert (stored.recalls, stored.marks) == (selection.recalls, selection.marks)
    assert "held-out recall" in repr(stored)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_two_classes_and_a_number_have_no_marks(task):
    X, y = cell_types(0, 300, 20, [1, 1])
    selection = nbfast.select_features(X, y + (task == "regression") * X[:, 12] / 3, task=task)
    assert selection.features and not selection.marks and not selection.recalls


def test_a_panel_with_just_enough_room_covers_every_class():
    X, y = cell_types(0, 3000, 300, [50, 50, 50, 50, 1.5, 1.5], n_markers=3)
    assert sorted(nbfast.select_features(X, y, n_features_to_select=6).marks) == list("012345")
    assert set(nbfast.select_features(X, y, max_features=8).marks) == set("012345")


@pytest.mark.parametrize("n_rare", [4, 10])
def test_a_few_lucky_cells_make_no_marker_of_a_tiny_class(n_rare):
    X, y = cell_types(0, 1500, 2000, [1, 1, 1])
    y[: 6 * n_rare] = 3 + np.arange(6 * n_rare) // n_rare
    found = nbfast.select_features(sparse.csr_array(X), y, n_features_to_select=12, order=False)
    noise = [mark for j, mark in zip(found.features, found.marks, strict=True) if j >= 15]
    assert noise in ([], [""])


def test_noise_and_the_effects_of_donors_mark_nothing():
    random, donors = np.random.default_rng(0), np.arange(600) % 15
    X = random.normal(size=(600, 500))
    assert not any(nbfast.select_features(X, random.integers(5, size=600), n_features_to_select=6).marks)
    X += random.normal(size=(15, 500))[donors]
    assert not any(nbfast.select_features(X, donors % 3, groups=donors, n_features_to_select=5).marks)
