"""One default method, and one model for `fit` and `evaluate`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from trust_tables import planted

from nbfast import NeighborhoodModel, NeighborhoodSelector, evaluate, select_features

X, Y = planted(90, 5, 2, 1.5)
OLD_DEFAULTS = {
    **{"criterion": "auc", "stop": "no_gain", "tol": 0.0, "direction": "forward", "floating": False},
    **{"patience": 0, "prune": False, "on_empty": "prior", "radius": None, "relative_radius": None},
    **{"metric": "euclidean", "scale": "minmax"},
}


@pytest.mark.parametrize(
    "options", [{}, {"criterion": None}, {"criterion": "log_score"}, {"max_features": 3}]
)
def test_soft_is_the_default_everywhere(options):
    expected = select_features(X, Y, method="soft", **options)
    assert select_features(X, Y, **options) == expected == evaluate(X, Y, cv=2, **options).selection
    assert NeighborhoodSelector(**options).fit(X, Y).selection_ == expected


@pytest.mark.parametrize(("name", "value"), OLD_DEFAULTS.items())
def test_an_option_of_the_paper_chooses_it_even_at_its_default(name, value):
    expected = select_features(X, Y, method="radius")
    assert select_features(X, Y, **{name: value}) == expected
    assert clone(NeighborhoodSelector(**{name: value})).fit(X, Y).selection_ == expected
    assert evaluate(X, Y, cv=2, max_features=2, **{name: value}).judge == "radius votes"
    if name != "criterion":
        assert select_features(X, Y, method="soft", **{name: value}) == select_features(X, Y)


def test_options_of_both_methods_are_refused_by_name():
    with pytest.raises(ValueError, match="class_weight is for the soft method, and prune for the radius"):
        select_features(X, Y, prune=True, class_weight="balanced")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_features_to_select": 3, "class_weight": {1: 3}},
        {"threshold": {"sensitivity": 0.95}, "pos_label": 0},
        {"method": "radius"},
        {"relative_radius": 0.2, "metric": "manhattan", "threshold": 0.2},
    ],
    ids=str,
)
def test_evaluate_judges_the_model_that_fit_makes(options):
    found = evaluate(X, Y, cv=3, random_state=4, **options)
    model = NeighborhoodModel(random_state=4, **options)
    assert found.selection == model.fit(X, Y).selection_
    for train, test in StratifiedKFold(3, shuffle=True, random_state=4).split(X, Y):
        assert_allclose(found.held_out_proba[test], model.fit(X[train], Y[train]).predict_proba(X[test]))
        assert_array_equal(found.held_out_labels[test], model.predict(X[test]))
    positive = found.held_out_labels == found.pos_label
    assert found.pos_label == options.get("pos_label", 1)
    assert found.sensitivity == pytest.approx(positive[found.pos_label == Y].mean())
    assert found.specificity == pytest.approx(1 - positive[found.pos_label != Y].mean())
    assert found.log_loss == pytest.approx(-np.log(found.held_out_proba[np.arange(90), Y]).mean())
    assert f"sensitivity {found.sensitivity:.3f} and specificity" in repr(found)
