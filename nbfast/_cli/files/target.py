"""Choosing the target and turning it into labels."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import Column, is_numeric
from .raw_table import RawTable, abridge

_LABEL_NAMES = frozenset({"class", "label", "target"})
_FOR_NUMBERS = "; to predict it as a number, give --task regression"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def sheet_target(table: RawTable, free: list[int]) -> int:
    """Of the sheet's columns that have no other role, the only one, or the only one named like a label."""
    if len(chosen := [index for index in free if table.names[index].lower() in _LABEL_NAMES] or free) == 1:
        return chosen[0]
    if not free:
        raise ValueError(
            "the samples have no labels; give a sheet or a CLS file with --samples, or choose a --target"
        )
    names = abridge([table.names[index] for index in free], 40)
    raise ValueError(f"the samples are described by several columns; choose one with --target: {names}")


def default_target(table: RawTable, columns: dict[int, Column], task: str | None) -> int:
    """Return the declared target, else the last column provided that it looks like a label."""
    declared = [index for index in table.outputs if index in columns]
    if len(declared) > 1:
        outputs = _titles(table, declared)
        raise ValueError(f"the file declares several outputs; choose one with --target: {outputs}")
    if declared:
        return declared[0]
    last = max(columns)
    if (name := table.given_names[last]) and (count := table.given_names.count(name)) > 2:
        raise ValueError(
            f"{count} columns are named {name!r}, the last among them, so the samples seem to lie in "
            "the columns: give --transpose, and add a row of their labels if none holds them; "
            "or give a sample sheet with --samples; or choose a --target"
        )
    is_named = table.names[last].lower() in _LABEL_NAMES
    is_believed = task == "regression" or (is_named and (task or _has_fractions(columns[last])))
    if not is_believed and (objection := _objection(columns[last], guessed=True)):
        likely = [index for index, column in columns.items() if not _objection(column, guessed=True)]
        advice = f", such as {_titles(table, likely)}" if likely else _without_labels(table)
        raise ValueError(
            f"the last column, {table.title(last)}, does not look like a label: it {objection}; "
            f"choose one with --target{advice}" + _FOR_NUMBERS * is_numeric(columns[last])
        )
    named = [index for index in columns if table.names[index].lower() in _LABEL_NAMES]
    if named and last not in named:
        table.warnings.append(f"the target is the last column, not {table.title(named[0])}; see --target")
    return last


def _without_labels(table: RawTable) -> str:
    if "transposed" in " ".join(table.form):
        return ". No row of the file looks like labels, so add one, or give a sample sheet with --samples"
    return (
        ", or give --transpose if the samples lie in the columns, or --samples if another file has the labels"
    )


def to_labels(table: RawTable, index: int, column: Column, task: str | None) -> NDArray[Any]:
    """Return float64 for a quantity, int64 for labels that are all whole numbers, and else str objects."""
    if (absent := np.flatnonzero(pd.isna(column))).size:
        raise ValueError(
            f"{table.place(absent[0], index)} has no label ({absent.size} such rows); give --skip-unlabelled "
            "to leave them out, or check --target, --missing and --skip-footer"
        )
    if task == "regression" and not is_numeric(column):
        raise ValueError(f"--task regression: {table.title(index)} holds categories or times, not numbers")
    if task == "regression" or (task is None and _has_fractions(column)):
        return np.asarray(column)
    if objection := _objection(column, guessed=False):
        raise ValueError(
            f"{table.title(index)} does not look like a label: it {objection}; choose another with --target"
            + (f", or give --categorical {index + 1}" if isinstance(column, np.ndarray) else "")
            + _FOR_NUMBERS * is_numeric(column)
        )
    if isinstance(column, np.ndarray):
        return column.astype(np.int64)
    labels = np.asarray(column, dtype=object)
    if all(map(_WHOLE_NUMBER.fullmatch, column.categories)):
        return labels.astype(np.int64)
    return labels


def _has_fractions(column: Column) -> bool:
    return is_numeric(column) and bool((np.asarray(column) % 1 > 0).any())


def _objection(column: Column, guessed: bool) -> str | None:
    """Say why a column is no label. A guess is held to a stricter standard than a choice."""
    known = pd.Series(column).dropna()
    classes, rows = known.nunique(), len(column)
    if classes < 2:
        return "has fewer than two values"
    most = max(2.0, rows / 2) if guessed else max(2.0, rows - 1)
    if is_numeric(column):
        if _has_fractions(column):
            return "holds fractions"
        if known.abs().max() >= 2**53:
            return "holds very large numbers"
        # Counts and ages are whole numbers too.
        most = min(most, max(10, math.sqrt(rows)), 30) if guessed else max(2.0, rows / 2)
    return f"has {classes} different values in {rows} rows" if classes > most else None


def _titles(table: RawTable, indices: list[int]) -> str:
    return abridge([table.title(index) for index in indices], 3)
