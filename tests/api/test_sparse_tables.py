"""A sparse table stays sparse, and gives what its dense twin does."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from generated_sparse import FORMS, cell_types, counts
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import nbfast
from nbfast._kernels.sparse.values import SparseValues
from nbfast._methods.choice import prepare
from nbfast._relevance import contexts

X, Y = cell_types(0, 500, 400, [5, 3, 2], n_markers=2)
THIN = sparse.csr_array(X)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_dense_model(form):
    dense, model = (nbfast.NeighborhoodModel().fit(table, Y) for table in (X, FORMS[form](X)))
    assert set(model.selection_.features) == set(dense.selection_.features) >= set(range(6))
    assert model.selection_.full_score == pytest.approx(dense.selection_.full_score, abs=1e-4)
    assert_allclose(model.predict_proba(FORMS[form](X)), dense.predict_proba(X), atol=1e-3)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(THIN))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32"])
def test_every_type_of_cell(dtype):
    thin = sparse.csr_array(X > 0).astype(dtype)
    model = nbfast.NeighborhoodModel(n_features_to_select=6).fit(thin, Y)
    assert set(model.selection_.features) == set(range(6))
    assert_allclose(model.predict_proba(thin), model.predict_proba(thin.toarray()))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_evaluate_votes_with_all_columns_as_on_the_dense_twin(task):
    table, random = X[:300].copy(), np.random.default_rng(0)
    table[:, 9], table[::17, 0] = Y[:300] * (random.random(300) < 0.3), np.nan
    y = Y[:300] + (task == "regression") * random.normal(size=300) / 3
    options = {"task": task, "cv": 3, "categorical_features": [9], "n_features_to_select": 4}
    dense, thin = (nbfast.evaluate(one, y, **options) for one in (table, sparse.csc_array(table)))
    assert thin.held_out_score == pytest.approx(dense.held_out_score, abs=0.01)
    assert_allclose(thin.fold_full_scores, dense.fold_full_scores, atol=0.003)


def test_a_frame_of_sparse_columns_stays_sparse():
    frame = pd.DataFrame(X).astype(pd.SparseDtype(float, 0))
    assert isinstance(prepare(frame, Y, {})[1].points.columns, SparseValues)
    found = nbfast.evaluate(frame, Y, cv=2, n_features_to_select=6)
    assert found.fold_scores == nbfast.evaluate(THIN, Y, cv=2, n_features_to_select=6).fold_scores


def test_an_estimator_judges_sparse_columns():
    result = nbfast.evaluate(THIN, Y, estimator=LogisticRegression(), cv=2, n_features_to_select=6)
    assert result.held_out_score > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_matter_only_together_are_found(seed):
    random, table = np.random.default_rng(seed), counts(seed, 2000, 600, 0.02)
    table[:, [70, 500]] = random.random((2000, 2)) < 0.5
    y = table[:, 70] != table[:, 500]
    assert set(nbfast.select_features(sparse.csr_array(table), y).features) == {70, 500}
    assert set(nbfast.relevance(sparse.csr_array(table), y, fdr=0.01).features) == {70, 500}


def test_noise_gives_no_column():
    found = [nbfast.select_features(THIN, np.random.default_rng(seed).permutation(Y)) for seed in range(6)]
    assert sum(bool(one.features) for one in found) <= 1


@pytest.mark.parametrize("container", [sparse.csr_array, np.asarray])
@pytest.mark.parametrize("kind", ["copies", "interpolated"])
def test_an_oversampled_table_of_noise_does_not_score(container, kind):
    random, table = np.random.default_rng(0), np.log1p(counts(0, 340, 800))
    ends = random.integers(40, size=260) + np.array([[0], [1]])
    shares = random.random((260, 1)) * (kind == "interpolated")
    made = table[ends[0] % 40] * (1 - shares) + table[ends[1] % 40] * shares
    y = np.r_[np.arange(340) < 40, np.ones(260, bool)]
    selection = nbfast.select_features(container(np.vstack([table, made])), y)
    assert selection.features == ()
    assert any({"copies": "copy another", "interpolated": "SMOTE"}[kind] in note for note in selection.notes)


@pytest.mark.parametrize(("filled", "most"), [(0.002, 1), (0.01, 1), (0.01, 9), (0.15, 2)])
def test_honest_rows_are_neither_copies_nor_interpolated(filled, most):
    table = counts(1, 1500, 300, filled).clip(max=most)
    y = (table[:, :30].sum(axis=1) > 0) ^ (np.random.default_rng(0).random(1500) < 0.2)
    notes = nbfast.select_features(sparse.csr_array(table), y, n_features_to_select=2).notes
    assert not [note for note in notes if "SMOTE" in note or "copy" in note]


def test_an_id_among_sparse_columns_is_left_out():
    order = np.argsort(Y, kind="stable")
    table = sparse.hstack([THIN[order], np.arange(500)[:, None]])
    assert list(nbfast.select_features(table, Y[order], n_features_to_select=2).left_out) == [400]


@pytest.mark.parametrize("asked", ["plain", "groups", "covariates", "order", "number"])
def test_relevance_finds_the_same_with_its_screen(asked, monkeypatch):
    random, (table, y) = np.random.default_rng(2), cell_types(2, 1500, 500, [5, 3, 2])
    table[:, 20:40] += random.random((1500, 20)) < np.linspace(0.01, 0.1, 20) * (y[:, None] == 1)
    options = {
        "groups": {"groups": np.arange(1500) % 40},
        "covariates": {"covariates": table[:, 20:23].sum(axis=1) + random.normal(size=1500) / 3},
    }.get(asked, {})
    if asked == "order":
        table[:, 100:200] += random.random((30, 100)).repeat(50, axis=0) < 0.3
        y = np.where(random.random(75).repeat(20) < 0.3, 0, y)
    y = y + random.normal(size=1500) if asked == "number" else y
    dense, whole = (nbfast.relevance(one, y, **options) for one in (table, sparse.csr_array(table)))
    assert_allclose(whole.p_values, dense.p_values, rtol=1e-6)
    monkeypatch.setattr(contexts, "MOST_UNSCREENED", 0)
    screened = nbfast.relevance(sparse.csr_array(table), y, **options)
    assert len(set(screened.features) ^ set(dense.features)) <= (asked == "order") < len(dense.features)
    assert np.sum(screened.p_values == 1) > np.sum(dense.p_values == 1)
    assert any("p-value of 1" in note for note in screened.notes)
    assert (asked == "order") == any("resemble" in note for note in screened.notes)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_columns_of_one_or_two_filled_cells_are_not_found_beside_each_other(task):
    random, n_false = np.random.default_rng(0), 0
    for seed in range(3):
        y = random.integers(2, size=2000) + (task == "regression") * random.exponential(size=2000)
        markers = y[:, None] * (random.random((2000, 2)) < 0.6)
        table = sparse.hstack([markers, sparse.random_array((2000, 3000), density=7e-4, rng=seed)])
        found = nbfast.relevance(table, y, task=task).features
        n_false += len(found) - 2
        assert set(found) >= {0, 1}
    assert n_false <= 2


def test_memory_follows_the_filled_cells():
    random, shape = np.random.default_rng(0), (3000, 40_000)  # a gigabyte, were it dense
    y = random.integers(2, size=3000)
    table = sparse.hstack(
        [y[:, None] * (random.random((3000, 2)) < 0.6), sparse.random_array(shape, density=5e-4, rng=0)]
    )
    tracemalloc.start()
    try:
        model = nbfast.NeighborhoodModel().fit(table, y)
        found = model.score(table, y), nbfast.relevance(table, y).features
        held_out = nbfast.evaluate(table, y, cv=2, n_features_to_select=2).held_out_score
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found[0] > 0.85 and set(found[1]) == {0, 1} and held_out > 0.85
    assert peak < 120e6


def test_bad_sparse_input():
    damaged, infinite = THIN.copy(), X.copy()
    damaged.indices[3], infinite[7, 3] = 400, np.inf
    with pytest.raises(ValueError, match="damaged sparse matrix"):
        nbfast.select_features(damaged, Y)
    with pytest.raises(ValueError, match=r"column 3 of X holds infinity in row 7"):
        nbfast.select_features(sparse.csr_array(infinite), Y)
    with pytest.raises(ValueError, match="no column is usable"):
        nbfast.select_features(sparse.csr_array(X.shape), Y)


def test_an_unknown_container_is_refused_unread():
    class Endless:
        shape = 500, 3

        def __len__(self):
            return 500

        def __getitem__(self, i):
            raise AssertionError("it was read")

    for job in nbfast.select_features, nbfast.relevance, nbfast.evaluate, nbfast.NeighborhoodModel().fit:
        with pytest.raises(TypeError, match=r"X must be an array.*not Endless"):
            job(Endless(), Y)
