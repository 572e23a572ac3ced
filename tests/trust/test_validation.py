"""Calibration, and the intervals of scores on new rows."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss
from sklearn.svm import LinearSVC

import nbfast
from nbfast import plot
from nbfast._evaluation.validation import validate_classes, validate_numbers
from nbfast._targets.classes.calibration import calibration_slope


def risks(random, n, factor=1.0, repeats=1):
    odds = random.normal(-1, 1.5, n // repeats)
    labels, proba = random.random(len(odds)) < expit(odds), expit(factor * odds)
    return labels.astype(np.intc).repeat(repeats), np.column_stack([1 - proba, proba]).repeat(repeats, axis=0)


def validate(labels, proba, groups=None):
    groups = np.arange(len(labels)) if groups is None else groups
    return validate_classes(labels, proba, proba.argmax(axis=1), np.array(["no", "yes"]), 1, groups)


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_the_slope_undoes_a_factor_on_the_log_odds(factor):
    assert calibration_slope(*risks(np.random.default_rng(0), 20_000, factor)) == pytest.approx(
        1 / factor, 0.05
    )


def test_there_is_no_slope_without_a_slip_or_a_spread():
    labels, sure = np.array([0, 0, 1, 1]), np.array([[0.9, 0.1], [0.6, 0.4], [0.3, 0.7], [0.2, 0.8]])
    assert np.isnan(calibration_slope(labels, sure)) and np.isnan(calibration_slope(labels, 0 * sure + 0.5))


@pytest.mark.parametrize("rows", ["independent", "sorted", "in runs", "in scattered groups"])
def test_intervals_of_classes_hold_the_truth(rows):
    random, repeats = np.random.default_rng(0), 1 if rows in ("independent", "sorted") else 4
    truth, held = validate(*risks(random, 60_000)).scores, []
    for _ in range(25):
        labels, proba = risks(random, 400, repeats=repeats)
        order = {"sorted": labels.argsort(), "in scattered groups": random.permutation(400)}.get(rows, ...)
        groups = (np.arange(400) // 4)[order] if rows == "in scattered groups" else None
        found = validate(labels[order], proba[order], groups).scores
        held.append([found[name].low <= score.value <= found[name].high for name, score in truth.items()])
    assert len(truth) == 7 and np.mean(held) > 0.88


def test_perfect_scores_on_few_rows_prove_little():
    labels = np.array([0] * 20 + [1] * 5, np.intc)
    found = validate(labels, np.eye(2)[labels] * 0.8 + 0.1).scores
    assert found["sensitivity"] == pytest.approx((1, 0.566, 1), abs=1e-3) and found["AUC"].low < 0.8


@pytest.mark.parametrize("memory", [0, 0.8])
def test_intervals_of_a_number_hold_the_truth(memory):
    random, held = np.random.default_rng(0), []
    truth = {"R²": 0.8, "RMSE": 1, "MAE": 0.798, "share inside the 90% interval": 0.9}
    for _ in range(60):
        errors, predicted = lfilter([(1 - memory**2) ** 0.5], [1, -memory], random.normal(size=(2, 400))) * [
            [1],
            [2],
        ]
        ends = {0.9: predicted[:, None] + [-1.645, 1.645]}
        found = validate_numbers(predicted + errors, predicted, ends, np.arange(400)).scores
        held.append([found[name].low <= value <= found[name].high for name, value in truth.items()])
    assert np.mean(held, axis=0).min() > 0.85


@pytest.mark.parametrize("n_classes", [2, 3])
def test_evaluate_gives_the_calibration_of_its_held_out_rows(n_classes):
    random, y = np.random.default_rng(0), np.arange(1500) % n_classes
    X = random.normal(size=(1500, 3)) + np.eye(3)[y]
    found = nbfast.evaluate(X, y)
    assert found.brier_score == pytest.approx(brier_score_loss(y, found.held_out_proba))
    assert 0.8 < found.calibration_slope < 1.2 and "calibration slope" in repr(found)
    ax = plot.calibration(found, ax=Figure().subplots())
    assert f"{found.calibration_slope:.2f}" in ax.get_title()
    if n_classes == 2:
        seen, said = calibration_curve(y, found.held_out_proba[:, 1], n_bins=10)
        assert (
            ax.containers[0].lines[0].get_xydata()[2].round(9).tolist() in np.c_[said, seen].round(9).tolist()
        )


def test_evaluate_gives_the_coverage_of_a_number():
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 3))
    y = X[:, 0] + random.normal(size=800)
    found = nbfast.evaluate(X, y)
    promised, held = np.transpose(found.coverage)
    assert 0.9 in promised and abs(promised - held).max() < 0.05 and "prediction interval held" in repr(found)
    assert "90% interval" in plot.calibration(found, ax=Figure().subplots()).get_title()
    assert (
        max(dict(nbfast.evaluate(X[:22], y[:22] + 9 * X[:22, 0]).coverage)) < 0.95
    )  # too few errors for more
    for judged in nbfast.evaluate(X, y, estimator=Ridge()), nbfast.evaluate(X, y > 0, estimator=LinearSVC()):
        with pytest.raises(ValueError, match="neither probabilities nor"):
            plot.calibration(judged)


def test_unequal_classes_give_a_useless_model_no_slope():
    random = np.random.default_rng(0)
    labels, proba = random.choice(3, 3000, p=[0.84, 0.08, 0.08]), random.dirichlet([8.4, 0.8, 0.8], 3000)
    assert abs(calibration_slope(labels, proba)) < 0.1 and np.isnan(calibration_slope(0 * labels, proba))


def test_sorting_a_file_by_class_leaves_its_intervals():
    labels, proba = risks(np.random.default_rng(0), 400)
    order = labels.argsort(kind="stable")
    assert validate(labels[order], proba[order]).scores["Brier score"] == pytest.approx(
        validate(labels, proba).scores["Brier score"]
    )


def test_the_plot_is_of_the_positive_class_whatever_its_type():
    random = np.random.default_rng(0)
    y = random.random(400) < 0.2
    X, days = random.normal(size=(400, 2)) + y[:, None], np.array(["2020-01-01", "2021-01-01"], "M8[D]")
    one, other = (
        plot.calibration(nbfast.evaluate(X, labels), ax=Figure().subplots()) for labels in (y, days[1 * y])
    )
    np.testing.assert_allclose(*(ax.containers[0].lines[0].get_xydata() for ax in (one, other)))
