"""Contributions and importances, against their definitions and against known effects."""

import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel

import nbfast
from nbfast import NeighborhoodModel, NeighborhoodRegressor
from nbfast._base.workers import Workers
from nbfast._estimators.model import load_either
from nbfast._explanation.shapley import draw_rows

KINDS = "number", "classes", "radius"


def fitted(kind, n_columns, n_rows=60):
    """Its values lie within three standard deviations, so the model holds its rows unclipped."""
    random = np.random.default_rng(n_columns)
    X = random.uniform(-1, 1, (n_rows, n_columns))
    y = X[:, 0] * (1 + X[:, 1 % n_columns]) + X.sum(axis=1) / 2 + random.normal(size=n_rows) / 10
    if kind == "number":
        return X, y, NeighborhoodRegressor(n_features_to_select=n_columns).fit(X, y)
    y, method = np.digitize(y, [-0.5, 0.4]), "radius" if kind == "radius" else "soft"
    model = NeighborhoodModel(n_features_to_select=n_columns, method=method).fit(X, y)
    model._voters.arrays["usual_distance"][:] = 1e9  # so that `predict_proba` takes no mixed row for remote
    model._voters.arrays["usual_ranges"][:] = -9, 9
    return X, y, model


def answers(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def shapley(answer, row, background):
    """By the sum over all coalitions."""
    n, found = len(row), []
    worth = {
        taken: answer(np.where(taken, row, background)).mean(axis=0)
        for taken in itertools.product([False, True], repeat=n)
    }
    for j in range(n):
        lacking = [taken for taken in worth if not taken[j]]
        gains = [worth[(*taken[:j], True, *taken[j + 1 :])] - worth[taken] for taken in lacking]
        weights = [1 / (n * math.comb(n - 1, sum(taken))) for taken in lacking]
        found.append(np.tensordot(weights, gains, 1))
    return np.array(found)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_columns", "error"), [(1, 1e-4), (2, 1e-4), (4, 1e-4), (7, 0.12)])
def test_contributions_are_shapley_values(isa, kind, n_columns, error):
    X, _, model = fitted(kind, n_columns)
    new, order = X[:4] * 0.9 + 0.03, list(model.selection_.features)
    found = model.explain(new)
    expected = np.array([shapley(lambda rows: answers(model, rows), row, X)[order] for row in new])
    assert np.linalg.norm(found.values - expected) < error * np.linalg.norm(expected)
    assert_allclose(found.base_values[0], answers(model, X).mean(axis=0), atol=1e-5)
    assert_allclose(found.base_values + found.values.sum(axis=1), answers(model, new), atol=1e-12)
    assert_array_equal(found.data, new[:, order])
    assert_array_equal(found.predicted, model.predict(new))


@pytest.mark.parametrize("kind", ["number", "classes"])
def test_importances_are_of_rows_that_do_not_vote_for_themselves(kind):
    X, _, model = fitted(kind, 3, n_rows=40)
    whole, sizes = model._voters, []
    start = answers(model, X)
    for voter, row in enumerate(whole.arrays["rows"]):
        others = pickle.loads(pickle.dumps(model))
        kept = np.arange(40) != voter
        fewer = {name: whole.arrays[name][..., kept] for name in ("values", "labels", "weights", "rows")}
        fewer |= {"numbers": whole.arrays["numbers"][kept]} if kind == "number" else {}
        others._voters = type(whole)(whole.encoding, whole.arrays | fewer, whole.n_outputs, whole.power)

        def answer(rows, others=others):
            return start if np.array_equal(rows, X) else answers(others, rows)

        sizes.append(abs(shapley(answer, X[row], X)).reshape(3, -1).mean(axis=1))
    assert_allclose(model.feature_importances_, np.mean(sizes, axis=0), rtol=2e-3)


def test_labels_that_are_noise_give_no_importance():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 4)), random.integers(2, size=300)
    assert NeighborhoodModel(n_features_to_select=4).fit(X, y).feature_importances_.max() < 0.03


