"""Reads the labels that are given for each row: its class, and its group."""

from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Indices, Ints, Labels, LabelsLike
from nbfast._base.limits import MAX_CLASSES
from nbfast._base.messages import Message, Row
from nbfast._data.cells import TIME_KINDS, Factor, factorize, is_missing
from nbfast._data.columns import as_array
from nbfast._data.sparse import is_sparse
from nbfast._data.times import comparable, kind_of_time

EXACT_INTEGERS = 2**53  # from here on, float64 merges neighboring integers


class Labelled(NamedTuple):
    classes: Labels  # sorted, and of y's own type
    labels: Ints  # each row's index among them


def read_labelled(y: LabelsLike, name: str = "y") -> Labelled:
    if y is None:
        raise ValueError(f"this requires {name} to be passed, but the target {name} is None")
    if is_sparse(y):
        raise TypeError(f"{name} must be a dense array of labels, not a sparse matrix")
    labels = as_array(y, name)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} should be a 1d array with one label a row, not of shape {labels.shape}")
    if labels.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in {name}")

    if labels.dtype.kind == "f" and isinstance(y, list | tuple) and (abs(labels) >= EXACT_INTEGERS).any():
        labels = np.array(y, object).reshape(-1)

    if labels.dtype == object and is_interval(next(filterfalse(is_missing, labels), None)):
        _refuse_missing(np.array([not is_interval(label) for label in labels]), name)
        classes, indices = np.unique(labels, return_inverse=True)
    elif labels.dtype == object:
        factor = factorize(labels, name)
        _refuse_missing(factor.codes < 0, name)
        classes, rank = np.unique(_distinct_labels(factor, name), return_inverse=True)
        indices = rank[factor.codes]
    else:
        _refuse_missing(labels != labels, name)
        classes, indices = np.unique(labels, return_inverse=True)

    if classes.dtype.kind == "f":
        fractional = ~np.isfinite(classes) | (classes != np.floor(classes))
        if fractional.any():
            row = Row(np.argmax(fractional[indices]))
            rule = f"Unknown label type: continuous. {name} must hold class labels"
            raise ValueError(Message(rule, ", but ", row, f" is {labels[row]}"))
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{name} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}")
    return Labelled(classes, indices.astype(np.intc))


def as_list(classes: Labels) -> list[Any]:
    """Builtins, equal to those of the same labels in any other container."""
    is_builtin = classes.dtype.kind not in TIME_KINDS + "O"
    return classes.tolist() if is_builtin else list(map(comparable, classes))


def for_sklearn(classes: Labels) -> Labels:
    """It refuses labels that are bytes, times or intervals, which then go by their places."""
    is_accepted = classes.dtype.kind in "biufU" or isinstance(classes[0], str)
    return classes if is_accepted else np.arange(len(classes))


def is_interval(label: object) -> bool:
    """As `pandas.cut` makes them."""
    return hasattr(label, "closed_left")


def kind_of_label(label: object) -> str:
    if isinstance(label, str | bytes):
        return "text" if isinstance(label, str) else "bytes"
    return kind_of_time(label) or ("intervals" if is_interval(label) else "numbers")


def read_groups(groups: LabelsLike, n_rows: int) -> Indices:
    """A code for each row."""
    labels = as_array(groups, "groups")
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        found = f"{len(labels)} labels" if labels.ndim == 1 else f"the shape {labels.shape}"
        raise ValueError(f"X has {n_rows} rows, but groups has {found}")
    labels = labels.ravel()
    if labels.dtype == object:
        codes = factorize(labels, "groups").codes
    else:
        codes = np.where(labels == labels, np.unique(labels, return_inverse=True)[1], -1)
    _refuse_missing(codes < 0, "groups")
    return codes


def _distinct_labels(factor: Factor, name: str) -> Labels:
    """In the array type that keeps them apart."""
    examples = {kind_of_label(value): value for value in reversed(factor.values)}
    kinds = sorted(examples, key=lambda kind: (kind != "text", kind))
    if len(kinds) > 1:
        first, second = (f"{examples[kind]!r} in {factor.first_row(examples[kind])}" for kind in kinds[:2])
        raise TypeError(f"{name} mixes {kinds[0]} and {kinds[1]}: {first} and {second}")
    if kinds != ["numbers"]:
        return np.array(factor.values, object if kinds else None)
    numbers = np.array(factor.values)
    if numbers.dtype.kind == "f" and all(isinstance(value, int) for value in factor.values):
        return np.array(factor.values, object)  # no integer type holds them all
    return numbers


def _refuse_missing(missing: Labels, name: str) -> None:
    if missing.any():
        raise ValueError(Message(f"{name} has a missing label (None or NaN) in ", Row(np.argmax(missing))))


def commonest_by_code(codes: Indices, labels: Ints) -> tuple[Indices, Indices]:
    """For each code in turn, its commonest label, and the number of rows with both."""
    cells, counts = np.unique(codes * (labels.max() + 1) + labels, return_counts=True)
    code_of, label_of = np.divmod(cells, labels.max() + 1)
    commonest = np.lexsort((counts, code_of))[np.diff(code_of, append=-1) != 0]
    return label_of[commonest], counts[commonest]
