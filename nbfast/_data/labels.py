"""Turns y into class indices."""

import numpy as np

from nbfast._base.arrays import Indices, Ints, Labels, LabelsLike
from nbfast._base.limits import MAX_CLASSES
from nbfast._base.messages import Message, Row
from nbfast._data.columns import Factor, as_array, factorize, is_sparse

EXACT_INTEGERS = 2**53  # from here on, float64 merges neighboring integers
KINDS: dict[type, str] = {str: "text", bytes: "bytes"}


def read_labels(y: LabelsLike, name: str = "y") -> tuple[Labels, Ints]:
    """The classes in sorted order and of y's own type, and each row's index among them."""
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

    if labels.dtype == object:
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
    return classes, indices.astype(np.intc)


def read_groups(groups: LabelsLike | None, n_rows: int) -> Indices:
    """A code for each row. With no groups, each row is one."""
    if groups is None:
        return np.arange(n_rows)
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
    examples = {KINDS.get(type(value), "numbers"): value for value in reversed(factor.values)}
    kinds = [kind for kind in (*KINDS.values(), "numbers") if kind in examples]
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