def test_a_weak_column_and_a_rare_one_get_their_true_importances():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(2000, 2)), np.arange(2000) % 250 == 7])
    effects = X * [1, 0.3, 60]
    model = NeighborhoodRegressor(fixed_features=[0, 1, 2]).fit(
        X, effects.sum(axis=1) + random.normal(size=2000) / 10
    )
    errors = model.feature_importances_ / abs(effects - effects.mean(axis=0)).mean(axis=0) - 1
    assert (abs(errors) < [0.1, 0.1, 0.55]).all()  # the background has one rare row, or none


def test_a_row_s_group_does_not_vote_for_it():
    X, y, _ = fitted("number", 2)
    model = NeighborhoodRegressor(n_features_to_select=2).fit(X, y, groups=np.arange(60) // 4)._voters
    assert set(model.arrays["rows"] // 4) - set(model.without(9).arrays["rows"] // 4) == {
        model.arrays["rows"][9] // 4
    }


def test_known_effects_are_recovered():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-1, 1, (3000, 8)), columns=list("abcdefgh"))
    X["kind"] = random.choice(["u", "v"], 3000)
    bend, product = X.c**2 - 1 / 3, X.d * X.e
    effects = {"a": 3 * X.a, "b": -X.b, "c": 3 * bend, "d": 2 * product, "e": 2 * product}
    effects = pd.DataFrame(effects | {"kind": (X.kind == "v") - 0.5})
    model = NeighborhoodRegressor(fixed_features=["f"]).fit(
        X, effects.sum(axis=1) + random.normal(size=3000) / 5
    )
    found = model.explain(X[:200])
    values = pd.DataFrame(found.values, columns=found.feature_names)
    assert (values[effects.columns] - effects[:200]).abs().mean().max() < 0.1
    assert values.f.abs().mean() < 0.05
    importances = pd.Series(model.feature_importances_, X.columns)
    assert_allclose(importances[effects.columns], effects.abs().mean(), rtol=0.2)
    assert (importances[~model.get_support()] == 0).all() and importances.f < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_text_gaps_new_categories_and_remote_rows_add_up(kind):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 4)), columns=list("abcd"))
    X["kind"], X["day"] = random.choice(list("uvw"), 200), pd.date_range("2024", periods=200)[::-1]
    y = X.a + X.b + (X.kind == "u") + random.normal(size=200) / 5
    X.loc[::9, "b"] = np.nan
    options = {"fixed_features": list(X), "order": False}
    model = NeighborhoodModel(method="radius" if kind == "radius" else "soft", **options)
    model = NeighborhoodRegressor(**options).fit(X, y) if kind == "number" else model.fit(X, y > 0)
    new = X[:6].copy()
    new.loc[1, "a"], new.loc[2, "kind"], new.loc[3, "kind"], new.loc[4, "c"] = np.nan, "z", None, 1e4
    with pytest.warns(nbfast.DataWarning) as caught:
        found = model.explain(new[list(X)[::-1]])
    assert len(caught) == 1
    assert_allclose(found.base_values + found.values.sum(axis=1), answers(model, new), atol=1e-9)
    assert found.data[:4, found.feature_names.index("kind")].tolist() == [*X.kind[:2], "z", None]
    assert "missing" in repr(found) or "kind" in repr(found)
    alone = model.explain(new[2:3])
    assert_allclose(alone.values[0], found.values[2], atol=1e-6)


def test_a_row_of_which_nothing_is_known_has_no_reasons():
    _, y, model = fitted("number", 3)
    found = model.explain(np.full((1, 3), np.nan))
    assert abs(found.values).max() < 0.05 * y.std() and not found.voter_shares.any()


