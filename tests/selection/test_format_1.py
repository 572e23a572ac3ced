"""Files of format version 1 open in every release. If a test here fails, mend the code and not the file."""

import importlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from stored_pickles import unpickle

import nbfast
from nbfast import Selection

FOLDER = Path(__file__).parent / "fixtures" / "format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
X = pd.read_csv(FOLDER / "table.csv")
Y = X.pop("label")
N_FITTED = 48


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert module == "nbfast" or module.partition(".")[0] == "numpy"
        return super().find_class(module, name)


def load(name):
    with (FOLDER / f"{name}.pickle").open("rb") as file:
        return PublicUnpickler(file).load()


def test_the_selection():
    text = (FOLDER / "selection.json").read_text()
    selection, document = Selection.from_json(text), json.loads(text)
    assert document["format_version"] == 1
    assert (list(selection.features), list(selection.scores)) == (document["features"], document["scores"])
    assert [step.score for step in selection.steps] == [step["score"] for step in document["steps"]]
    assert np.isnan(selection.steps[0].candidate_scores[5])
    assert sorted(selection.names) == sorted(EXPECTED["selector"])
    assert selection == load("selection") == load("selector").selection_


@pytest.mark.parametrize("name", ["classifier", "classifier_rank"])
def test_the_classifiers(name):
    classifier, expected = load(name), np.array(EXPECTED[name])
    assert classifier.predict_proba(X[N_FITTED:]) == pytest.approx(expected, abs=1e-15)
    assert list(classifier.predict(X[N_FITTED:])) == [("ash", "elm", "oak")[k] for k in expected.argmax(1)]


@pytest.mark.parametrize("name", ["selector", "selector_cv"])
def test_the_selectors(name):
    selector = load(name)
    assert list(selector.get_feature_names_out()) == EXPECTED[name]
    kept = selector.transform(X)
    assert isinstance(kept, pd.DataFrame) == (name == "selector")  # which was saved after set_output
    assert pd.DataFrame(kept, columns=EXPECTED[name]).astype(object).equals(X[EXPECTED[name]].astype(object))


def test_the_cross_validation_results():
    selector = load("selector_cv")
    assert selector.cv_results_["mean_test_score"][selector.best_index_] == selector.best_score_


@pytest.mark.parametrize("name", EXPECTED)
def test_a_loaded_estimator_can_be_cloned_and_fitted_again(name):
    assert clone(load(name)).fit(X[:N_FITTED], Y[:N_FITTED]).n_features_in_ == 6


def load_result(name):
    return unpickle(FOLDER.with_name("format_1_results") / f"{name}.pickle")


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("votes", lambda: nbfast.leave_one_out(X, Y)),
        ("approximations", lambda: nbfast.approximations(X, Y, beta=0.8)),
    ],
)
def test_votes_and_approximations(name, make):
    stored, made = load_result(name), make()
    assert type(stored) is type(made)
    np.testing.assert_equal(vars(stored), vars(made))


def test_binary_counts():
    made = nbfast.metrics.binary_counts(Y, nbfast.leave_one_out(X, Y).labels, pos_label="elm")
    assert load_result("binary_counts")._asdict() == made._asdict()


def test_the_evaluation():
    stored, made = load_result("evaluation"), nbfast.evaluate(X, Y, cv=3, stop="no_gain")
    assert (stored.selection, stored.selections) == (made.selection, made.selections)
    assert stored.fold_scores == pytest.approx(made.fold_scores, abs=1e-15)
    assert f"{made.held_out_score:.4f}" in repr(stored)


def test_a_metric_inside_a_scorer():
    pytest.importorskip("sklearn", minversion="1.9")  # which wrote the scorer around it
    classifier = load("classifier")
    expected = nbfast.metrics.f_measure(Y, classifier.predict(X), beta=2)
    assert load_result("scorer")(classifier, X, Y) == expected


def test_every_public_name():
    for (module, name), stored in load_result("public_names").items():
        assert stored is getattr(importlib.import_module(module), name)
