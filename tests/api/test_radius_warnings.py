"""A radius that does not suit the data is reported once, at the caller's line, with a remedy."""

import re
import warnings

import numpy as np
import pytest
from api_helpers import METRICS, fit_classifier, fit_selector
from sklearn.datasets import load_wine

import nbfast

X, Y = load_wine(return_X_y=True)
OUTLIER = np.vstack([10 * X[:1], X[1:]])


def select_all(X, y, **options):
    return nbfast.select_features(X, y, method="radius", n_features_to_select=13, **options)


def match_full(X, y, **options):
    return nbfast.select_features(X, y, stop="match_full", **options)


def fit_matching_selector(X, y, **options):
    return fit_selector(X, y, stop="match_full", **options)


WARNING = [nbfast.neighborhood_score, nbfast.leave_one_out, fit_classifier, select_all, match_full]
WARNING += [fit_matching_selector]


def recorded(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, **options)
    assert all(warning.category is nbfast.RadiusWarning for warning in caught)
    return caught


def advised_radius(warning):
    return float(re.search(r"With radius=([^,]+),", str(warning.message))[1])


@pytest.mark.parametrize("function", WARNING)
@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X, {"radius": 0.1}, "100% of the neighborhoods are empty.*With radius="),
        (X, {"radius": 0.1, "on_empty": "nearest"}, "100% of the neighborhoods are empty"),
        (X, {"radius": 3}, "cover most rows.*smaller radius"),
        (OUTLIER, {}, 'cover most rows.*smaller relative_radius.*scale="rank"'),
    ],
    ids=["empty", "nearest", "wide", "outlier"],
)
def test_one_warning_in_the_callers_file(function, table, options, message):
    (warning,) = recorded(function, table, Y, **options)
    assert re.search(message, str(warning.message))
    home = recorded if function.__module__.startswith("nbfast") else function
    assert warning.filename.endswith(
        "api_helpers.py" if function is fit_matching_selector else home.__code__.co_filename
    )


@pytest.mark.parametrize("function", WARNING)
def test_no_warning_where_the_radius_suits(function):
    assert not recorded(function, X, Y)
    assert not recorded(function, OUTLIER, Y, scale="rank")


def test_wine_at_a_tenth_scores_one_half():
    with pytest.warns(nbfast.RadiusWarning):
        assert nbfast.neighborhood_score(X, Y, radius=0.1) == 0.5
    with pytest.warns(nbfast.RadiusWarning):
        assert nbfast.leave_one_out(X, Y, radius=0.1).empty.all()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", ["minmax", "rank", None])
def test_the_advised_radius_works(metric, scale):
    (warning,) = recorded(nbfast.neighborhood_score, X, Y, radius=0.01, metric=metric, scale=scale)
    votes = nbfast.leave_one_out(X, Y, radius=advised_radius(warning), metric=metric, scale=scale)
    assert votes.empty.mean() <= 0.1


@pytest.mark.parametrize("gap", [1e-323, 0.1, 0.3 * (1 + 1.5e-9), 1e300])
def test_the_advised_radius_works_at_any_magnitude(gap):
    table, y, options = np.arange(8)[:, None] * gap, np.arange(8) % 2, {"scale": None, "metric": "manhattan"}
    (warning,) = recorded(nbfast.leave_one_out, table, y, radius=0, **options)
    assert not nbfast.leave_one_out(table, y, radius=advised_radius(warning), **options).empty.any()


def test_exactly_half_empty_is_not_most():
    table, y = [[0], [0], [5], [9], [14]], [0, 1, 0, 1, 0]
    assert not recorded(nbfast.leave_one_out, table[:4], y[:4], radius=0.1)
    assert len(recorded(nbfast.leave_one_out, table, y, radius=0.1)) == 1


def test_few_valued_columns_may_cover_most_rows():
    y = np.arange(100) % 2
    assert not recorded(nbfast.neighborhood_score, np.arange(100)[:, None] // 90, y)
    many = np.maximum(np.arange(100), 80)[:, None]
    assert not recorded(nbfast.neighborhood_score, many, y, categorical_features=[0])
    assert len(recorded(nbfast.neighborhood_score, many, y)) == 1


def test_all_attributes_matter_only_under_match_full():
    assert not recorded(nbfast.select_features, X, Y, radius=0.1)


@pytest.mark.parametrize(
    ("criterion", "n_warnings"),
    [("pooled_auc", 1), ("accuracy", 1), ("dependency", 0), ("mutual_information", 0), ("discrimination", 0)],
)
def test_only_vote_based_criteria_warn(criterion, n_warnings):
    for function in (nbfast.neighborhood_score, match_full):
        assert len(recorded(function, X, Y, radius=0.1, criterion=criterion)) == n_warnings
