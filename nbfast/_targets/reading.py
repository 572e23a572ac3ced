"""Reads y, and tells which kind of target it is."""

import re
from decimal import Decimal

import numpy as np

from nbfast._base.arrays import Indices, Labels, LabelsLike
from nbfast._base.messages import Message, Option, TableName, warn_of_data
from nbfast._data.cells import NUMERIC_KINDS
from nbfast._data.columns import as_array
from nbfast._data.frames import is_categorical
from nbfast._data.labels import as_list, read_labelled
from nbfast._data.numbers import read_numbers, refuse_cells
from nbfast._data.sparse import is_sparse
from nbfast._data.spelling import FEW
from nbfast._targets.classes.target import Classes
from nbfast._targets.numbers.target import Numbers
from nbfast._targets.target import Target

WORDS = {kind.words.task: kind.words for kind in (Classes, Numbers)}
TASKS = (None, *WORDS)
LARGEST = 1e150
NUMBER = re.compile(r" *[-+]?\d+(?P<fraction>[.,]\d+)?([eE][-+]?\d+)? *")
GUESSED = "The target's {} numbers were taken as classes. If it is a quantity, set the task to regression."


def read_target(y: LabelsLike, task: str | None) -> tuple[Target, tuple[str, ...]]:
    """And a note if the task was a guess. With none, numbers with fractions are a quantity."""
    if isinstance(y, Target):
        return y, ()
    _refuse_several_fields(y)
    if task == "regression" or (task is None and not is_categorical(y) and _has_fractions(y)):
        return read_quantity(y), ()
    classes = read_classes(y)
    if classes.count == 1:
        raise ValueError(f"y has only one class, {as_list(classes.names)[0]!r}; at least two are needed")
    if task or is_categorical(y):
        return classes, ()
    if doubt := _doubt_about(classes):
        tasks = Option("task", "regression"), ", or ", Option("task", "classification")
        raise ValueError(Message(doubt, "give ", *tasks, " if they are true classes"))
    if 2 * classes.count > len(classes.labels) > 40 and _are_written_fractions(classes.names):
        found = " holds fractions as text, each of which would be a class; convert them, or give "
        raise ValueError(Message(TableName("y"), found, Option("task", "classification")))
    is_guess = classes.names.dtype.kind in NUMERIC_KINDS and classes.count > 2
    return classes, (GUESSED.format(classes.count),) * is_guess


def read_classes(y: LabelsLike) -> Classes:
    names, labels = read_labelled(y)
    return Classes(labels, names)


def read_quantity(y: LabelsLike) -> Numbers:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    values = read_numbers(y, "y", 0 if is_sparse(y) else len(as_array(y, "y")))
    if values.ndim != 1:
        raise ValueError(f"y should be a 1d array with one number a row, not of shape {values.shape}")
    refuse_cells(~(abs(values) < LARGEST), "y", "a value that is infinite, or whose square would be,")
    if not values.size or values.min() == values.max():
        raise ValueError(f"y has only one value in its {len(values)} sample(s); at least two are needed")
    return Numbers.of(values.copy())


def warn_if_no_classes(y: LabelsLike, target: Target) -> None:
    """The user of a classifier may not have thought about it."""
    if isinstance(target, Classes) and not is_categorical(y) and (doubt := _doubt_about(target)):
        warn_of_data(doubt, "use NeighborhoodRegressor, or pass true classes as text")


def _doubt_about(classes: Classes) -> Message | None:
    found = f" looks like a quantity: each of its {classes.count:,} numbers would be a class; "
    return Message(TableName("y"), found) if _is_quantity(classes.names, classes.sizes) else None


def _is_quantity(classes: Labels, sizes: Indices) -> bool:
    """Many classes are believed where they are numbered from 0 or 1, and their sizes follow no curve."""
    if classes.dtype.kind not in NUMERIC_KINDS + "m" or len(classes) <= 2 * FEW:
        return False
    # A few numbers may have no row.
    are_numbered = classes.dtype.kind != "m" and classes[0] in (0, 1) and classes[-1] <= 1.1 * len(classes)
    if are_numbered and 1 < sizes.min() >= 0.8 * sizes.max():  # so even only by design
        return False
    follow_a_curve = sizes.max() > 3 * sizes.min() and np.diff(sizes).var() < sizes.var()
    return bool(not are_numbered or follow_a_curve or len(classes) > FEW**2 or sizes.mean() < FEW / 2)


def _refuse_several_fields(y: LabelsLike) -> None:
    """Such as scikit-survival's records of an event and its time."""
    if y is None or is_sparse(y):
        return
    cells = as_array(y, "y")
    if cells.dtype.names:
        found = f"records of the fields {', '.join(map(repr, cells.dtype.names))}"
    elif cells.ndim == 2 and cells.shape[1] > 1:
        found = f"the shape {cells.shape}"
    elif cells.size and isinstance(cells.flat[0], tuple | list | np.void):
        found = f"{cells.flat[0]!r} in row 0"
    else:
        return
    raise ValueError(
        f"y should be a 1d array with one label or number a row, but has {found}; "
        "censored times, and several targets at once, are not supported"
    )


def _has_fractions(y: LabelsLike) -> bool:
    cells = np.empty(0) if y is None or is_sparse(y) else as_array(y, "y")
    if cells.dtype == object:
        floats = [float(cell) for cell in cells.flat if isinstance(cell, float | np.floating | Decimal)]
        cells = np.array(floats)
    return cells.dtype.kind == "f" and bool((np.floor(cells) < cells).any())


def _are_written_fractions(names: Labels) -> bool:
    numbers = [NUMBER.fullmatch(label) if isinstance(label, str) else None for label in names]
    return all(numbers) and any(number and number["fraction"] for number in numbers)
