"""Whether probabilities mean what they say: the Brier score, and the slope of calibration (Cox 1958)."""

import math

import numpy as np

from nbfast._base.arrays import Floats, Ints, scattered_rows
from nbfast._base.workers import one_blas_thread

MOST_CELLS = 200_000  # probabilities, for the slope
LEAST_PROBABILITY = 1e-6  # so that no single sure miss decides the slope
ALIKE = 0.1  # a standard deviation of log odds under which the rows all get about the same answer


def brier_score(labels: Ints, proba: Floats, weights: Floats | None = None) -> float:
    """As in scikit-learn: of two classes it is that of either, and of more it is the sum over all."""
    from sklearn.metrics import brier_score_loss

    shares = proba / proba.sum(axis=1, keepdims=True)
    return float(brier_score_loss(labels, shares, sample_weight=weights, labels=np.arange(proba.shape[1])))


def calibration_slope(labels: Ints, proba: Floats, weights: Floats | None = None) -> float:
    """Of a logistic regression of the outcomes on their predicted log odds, for all classes together.

    NaN where there is none: if the probabilities part the classes without a slip, or hardly vary.
    """
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    rows = scattered_rows(len(labels), max(1, MOST_CELLS // proba.shape[1]))
    rows = rows if weights is None else rows[weights[rows] > 0]
    if len(classes := np.unique(labels[rows])) < 2:
        return math.nan
    classes = classes[int(proba.shape[1] == 2) :]
    shares = proba[rows][:, classes].clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    odds, happened = np.log(shares / (1 - shares)), labels[rows, None] == classes
    for sign in 1, -1:
        lowest, highest = (
            np.where(happened, sign * odds, np.inf).min(0),
            np.where(happened, -np.inf, sign * odds).max(0),
        )
        if (lowest >= highest).all() or odds.std(axis=0).max() < ALIKE:
            return math.nan
    # Each class has an intercept of its own, or their different shares would pass for a slope.
    intercepts = sparse.kron(np.ones((len(rows), 1)), sparse.eye_array(len(classes)))
    terms = sparse.hstack([(odds - odds.mean(axis=0)).reshape(-1, 1), intercepts], "csr")
    by_cell = None if weights is None else (weights[rows] / weights[rows].mean()).repeat(len(classes))
    with one_blas_thread():
        fit = LogisticRegression(C=1e6, fit_intercept=False, max_iter=1000).fit(
            terms, happened.ravel(), by_cell
        )
    return float(fit.coef_[0, 0])


def describe_calibration(brier: float, slope: float) -> str:
    if math.isnan(slope):
        return f"Brier score {brier:.3f}"
    return f"Brier score {brier:.3f}; calibration slope {slope:.2f} (1 is right, and under 1 is too sure)"
