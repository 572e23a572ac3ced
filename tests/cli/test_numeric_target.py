"""The commands, with a number as the target."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from command_line import run
from numpy.testing import assert_allclose
from shared import SHARED, needs_shared

import nbfast


@pytest.fixture
def houses(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"area": random.uniform(40, 200, 150).round(1), "noise": random.random(150).round(3)}
    )
    table["town"] = random.choice(["Ash", "Elm"], 150)
    table["price"] = (
        table.area * np.where(table.town == "Ash", 900, 1500) + random.normal(0, 9e3, 150)
    ).round()
    table.to_csv(tmp_path / "houses.csv", index=False)
    return tmp_path / "houses.csv"


def test_fit_and_predict_give_the_regressors_numbers_and_intervals(houses, tmp_path):
    done = run("fit", houses, "--task", "regression", "--model", tmp_path / "model")
    assert done.status == 0 and "Held-out RMSE" in done.out
    X = pd.read_csv(houses)
    model = nbfast.NeighborhoodRegressor().fit(X.drop(columns="price"), X.price)
    for flags, coverage in ([], 0.9), (["--interval", 0.5], 0.5):
        done = run("predict", houses, "--model", tmp_path / "model", *flags)
        found = pd.read_csv(StringIO(done.out))
        assert list(found) == ["predicted", "low", "high"] and "share inside the" in done.err
        assert_allclose(found.T, model.predict(X, interval=coverage))
    assert "--interval" in run("predict", houses, "--model", tmp_path / "model", "--interval", 90).error


def test_whole_numbers_need_the_task_and_fractions_do_not(houses):
    for flags in [], ["--target", "price"]:
        assert "--task regression" in run("select", houses, *flags).error
    assert "R²" in run("select", houses, "--target", "area").out
    assert "not numbers" in run("select", houses, "--target", "town", "--task", "regression").error
    assert "radius" in run("select", houses, "--target", "area", "--method", "radius").error


@pytest.mark.parametrize("estimator", ["knn", "svm", "tree", "forest", "linear"])
def test_evaluate_takes_each_regressor(estimator, houses):
    done = run("evaluate", houses, "--task", "regression", "--estimator", estimator, "--cv", 2, "--json")
    assert json.loads(done.out)["r2"] > 0.8


def test_a_model_of_classes_has_no_interval(houses, tmp_path):
    assert run("fit", houses, "--target", "town", "--cv", 2, "--model", tmp_path / "model").status == 0
    assert "probabilities" in run("predict", houses, "--model", tmp_path / "model", "--interval", 0.9).error


@needs_shared
def test_the_houses_of_ames_are_priced(tmp_path):
    table = pd.read_csv(SHARED / "numeric" / "ames.csv.gz", keep_default_na=False)
    table[::4].to_csv(tmp_path / "sold.csv", index=False)
    table[1::4].to_csv(tmp_path / "new.csv", index=False)
    run("fit", tmp_path / "sold.csv", "--task", "regression", "--cv", 2, "--model", tmp_path / "model")
    found = pd.read_csv(StringIO(run("predict", tmp_path / "new.csv", "--model", tmp_path / "model").out))
    assert 0.85 < table.target[1::4].reset_index(drop=True).between(found.low, found.high).mean() < 0.95


def test_a_model_of_too_few_rows_for_an_interval_still_predicts(tmp_path):
    table, model = tmp_path / "few.csv", tmp_path / "model"
    table.write_text("x,y\n" + "".join(f"{i / 2},{i + 0.5}\n" for i in range(8)))
    assert run("fit", table, "--target", "y", "--cv", 2, "--model", model).status == 0
    done = run("predict", table, "--model", model)
    assert done.out.splitlines()[0] == "predicted" and "too few rows for a 90% interval" in done.err
    assert "needs the errors of 9" in run("predict", table, "--model", model, "--interval", 0.9).error
