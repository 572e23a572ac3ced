"""Reads the labels, and settles which classes there are and which one is positive."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Indices, Labels, LabelsLike
from nbfast._base.limits import MAX_CLASSES
from nbfast._data.cells import is_missing
from nbfast._data.columns import as_array
from nbfast._data.labels import as_list, kind_of_label, read_labelled
from nbfast._data.sparse import is_sparse
from nbfast._data.times import comparable

Label: TypeAlias = Any  # text, a whole number, a bool or a time
Codes: TypeAlias = NDArray[np.integer[Any]]
MAX_LISTED = 6


@dataclass(frozen=True)
class Coded:
    """A vector of labels, as its sorted classes and each row's index among them."""

    classes: list[Label]
    codes: Codes

    def __len__(self) -> int:
        return len(self.codes)

    def rows_of(self, label: Label) -> Bools:
        if label not in self.classes:
            return np.zeros(len(self), bool)
        return np.equal(self.codes, self.classes.index(label))

    def indices_in(self, classes: Sequence[Label]) -> Indices:
        """Each row's index in another list, which holds all of these classes."""
        places = {label: place for place, label in enumerate(classes)}
        return np.array([places[label] for label in self.classes], np.intp)[self.codes]


def read_labels(y: LabelsLike, name: str) -> Coded:
    if y is not None and not is_sparse(y):
        y = as_array(y, name)
        if y.size == 0:
            raise ValueError(f"{name} is empty")
        if y.dtype.kind == "V":
            raise TypeError(f"{name} is of type {y.dtype}; convert it to numbers or text")
        # Finding the classes by sorting would take longer than any of the metrics.
        if y.shape in ((y.size,), (y.size, 1)):
            target = _read_two_values(y.ravel()) or _read_small_integers(y.ravel())
            if target is not None:
                return target
    found = read_labelled(y, name)
    return Coded(as_list(found.classes), found.labels)


def _read_two_values(y: Labels) -> Coded | None:
    """None where there are more, or where a label is bad: the full reader then names its row."""
    with suppress(TypeError, ValueError):
        differs = y != y[:1]
        other = int(differs.argmax())
        if other == 0 and differs[0]:  # NaN
            return None
        if other == 0 or np.array_equal(differs, y == y[other : other + 1]):
            pair = read_labelled(y[[0, other]])
            return Coded(as_list(pair.classes), (~differs if pair.labels[0] else differs).view(np.uint8))
    return None


def _read_small_integers(y: Labels) -> Coded | None:
    if not np.can_cast(y.dtype, np.intp):
        return None
    low = int(y.min())
    if int(y.max()) - low >= MAX_CLASSES:
        return None
    offsets = np.subtract(y, low, dtype=np.intp)
    present = np.bincount(offsets) > 0
    return Coded((np.flatnonzero(present) + low).tolist(), (np.cumsum(present) - 1)[offsets])


def read_class_list(labels: LabelsLike, truth: Coded) -> list[Label]:
    """The `labels` option, in the caller's order."""
    listed = read_labels(labels, "labels")
    classes = [listed.classes[code] for code in listed.codes]
    if len(classes) > len(listed.classes):
        raise ValueError(f"labels holds {Counter(classes).most_common(1)[0][0]!r} more than once")
    check_comparable("labels", classes[0], truth.classes[0])
    return classes


def check_comparable(name: str, label: Label, true_label: Label) -> None:
    """The label 1 never equals "1", so such a mix would pass for a classifier that is always wrong."""
    if kind_of_label(label) != kind_of_label(true_label):
        raise TypeError(
            f"y_true holds {kind_of_label(true_label)}, such as {true_label!r}, "
            f"which cannot be compared with {label!r} in {name}"
        )


def list_classes(classes: Sequence[Label]) -> str:
    return ", ".join(map(repr, classes[:MAX_LISTED])) + (", ..." if len(classes) > MAX_LISTED else "")


def find_positive(pos_label: Label | None, classes: Sequence[Label]) -> Label:
    """The positive class. It may be absent where there is only one class, as in a batch of negatives."""
    if pos_label is None:
        if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
            return 1
        against = " against the rest" if len(classes) > 2 else ""
        raise ValueError(
            f"give pos_label to say which class is positive{against}; the classes are {list_classes(classes)}"
        )
    pos_label = comparable(pos_label)
    if (kind_of_label(pos_label) == "numbers" and not isinstance(pos_label, Real)) or is_missing(pos_label):
        raise TypeError(f"pos_label must be one label, not {pos_label!r}")
    check_comparable("pos_label", pos_label, classes[0])
    if len(classes) > 1 and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not among the classes {list_classes(classes)}")
    return pos_label
