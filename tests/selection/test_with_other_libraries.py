"""Labels as pandas makes them, and estimators and weights as scikit-learn takes them."""

import numpy as np
import pandas as pd
import pytest
from selection_tables import graded
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from nbfast import NeighborhoodModel, evaluate, metrics, select_features

X, Y = graded(150, 4)
AMOUNT = pd.Series(10 * X[:, 0])
LABELS = {
    "cut": pd.cut(AMOUNT, [-np.inf, 2, AMOUNT.median() + 2.5, np.inf]),
    "qcut": pd.qcut(AMOUNT.rank() ** 2, 3),
    "cut of dates": pd.qcut(pd.to_datetime(AMOUNT.round(), unit="D"), 2),
    "months": pd.Series(pd.period_range("2024-09", periods=3, freq="M")[pd.qcut(AMOUNT, 3, labels=False)]),
    "quarters": pd.Series(pd.period_range("2024", periods=2, freq="Q-MAR")[pd.qcut(AMOUNT, 2, labels=False)]),
}


@pytest.mark.parametrize("kind", LABELS)
def test_intervals_and_periods_are_classes(kind, tmp_path):
    y = LABELS[kind]
    codes, classes = y.factorize(sort=True)
    assert select_features(X, y) == select_features(X, codes)
    model = NeighborhoodModel(
        class_weight={classes[0]: 2}, pos_label=classes[0] if len(classes) == 2 else None
    )
    model.fit(X, y).save(tmp_path / "model")
    loaded = NeighborhoodModel.load(tmp_path / "model")
    assert list(loaded.classes_) == list(model.classes_) == list(classes)
    assert list(loaded.predict(X)) == list(model.predict(X))
    assert model.score(X, y) == np.mean(model.predict(X) == y) > 0.85
    assert metrics.recall(y, model.predict(X), pos_label=classes[0]) > 0.85
    assert evaluate(X, y, cv=2).held_out_score == evaluate(X, codes, cv=2).held_out_score


def test_a_value_outside_the_bins_is_a_missing_label():
    for y in pd.cut([9, 1, 2, 3], [0, 2, 4]), pd.cut([1, 2, 3, 9], [0, 2, 4]):
        with pytest.raises(ValueError, match=f"missing label .* in row {np.argmax(pd.isna(y))}"):
            select_features(X[:4], y)


@pytest.mark.parametrize("wrap", [lambda estimator: estimator, make_pipeline], ids=["alone", "in a pipeline"])
def test_a_stack_judges_as_with_its_default_final_estimator(wrap):
    found, expected = (
        evaluate(X, Y, cv=2, estimator=wrap(StackingClassifier([("bayes", GaussianNB())], final, cv=2)))
        for final in (None, LogisticRegression())
    )
    assert found.fold_scores == expected.fold_scores


@pytest.mark.parametrize("estimator", ["knn", GaussianNB])
def test_what_is_no_classifier_is_told_what_to_pass(estimator):
    with pytest.raises(TypeError, match=r"such as sklearn.neighbors.KNeighborsClassifier\(\)"):
        evaluate(X, Y, estimator=estimator)


def test_class_weight_may_name_a_class_that_a_fold_lacks():
    groups = np.arange(150) % 3
    y, folds = np.where(np.arange(150) % 30 == 0, 2, Y), {"cv": LeaveOneGroupOut(), "groups": groups}
    model = NeighborhoodModel(class_weight={0: 1, 1: 2, 2: 5})
    rest, plain = groups > 0, NeighborhoodModel(class_weight={0: 1, 1: 2})
    expected = plain.fit(X[rest], y[rest]).score(X[~rest], y[~rest])
    assert cross_val_score(model, X, y, **folds, error_score="raise")[0] == expected
    assert evaluate(X, y, class_weight={2: 5}, **folds).held_out_score > 0.5
    with pytest.raises(ValueError, match="class_weight names 2"):  # class 1 may have been meant
        NeighborhoodModel(class_weight={0: 1, 2: 5}).fit(X, Y)


def test_groups_where_every_class_is_smaller_than_the_count_of_folds():
    y = np.arange(24) % 6
    found = evaluate(y[:, None] + X[:24, :2] / 99, y, groups=np.arange(24) // 2, n_features_to_select=1)
    assert len(found.fold_scores) == 5 and found.held_out_score > 0.9
