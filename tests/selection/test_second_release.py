"""What commit 39c128e stored opens whole, and gives its old answers."""

import json
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from stored_pickles import assert_keeps, unpickle

from nbfast import NeighborhoodModel, Selection
from nbfast._cli import main

STORED = Path(__file__).parent / "fixtures" / "second_release"
EXPECTED = json.loads((STORED / "expected.json").read_text())
X = pd.read_csv(STORED / "table.csv", parse_dates=["day"], dtype={"dose": str})
Y = X.pop("label")
each_method = pytest.mark.parametrize("method", ["radius", "soft"])


@each_method
def test_results(method):
    text = (STORED / f"selection_{method}.json").read_text()
    for selection in Selection.from_json(text), unpickle(STORED / f"selection_{method}.pickle"):
        assert_keeps(json.loads(selection.to_json()), json.loads(text))
        assert "in-sample" in repr(selection)
    found = unpickle(STORED / f"evaluation_{method}.pickle")
    assert_keeps(json.loads(found.to_json()), json.loads((STORED / f"evaluation_{method}.json").read_text()))
    assert f"{found.held_out_score:.4f}" in repr(found) and "nan" not in repr(found)


@each_method
def test_models_also_after_another_save(method, tmp_path):
    NeighborhoodModel.load(STORED / f"{method}.model").save(tmp_path / "again")
    for load, path in (
        (NeighborhoodModel.load, tmp_path / "again"),
        (unpickle, STORED / f"model_{method}.pickle"),
    ):
        model = load(path)
        assert_allclose(model.predict_proba(X), EXPECTED[f"model_{method}"], rtol=0, atol=1e-4)
        assert (model.predict(X) == model.classes_[model.predict_proba(X).argmax(axis=1)]).all()


@each_method
def test_models_of_the_command(method, capsys):
    assert (
        main(["predict", str(STORED / "table.csv"), "--model", str(STORED / f"command_{method}.model")]) == 0
    )
    found = pd.read_csv(StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(found, pd.read_csv(STORED / f"command_{method}.csv"), atol=1e-4)


@pytest.mark.parametrize("name", ["selector", "selector_soft", "selector_cv"])
def test_selectors(name):
    assert unpickle(STORED / f"{name}.pickle").get_feature_names_out().tolist() == EXPECTED[name]


def test_the_classifier():
    assert_allclose(
        unpickle(STORED / "classifier.pickle").predict_proba(X), EXPECTED["classifier"], atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "method"),
    [("selector_unfitted", "radius"), ("../format_1/selector", "radius"), ("model_unfitted", "soft")],
)
def test_a_stored_estimator_keeps_its_method(name, method):
    estimator = unpickle(STORED / f"{name}.pickle")
    assert estimator.method == estimator.fit(X, Y).selection_.settings.get("method", "radius") == method
