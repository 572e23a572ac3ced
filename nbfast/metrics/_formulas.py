"""Each rate as a ratio of the four outcomes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.checks import check_number
from nbfast.metrics._predictions import Outcomes

Formula: TypeAlias = Callable[[Outcomes], tuple[Floats, Floats]]  # the numerator and the denominator


def precision(counts: Outcomes) -> tuple[Floats, Floats]:
    return counts.tp, counts.tp + counts.fp


def recall(counts: Outcomes) -> tuple[Floats, Floats]:
    return counts.tp, counts.tp + counts.fn


def specificity(counts: Outcomes) -> tuple[Floats, Floats]:
    return counts.tn, counts.tn + counts.fp


def false_positive_rate(counts: Outcomes) -> tuple[Floats, Floats]:
    return counts.fp, counts.tn + counts.fp


def make_f_measure(beta: float) -> Formula:
    """In counts, so that it is defined where only one of precision and recall is."""
    beta = check_number("beta", beta)
    # The larger cost is 1, so that no beta overflows.
    fn_cost, fp_cost = (beta**2, 1.0) if beta <= 1 else (1.0, beta**-2)

    def f_measure(counts: Outcomes) -> tuple[Floats, Floats]:
        hits = (fn_cost + fp_cost) * counts.tp
        return hits, hits + fn_cost * counts.fn + fp_cost * counts.fp

    return f_measure


def check_zero_division(value: float) -> float:
    if isinstance(value, float | np.floating) and np.isnan(value):
        return np.nan
    return check_number("zero_division", value, 1)


def evaluate(formula: Formula, counts: Outcomes, zero_division: float) -> Floats:
    numerator, denominator = formula(counts)
    values = np.full(len(numerator), zero_division)
    np.divide(numerator, denominator, out=values, where=denominator > 0)
    return values
