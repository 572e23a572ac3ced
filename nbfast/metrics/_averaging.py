"""Turns a value for each class into one."""

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.checks import check_choice
from nbfast.metrics._classes import Label

Averaged: TypeAlias = Any  # a float, or with average=None an array with a value for each class
AVERAGES = ("auto", "weighted", "macro", None)


def check_average(average: str | None, pos_label: Label | None, choices: Collection[str | None]) -> None:
    check_choice("average", average, choices)
    if pos_label is not None and average != "auto":
        raise ValueError(f"pos_label asks for one class and average={average!r} for all; give one of them")


def average_classes(values: Floats, support: Floats, average: str, fallback: float = np.nan) -> float:
    """Skips the classes that are absent from the truth, and those whose value is NaN."""
    counted = (support > 0) & ~np.isnan(values)
    if not counted.any():
        return fallback
    if average == "macro":
        return float(values[counted].mean())
    return float(np.average(values[counted], weights=support[counted] / support[counted].max()))
