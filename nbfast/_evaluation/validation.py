"""How a finished model does on labelled rows that it has not seen, with an interval for each score."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from scipy import stats

from nbfast._base.arrays import Bools, Floats, Indices, Ints, Labels
from nbfast._evaluation.findings import Score, Validation
from nbfast._evaluation.uncertainty import LEVEL, interval_of_loss, interval_of_share, tail_margin
from nbfast._targets.classes.calibration import brier_score, calibration_slope
from nbfast._targets.classes.rates import find_rates
from nbfast._targets.numbers.scores import explained
from nbfast.metrics import roc_auc

N_STRETCHES = 20
Formula = Callable[[Bools], float]  # a score of the chosen rows


class Jackknife:
    """It leaves out a stretch of the rows at a time, so that neighbors which are alike count for less."""

    def __init__(self, groups: Indices, labels: Ints | None = None) -> None:
        """Each class is cut by itself, so that a file may be sorted by class."""
        _, firsts, self.groups = np.unique(groups, return_index=True, return_inverse=True)
        strata, places = np.zeros(len(firsts)) if labels is None else labels[firsts], np.empty(len(firsts))
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            places[members] = (firsts[members].argsort().argsort() + 0.5) / len(members)
        self.n_stretches = min(N_STRETCHES, len(firsts))
        self.stretches = (places.argsort(kind="stable").argsort() * self.n_stretches // len(firsts))[
            self.groups
        ]

    def count(self, rows: Bools) -> int:
        """The groups that these rows are in."""
        return len(np.unique(self.groups[rows]))

    def share(self, formula: Formula, most_cases: int) -> Score:
        value, margin = self._estimate(formula)
        return Score(value, *interval_of_share(value, np.nan_to_num(margin), most_cases))

    def loss(self, formula: Formula, for_tail: float = 0) -> Score:
        value, margin = self._estimate(formula)
        return Score(value, *interval_of_loss(value, margin, for_tail))

    def slope(self, formula: Formula) -> Score:
        value, margin = self._estimate(formula)
        return Score(value, value - margin, value + margin)

    def _estimate(self, formula: Formula) -> tuple[float, float]:
        """The score, and the margin of its interval."""
        value, n = formula(self.stretches >= 0), self.n_stretches
        if n < 2 or math.isnan(value):
            return value, math.nan
        without = np.array([formula(self.stretches != k) for k in range(n)])
        if np.isnan(without).any():  # the score rests on a single stretch
            return value, math.nan
        return value, float(stats.t.ppf((1 + LEVEL) / 2, n - 1) * math.sqrt((n - 1) * without.var()))


def validate_classes(
    labels: Ints, proba: Floats, winners: Indices, classes: Labels, positive: int | None, groups: Indices
) -> Validation:
    """The labels, the winners and the positive class are places among the classes."""
    knife, every = Jackknife(groups, labels), range(len(classes))
    sizes = np.array([knife.count(labels == k) for k in every])
    n_all, n_rarer = knife.count(labels >= 0), sizes.sum() - sizes.max()

    def auc(rows: Bools) -> float:
        return float(roc_auc(labels[rows], proba[rows], labels=every)) if np.ptp(labels[rows]) else math.nan

    def rate(name: str) -> Formula:
        return lambda rows: getattr(
            find_rates(labels[rows], winners[rows], proba[rows], None, positive), name
        )

    # A mean over the classes is as sure as its rarest ones.
    of_mean = int(np.count_nonzero(sizes) ** 2 / (1 / sizes[sizes > 0]).sum())
    n_positive, n_negative = (of_mean, n_all) if positive is None else sizes[[positive, 1 - positive]]
    scores = {
        "AUC": knife.share(auc, min(n_all, 2 * n_rarer)),
        "accuracy": knife.share(lambda rows: float(np.mean(winners[rows] == labels[rows])), n_all),
        "sensitivity": knife.share(rate("sensitivity"), n_positive),
        "specificity": knife.share(rate("specificity"), n_negative),
        "log loss": knife.loss(rate("log_loss")),
        "Brier score": knife.loss(lambda rows: brier_score(labels[rows], proba[rows])),
        "calibration slope": knife.slope(lambda rows: calibration_slope(labels[rows], proba[rows])),
    }
    pos_label = None if positive is None else classes[positive]
    figures = scores["Brier score"].value, scores["calibration slope"].value
    return Validation(_known(scores), classes[labels], classes[winners], classes, proba, pos_label, *figures)


def validate_numbers(
    values: Floats, predicted: Floats, ends: Mapping[float, Floats], groups: Indices
) -> Validation:
    """`ends` are [row][low or high], by their coverage. The first of them gets a score."""
    knife, errors = Jackknife(groups), abs(values - predicted)
    unit, for_tail = errors.max() or 1, tail_margin(errors)
    unexplained = knife.loss(lambda rows: 1 - explained(values[rows], predicted[rows], None), for_tail)
    are_inside = {
        share: (low <= values) & (values <= high)
        for share, (low, high) in ((k, v.T) for k, v in ends.items())
    }
    scores = {
        "R²": Score(1 - unexplained.value, 1 - unexplained.high, 1 - unexplained.low),
        "RMSE": knife.loss(lambda rows: unit * math.sqrt(np.mean((errors[rows] / unit) ** 2)), for_tail / 2),
        "MAE": knife.loss(lambda rows: float(errors[rows].mean()), for_tail / 4),
    }
    if (asked := next(iter(ends), None)) is not None:
        inside = knife.share(lambda rows: float(are_inside[asked][rows].mean()), knife.count(errors >= 0))
        scores[f"share inside the {100 * asked:g}% interval"] = inside
    coverage = tuple((share, float(are_inside[share].mean())) for share in sorted(ends))
    return Validation(_known(scores), values, predicted, coverage=coverage)


def _known(scores: dict[str, Score]) -> dict[str, Score]:
    return {name: score for name, score in scores.items() if not math.isnan(score.value)}
