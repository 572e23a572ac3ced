"""Turns y into class indices."""

import numpy as np

from nbfast._arrays import Ints, Labels, LabelsLike
from nbfast._columns import as_array, factorize, is_sparse
from nbfast._limits import MAX_CLASSES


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

    if labels.dtype == object:
        factor = factorize(labels, name)
        _refuse_missing(factor.codes < 0, name)
        text = [value for value in factor.values if isinstance(value, str)]
        if 0 < len(text) < len(factor.values):
            other = next(value for value in factor.values if not isinstance(value, str))
            raise TypeError(
                f"{name} mixes text and numbers: {text[0]!r} in row {factor.first_row(text[0])} "
                f"and {other!r} in row {factor.first_row(other)}"
            )
        classes, rank = np.unique(np.array(factor.values, object if text else None), return_inverse=True)
        indices = rank[factor.codes]
    else:
        _refuse_missing(labels != labels, name)
        classes, indices = np.unique(labels, return_inverse=True)

    if classes.dtype.kind == "f":
        fractional = ~np.isfinite(classes) | (classes != np.floor(classes))
        if fractional.any():
            row = np.argmax(fractional[indices])
            raise ValueError(
                f"Unknown label type: continuous. {name} must hold class labels, but row {row} is {labels[row]}"
            )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{name} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}")
    return classes, indices.astype(np.intc)


def _refuse_missing(missing: Labels, name: str) -> None:
    if missing.any():
        raise ValueError(f"{name} has a missing label (None or NaN) in row {np.argmax(missing)}")
