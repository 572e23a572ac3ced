"""From a model's probabilities to the class that it names."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Labels
from nbfast._base.checks import check_number
from nbfast._base.messages import Message, Option
from nbfast._data.labels import as_list
from nbfast._data.matching import UNSEEN, match_loosely
from nbfast._data.times import comparable
from nbfast._selection.calibration import Calibration

THRESHOLD = Option("threshold")
RATES = ("sensitivity", "specificity")
MARGIN = 1e-9  # over the rounding of probabilities that are equal


def find_positive(classes: Labels, sizes: Indices, pos_label: Any = None) -> int | None:
    """Which of two classes people look for, unless they say: 1 beside 0 or -1, and otherwise the rarer."""
    if pos_label is None:
        return (
            int(classes.tolist() in ([0, 1], [-1, 1]) or sizes[1] <= sizes[0]) if len(classes) == 2 else None
        )
    given, known = Option("pos_label", pos_label), as_list(classes)
    if len(classes) != 2:
        raise ValueError(Message(given, f" needs two classes, but there are {len(classes)}"))
    if (place := match_loosely(known, [comparable(pos_label)])[0]) == UNSEEN:
        raise ValueError(Message(given, f" is neither of the classes, {known[0]!r} and {known[1]!r}"))
    return place


@dataclass(frozen=True)
class Rule:
    """The option `threshold`, checked."""

    kind: str  # "number", "balanced", or one of RATES
    value: float = math.nan

    @classmethod
    def of(cls, threshold: Any) -> Self | None:
        if threshold is None:
            return None
        if isinstance(threshold, Real):
            return cls("number", check_number("threshold", threshold, 1))
        if isinstance(threshold, str) and threshold == "balanced":
            return cls(threshold)
        if (
            isinstance(threshold, Mapping)
            and len(threshold) == 1
            and (rate := next(iter(threshold))) in RATES
        ):
            return cls(rate, check_number("threshold", threshold[rate], 1))
        kinds = 'a number, "balanced", or a least rate such as {"sensitivity": 0.9} or {"specificity": 0.9}'
        raise ValueError(Message(THRESHOLD, f" must be {kinds}, not {threshold!r}"))

    def check(self, n_classes: int) -> None:
        if n_classes > 2 and self.kind != "balanced":
            raise ValueError(Message(THRESHOLD, f" can only be balanced with {n_classes} classes"))

    def settle(
        self, shares: Floats, positive: int | None, held_out: Calibration | None, is_empty: bool
    ) -> Any:
        """The least probability of the positive class; with more classes, one to divide by for each."""
        if positive is None:
            return np.maximum(shares, MARGIN)
        if self.kind == "number":
            return self.value
        if self.kind == "balanced":  # where calibrated odds are those of the classes
            return float(shares[positive] + MARGIN)
        wants_positives = self.kind == "sensitivity"
        if is_empty:  # every row gets the same answer
            return 0.0 if wants_positives else 1.0
        if held_out is None or not (rows := (held_out.rows.labels == positive) == wants_positives).any():
            raise ValueError(
                Message("the rows are too few to set ", THRESHOLD, " on held-out ones; give a number")
            )
        sign = -1 if wants_positives else 1
        scores, weights = sign * held_out.proba[positive, rows], held_out.rows.row_weights[rows]
        order = scores.argsort()
        # A new row counts among them, so that the rate holds on average for new rows too.
        needed = self.value * (weights.sum() + weights.mean()) * (1 - MARGIN)
        last = order[min(np.searchsorted(weights[order].cumsum(), needed), len(order) - 1)]
        return float(sign * (scores[last] + MARGIN))


def decide(proba: Floats, threshold: Any, positive: int | None) -> Indices:
    """Each row's class. With no threshold it is the most probable, and a tie goes to the first."""
    if threshold is None or positive is None:
        return np.asarray((proba if threshold is None else proba / threshold).argmax(axis=1))
    return np.where(proba[:, positive] >= threshold, positive, 1 - positive)
