"""A model on rows that differ from those of `fit`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from trust_tables import frame, log_loss, planted

from nbfast import NeighborhoodClassifier, NeighborhoodModel, evaluate

NUMBERS, Y = planted(240, 4, 4, 1.3, share=1 / 3)
DAYS = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta((20 * NUMBERS[:, 3]).round(), "D"))
X = frame(NUMBERS[:, :2]).assign(city=np.where(NUMBERS[:, 2] > 0.5, "East", "West"), day=DAYS)


@pytest.fixture(scope="module", params=["soft", "radius"])
def model(request):
    return NeighborhoodModel(method=request.param, n_features_to_select=4).fit(X, Y)


AXES = {
    "numbers": DAYS.dt.strftime("%Y%m%d").astype(int),
    "dates without a time zone": DAYS,
    "dates with a time zone": DAYS.dt.tz_localize("Asia/Tokyo"),
    "durations or times of day": DAYS - DAYS.min(),
}


@pytest.mark.parametrize("estimator", [NeighborhoodModel(n_features_to_select=4), NeighborhoodClassifier()])
@pytest.mark.parametrize("fitted", AXES)
def test_values_on_another_axis_are_refused(estimator, fitted):
    estimator.fit(X.assign(day=AXES[fitted]), Y)
    for given in AXES.keys() - {fitted}:
        for column in AXES[given], AXES[given].astype(object):
            with pytest.raises(
                ValueError, match=f"column 'day' of X holds {given}, but fit had {fitted} there"
            ):
                estimator.predict(X.assign(day=column)[:3])


def test_dates_may_come_as_clear_text(model):
    assert_array_equal(
        model.predict_proba(X.assign(day=DAYS.dt.strftime("%d/%m/%Y"))), model.predict_proba(X)
    )
    with pytest.raises(ValueError, match="can be read in two ways"):
        model.predict(X[:1].assign(day="01/02/2024"))


def test_fewer_known_values_give_less_certainty_and_none_the_class_shares(model):
    new, certainty = X[:19].copy(), []
    for name in [None, *X]:
        if name:
            new[name] = None
        proba = model.predict_proba(new)
        certainty.append(abs(proba[:, 0] - 2 / 3).mean())
    assert certainty == sorted(certainty, reverse=True)
    assert_allclose(proba, [[2 / 3, 1 / 3]] * 19)


@pytest.mark.parametrize("method", ["soft", "radius"])
def test_scattered_gaps_cost_little(method):
    model, (new, y) = NeighborhoodModel(method=method).fit(NUMBERS, Y), planted(2000, 4, 4, 1.3, 1, 1 / 3)
    new[np.random.default_rng(0).random(new.shape) < 0.4] = np.nan
    proba = model.predict_proba(new)
    assert log_loss(proba, y) < 0.5  # the class shares have 0.64
    assert_allclose(np.vstack([model.predict_proba(row[None]) for row in new[:30]]), proba[:30], atol=1e-6)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("x0", np.nan, "is missing in all 20 rows"),
        ("city", None, "is missing in all 20 rows"),
        ("city", "North", "has only values that fit never saw"),
        ("x1", 30 * X.x1, "convert it to the unit of fit"),
        ("x1", 6 + X.x1 / 1000, "convert it to the unit of fit"),
        ("x1", X.x1 + 1000, "convert it to the unit of fit"),
    ],
)
def test_a_column_that_cannot_be_meant_is_refused_from_twenty_rows_on(model, column, values, message):
    new = X.assign(**{column: values})
    with pytest.raises(ValueError, match=f"column '{column}' of X.*{message}"):
        model.predict(new[:20])
    assert len(model.predict(new[:19])) == 19


def test_drift_a_wild_value_and_known_gaps_are_no_fault(model):
    for x1 in 3 * X.x1, X.x1 + 5, np.r_[1e9, X.x1[1:]]:
        assert len(model.predict(X.assign(x1=x1))) == 240
    assert len(model.predict(X.assign(day=DAYS + pd.Timedelta(days=9000)))) == 240
    gapped = NeighborhoodModel(n_features_to_select=4).fit(X.assign(x0=X.x0.where(X.index > 5)), Y)
    assert len(gapped.predict(X.assign(x0=np.nan))) == 240


@pytest.mark.parametrize("method", ["soft", "radius"])
def test_nothing_is_refused_inside_folds(method):
    rows = np.arange(240)
    odd = X.assign(
        x0=X.x0.where(rows < 200),
        x1=X.x1 * np.where(rows < 200, 1, 100),
        city=X.city.where(rows < 200, "North"),
    )
    assert (
        evaluate(odd, Y, cv=[(rows[:200], rows[200:])], method=method, n_features_to_select=4).held_out_score
        > 0.6
    )


def test_values_and_names_are_matched_where_only_one_can_be_meant(model):
    shouted = X.assign(city=" " + X.city.str.upper()).rename(columns={"city": "CITY ", "x0": "X0"})
    assert_array_equal(model.predict_proba(shouted), model.predict_proba(X))
    with pytest.raises(ValueError, match="more than one column is named 'city'"):
        model.predict(shouted.assign(City="East"))


def test_a_name_that_fit_had_for_another_column_is_not_taken():
    model = NeighborhoodModel(fixed_features="x0", max_features=1).fit(X.assign(X0=X.x1), Y)
    for new in X.rename(columns={"x0": "X0"}), X.rename(columns={"x0": " x0"}):
        with pytest.raises(ValueError, match="lacks the column"):
            model.predict(new)


def test_an_ordered_category_is_matched_by_its_levels():
    grades = pd.cut(X.x0, 5, labels=[50, 40, 30, 20, 10])
    model = NeighborhoodModel(n_features_to_select=1).fit(grades.to_frame(), Y)
    expected = model.predict_proba(grades.to_frame())
    for column in grades.astype(int), grades.astype(str), grades.cat.as_unordered():
        assert_array_equal(model.predict_proba(column.to_frame()), expected)
    assert_allclose(model.predict_proba(pd.DataFrame({"x0": [35]})), [[2 / 3, 1 / 3]])
