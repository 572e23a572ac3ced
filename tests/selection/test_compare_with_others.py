"""`compare` with other people's methods and scores."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from comparisons import compare, table
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import nbfast
from nbfast._cli import comparing, main

X, Y = table(0, shift=3)
CV = StratifiedKFold(3, shuffle=True, random_state=0)


def outcome(method, X=X):
    """The columns that it chose in any fold, or its error."""
    found = compare({"a": (X, Y)}, {"mine": method}, judges=["SVM"])
    if len(found.failures):
        return found.failures.error[0]
    return set(found.results.query("method == 'mine'").features.sum())


@pytest.mark.parametrize(
    ("labels", "result", "expected"),
    [
        (range(1, 7), ["5"], {"5"}),
        (range(1, 7), np.arange(6) == 4, {"5"}),
        (range(1, 7), [5, 6], {"5", "6"}),  # there is no position 6
        (range(1, 7), [0, 5], {"1", "6"}),  # nor a label 0
        (range(6), 5, {"5"}),
        (range(400, 700, 50), pd.Index([450]), {"450"}),
        (np.arange(6) + 0.5, [1.5], {"1.5"}),
        (range(1, 7), [], set()),
    ],
)
def test_columns_named_by_numbers(labels, result, expected):
    assert outcome(lambda X, y: result, X.set_axis(labels, axis=1)) == expected


@pytest.mark.parametrize("result", [5, [5], np.array([5, 2]), pd.Index([5])], ids=repr)
def test_a_number_that_fits_two_columns_is_refused(result):
    error = outcome(lambda X, y: result, X.set_axis(range(1, 7), axis=1))
    assert "5 could be the column named 5, or the one at that position" in error


def test_a_function_must_return_something():
    assert "returned None" in outcome(lambda X, y: None)


def test_a_function_cannot_change_what_the_judges_get():
    def spoiling(X, y):
        X["c1"], y[:] = 0.0, 1 - y
        return ["c1"]

    methods = {"spoiling": spoiling, "plain": lambda X, y: ["c1"]}
    scores = compare({"a": (X, Y)}, methods, judges=["SVM", "neighborhood"]).table()
    assert scores["spoiling"]["a"] == scores["plain"]["a"] > 0.8


@pytest.mark.parametrize(
    "steps",
    [
        [FunctionTransformer(np.log1p)],
        [FunctionTransformer(lambda X: X[:, ::-1])],
        [FunctionTransformer(lambda X: np.c_[X[:, 5], X[:, 1:3] ** 2]), "passthrough"],
        [make_pipeline(StandardScaler(), FunctionTransformer(np.tanh))],
        [StandardScaler().set_output(transform="pandas"), FunctionTransformer(lambda X: X.iloc[:, ::-1])],
        [Normalizer()],
        [make_column_transformer((StandardScaler(), ["c4", "c2"]), remainder="passthrough")],
        [make_column_transformer((FunctionTransformer(np.tanh), [5, 2, 1]))],
    ],
)
def test_a_pipeline_with_steps_before_its_selector(steps):
    assert outcome(make_pipeline(*steps, SelectKBest(k=2))) == {"c1", "c2"}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_column_transformer_gets_the_columns_as_they_are(frame, sparse_threshold):
    ward = np.where(Y ^ (np.arange(60) < 6), "east", "west").tolist()
    mixed = frame({"flat": [1.0] * 60, "ward": ward, **X[["c0", "c1", "c3"]].to_dict("list")})
    encoder = make_column_transformer(
        (StandardScaler(), [2, 3, 4]), (OneHotEncoder(), ["ward"]), sparse_threshold=sparse_threshold
    )
    assert outcome(make_pipeline(encoder, FunctionTransformer(), SelectKBest(k=3)), mixed) == {"ward", "c1"}


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (make_pipeline(PCA(), SelectKBest(k=2)), "made of several of X"),
        (make_pipeline(FunctionTransformer(np.fliplr), PCA(2)), "made of several of X"),
        (FunctionTransformer(lambda X: X[:, [0]] + X[:, [4]]), "made of several of X"),
        (make_pipeline(SelectKBest(k=2), SVC()), "SVC is no selector"),
    ],
)
def test_what_selects_no_attributes_is_refused(method, cause):
    assert cause in outcome(method)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["well", "ill"], "ill"), (["a", "b"], "b"), ([1, 2], 2), ([2, 1], 1), ([1, 0], 1), ([-1, 1], 1)],
    ids=str,
)
@pytest.mark.parametrize("scoring", ["f1", "recall", "precision", "jaccard", "average_precision"])
@pytest.mark.parametrize("judge", [SVC(), LogisticRegression(C=100)], ids=["decision", "proba"])
def test_the_positive_class_is_that_of_evaluate(labels, positive, scoring, judge):
    is_rare = (X["c1"] + 2 * X["c0"] > 2.5).to_numpy()
    y, seen = np.array(labels)[is_rare * 1], X[["c1", "c3"]]
    response = ("decision_function", "predict_proba") if scoring == "average_precision" else "predict"
    scorer = metrics.make_scorer(
        getattr(metrics, f"{scoring}_score"), response_method=response, pos_label=positive
    )
    expected = cross_val_score(make_pipeline(MinMaxScaler(), judge), seen, y, cv=CV, scoring=scorer)
    found = compare({"a": (seen, y)}, [], judges=[judge], cv=CV, scoring=scoring)
    assert found.results.score.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scoring", "cause"),
    [("recall", "a fold has no score"), ("neg_brier_score", "the judge SVC does not give")],
)
def test_a_score_that_cannot_be_taken(scoring, cause):
    with pytest.raises(ValueError, match=cause):
        compare({"a": (X, np.arange(60) < 2)}, [], judges=["SVM"], scoring=scoring)


def test_a_loss_of_probabilities_takes_text_labels():
    options = {"methods": [], "judges": ["3-NN"], "scoring": "neg_brier_score"}
    scores = compare({"text": (X, np.where(Y, "a", "b")), "numbers": (X, Y)}, **options).table()
    assert scores.iloc[0, 0] == pytest.approx(scores.iloc[1, 0])


@pytest.mark.parametrize(
    ("judge", "steps"),
    [("SVM", [MinMaxScaler(), SVC()]), ("neighborhood", [nbfast.NeighborhoodClassifier()])],
)
def test_a_scorer_gets_the_held_out_rows(judge, steps):
    def cost_of_errors(estimator, X, y):
        dear = X["cost"] > 20
        return -np.mean(X["cost"][dear] * (estimator.predict(X[dear]) != y[dear]))

    rows, y = table(0)
    rows["cost"] = np.random.default_rng(0).uniform(10, 50, 60)
    pipeline = make_pipeline(FunctionTransformer(lambda X: X[["c1"]]), *steps)
    expected = cross_val_score(pipeline, rows, y, cv=CV, scoring=cost_of_errors)
    found = compare(
        {"a": (rows, y)}, {"f": lambda X, y: ["c1"]}, judges=[judge], cv=CV, scoring=cost_of_errors
    )
    assert found.results.score[found.results.method == "f"].tolist() == pytest.approx(expected)


def test_the_decision_error_counts_a_rows_own_vote():
    wine, y = load_wine(return_X_y=True, as_frame=True)
    train, test = next(CV.split(wine, y))
    expected = nbfast.select_features(wine.iloc[train], y[train], criterion="recognition_rate", radius=0.1)
    found = compare({"wine": (wine, y)}, ["decision_error"], cv=[(train, test)], radius=0.1)
    assert found.results.features[0] == list(expected.names) and expected.full_score == 1


def test_the_command_leaves_out_what_it_cannot_open(tmp_path, capsys, monkeypatch):
    for name in ("good", "locked"):
        X.assign(label=Y).to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "moved.csv").symlink_to(tmp_path / "nowhere")
    read = comparing.read_dataset

    def read_unless_locked(path, options):  # no mode locks root out
        if path.stem == "locked":
            raise PermissionError(13, "Permission denied", str(path))
        return read(path, options)

    monkeypatch.setattr(comparing, "read_dataset", read_unless_locked)
    flags = ["--methods=auc", "--judges=SVM", "--cv=2", "--n-jobs=1"]
    assert main(["compare", str(tmp_path), "--output", str(tmp_path / "out"), *flags]) == 0
    warnings = capsys.readouterr().err
    assert "locked is left out: Permission denied" in warnings and "moved is left out" in warnings
    assert set(pd.read_csv(tmp_path / "out" / "results.csv").dataset) == {"good"}