@pytest.mark.parametrize("kind", KINDS)
def test_the_nearest_voters(kind):
    X, y, model = fitted(kind, 3)
    new, order = X[:5] + 0.01, list(model.selection_.features)
    found = model.explain(new, n_voters=99)
    spreads = np.ptp(X, axis=0) if kind == "radius" else X.std(axis=0)
    distances = np.square((new[:, None] - X) / spreads).sum(axis=2)
    assert_array_equal(found.voter_rows, distances.argsort(axis=1))
    assert_array_equal(found.voter_labels, y[found.voter_rows])
    assert_allclose(found.voter_shares.sum(axis=1), 1)
    assert (np.diff(found.voter_shares) <= 1e-12).all()
    if kind == "classes":  # they are the votes that the model counts
        voters, every = model._voters._voters, np.arange(3)
        queries = voters.queries(new[:, order].T, every, np.arange(5), Workers(1))
        votes = voters.votes(queries, every, model._voters.arrays["smoothing"][:1], Workers(1))[0, :, :5]
        shares = [(found.voter_shares * (found.voter_labels == k)).sum(axis=1) for k in range(3)]
        assert_allclose(shares, votes / votes.sum(axis=0), atol=1e-4)


def test_the_background_stands_for_a_long_table_with_a_rare_class():
    random = np.random.default_rng(0)
    y = random.random(30_000) < 0.03
    X = random.normal(size=(30_000, 6)) + 2 * y[:, None]
    model = NeighborhoodModel(n_features_to_select=6, max_rows=2000).fit(X, y)
    rows = model._voters.arrays["rows"][draw_rows(model._voters, model._voters.voter_weights, 64, random)]
    assert y[rows].sum() in (1, 2, 3) and abs(X[rows].mean(axis=0) - X.mean(axis=0)).max() < 0.2


def test_a_seed_and_threads():
    X, _, model = fitted("classes", 6)
    first, other = model.explain(X[:3]).values, model.explain(X[:3], random_state=1).values
    assert_array_equal(first, model.set_params(n_jobs=1).explain(sparse.csr_array(X[:3])).values)
    assert 0 < abs(first - other).max() < 0.1
    with pytest.raises(ValueError, match="n_background"):
        model.explain(X, n_background=0)


def test_importances_are_taken_on_first_use_and_follow_a_new_fit(tmp_path):
    with pytest.raises(NotFittedError):
        _ = NeighborhoodModel().feature_importances_
    X, y, model = fitted("number", 3)
    assert model._voters.importances is None
    before = model.feature_importances_
    model.save(tmp_path / "m")
    assert_array_equal(NeighborhoodRegressor.load(tmp_path / "m").feature_importances_, before)
    assert model.fit(X, 10 * y).feature_importances_.sum() > 5 * before.sum()
    assert SelectFromModel(model, max_features=1).fit(X, y).get_support().tolist() == [True, False, False]


def test_a_model_with_no_column():
    X, y = np.random.default_rng(1).normal(size=(100, 3)), np.arange(100) % 2
    model = NeighborhoodModel().fit(X, y)
    found = model.explain(X[:2])
    assert found.values.shape == (2, 0, 2) and found.voter_labels.shape == (2, 0)
    assert_array_equal(found.base_values, model.predict_proba(X[:2]))
    assert not model.feature_importances_.any() and "no column" in repr(found)


STORED = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*_release/*.model")), ids=lambda path: "/".join(path.parts[-2:])
)
def test_a_released_model_has_importances_and_says_what_it_lacks(path):
    model = load_either(path)
    assert ((model.feature_importances_ > 0) <= model.get_support()).all()
    assert model.feature_importances_.any() == bool(model.selection_.features)
    new = pd.read_csv(path.with_name("table.csv"))[:3]
    new = new.astype({"day": "M8[s]"}) if "day" in new else new
    if model._column_names and model.selection_.features and set(model.selection_.names) <= set(new):
        found = model.explain(new)
        assert_allclose(found.base_values + found.values.sum(axis=1), answers(model, new), atol=1e-6)
        assert found.voter_rows is None and "stored by version 0.1.0" in repr(found)
