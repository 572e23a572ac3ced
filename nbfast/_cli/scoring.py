"""How a saved model does on a file that holds the target too."""

import math
from typing import Any

import numpy as np
import pandas as pd

from nbfast._base.arrays import Bools, Floats, Indices
from nbfast._base.text import format_table, printable
from nbfast._data.labels import as_list
from nbfast._data.matching import UNSEEN, match_loosely
from nbfast._evaluation.decision import decide
from nbfast._evaluation.findings import Validation, rounded
from nbfast._evaluation.validation import validate_classes, validate_numbers

IN_SAMPLE = "If fit saw these rows, the scores are in-sample, and too good."


def score_classes(model: Any, proba: Floats, given: Any, groups: Indices) -> tuple[Validation | None, Bools]:
    """And the rows that have a class which the model knows."""
    given, classes = pd.Categorical(given), as_list(model.classes_)
    labels = np.array([*match_loosely(classes, list(given.categories)), UNSEEN], np.intc)[given.codes]
    if not (known := labels != UNSEEN).any():
        return None, known
    winners = decide(proba[known], model.threshold_, model._positive)
    return validate_classes(
        labels[known], proba[known], winners, model.classes_, model._positive, groups[known]
    ), known


def score_numbers(
    made: Floats, coverages: tuple[float, ...], given: Any, groups: Indices
) -> tuple[Validation | None, Bools]:
    """Likewise. `made` has each row's number and its two ends at each coverage, first that of the output."""
    known = ~np.isnan(given) if given.dtype.kind == "f" else np.zeros(len(made), bool)
    if not known.any():
        return None, known
    ends = {share: made[known, 1 + 2 * i : 3 + 2 * i] for i, share in enumerate(coverages)}
    return validate_numbers(given[known], made[known, 0], ends, groups[known]), known


def describe_scores(
    found: Validation, known: Bools, title: str, n_groups: int | None, threshold: Any
) -> list[str]:
    others = f", without {np.sum(~known):,} whose label is missing or new" * (not known.all())
    groups = "" if n_groups is None else f" in {_counted(n_groups, 'group')}"
    rows = [
        [name, _shown(name, value), "" if math.isnan(low) else f"{_shown(name, low)} to {_shown(name, high)}"]
        for name, (value, low, high) in found.scores.items()
    ]
    lines = [
        f"Against {title}, on {_counted(known.sum(), 'row')}{groups}{others}:",
        format_table(["score", "value", "95% interval"], rows),
    ]
    if found.classes is not None:
        which = (
            "means over the classes"
            if found.pos_label is None
            else f"for class {printable(str(found.pos_label))}"
        )
        lines.append(f"The sensitivity and the specificity are {which}.")
    if isinstance(threshold, float):
        lines.append(f"The model names that class from a probability of {threshold:.4g} on.")
    if "calibration slope" in found.scores:
        lines.append(
            "A calibration slope of 1 is right. Under 1 the model is too sure, and over 1 too cautious."
        )
    return [*lines, IN_SAMPLE]


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * int(count != 1)}"


def _shown(name: str, value: float) -> str:
    return rounded(value) if name in ("RMSE", "MAE") else f"{value:.3f}"
