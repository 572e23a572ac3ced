"""Labelled rows, validated and encoded: what every labelled function starts from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbfast._base.alerts import warn_of_data
from nbfast._base.arrays import Floats, Indices, Ints, Labels, LabelsLike, TableLike
from nbfast._base.checks import ColumnFinder, ColumnList, Subset
from nbfast._base.messages import Message, TableName
from nbfast._data.columns import Columns
from nbfast._data.encoding import Encoding, fit_encoding, fit_scaling
from nbfast._data.frames import is_categorical
from nbfast._data.guards import (
    NO_PRECAUTIONS,
    Precautions,
    doubt_about_target,
    take_precautions,
    warn_of_traps,
)
from nbfast._data.labels import as_list, read_groups, read_labels
from nbfast._data.points import as_points
from nbfast._data.traps import Inspection
from nbfast._kernels.tree.build import Points


@dataclass(frozen=True)
class Table:
    points: Points
    encoding: Encoding
    names: tuple[str, ...]
    usable: Subset  # the columns that are neither constant nor left out
    classes: Labels
    labels: Ints
    class_sizes: Indices
    precautions: Precautions = NO_PRECAUTIONS

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def groups(self) -> Indices:
        """A code for each row. With no groups, each row is one."""
        return np.arange(self.n_rows) if self.precautions.groups is None else self.precautions.groups

    def require_usable(self) -> None:
        if not self.usable:
            kinds = "constant" + " or an id" * bool(self.precautions.left_out)
            why = Message("every column of ", TableName("X"), f" is {kinds}, so there is none to select")
            raise ValueError(Message("no column is usable: ", why))


class Guard(NamedTuple):
    """What a selection tells the guards against traps."""

    fixed_features: ColumnList | None
    groups: LabelsLike | None
    with_copies: bool  # which only folds and soft votes keep together


def read_table(
    X: TableLike,
    y: LabelsLike,
    metric: str,
    scale: str | None,
    categorical_features: ColumnList | None,
    guard: Guard | None = None,
) -> Table:
    """With no guard, every column stays, and a trap gets a warning."""
    columns = Columns(X)
    classes, labels = read_labels(y)
    if len(labels) != columns.n_rows:
        raise ValueError(f"X has {columns.n_rows} rows, but y has {len(labels)} labels")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {as_list(classes)[0]!r}; at least two are needed")
    finder, precautions = ColumnFinder(columns.names), NO_PRECAUTIONS
    listed = set(finder.find("categorical_features", categorical_features))
    encoding, values = fit_encoding(columns, scale, listed)
    inspection = Inspection(columns.names, encoding, values, labels, listed)
    doubt = None if is_categorical(y) else doubt_about_target(classes, np.bincount(labels))
    if guard and doubt:
        raise ValueError(doubt)
    if guard:
        fixed = finder.find("fixed_features", guard.fixed_features)
        groups = None if guard.groups is None else read_groups(guard.groups, columns.n_rows)
        precautions = take_precautions(columns, inspection, fixed, groups, guard.with_copies)
    elif encoding.usable.any():
        if doubt:
            warn_of_data(doubt)
        warn_of_traps(columns, inspection)
    return _finish(columns, encoding, values, classes, labels, metric, precautions)


class Reading(NamedTuple):
    """How a whole table was read, so that any of its rows are read the same way, and nothing is refused."""

    encoding: Encoding
    classes: Labels
    labels: Ints
    precautions: Precautions

    @classmethod
    def of(cls, table: Table) -> "Reading":
        return cls(table.encoding, table.classes, table.labels, table.precautions)

    def read(self, part: TableLike, rows: Indices, metric: str, scale: str | None) -> Table:
        """`part` holds these rows of the whole."""
        columns, whole = Columns(part), self.precautions
        encoding, values = fit_encoding(columns, scale, self.encoding.categories, like=self.encoding)
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        groups, copies = (None if codes is None else codes[rows] for codes in (whole.groups, whole.copies))
        precautions = whole._replace(groups=groups, copies=copies)
        return _finish(
            columns, encoding, values, self.classes[present], labels.astype(np.intc), metric, precautions
        )


def _finish(
    columns: Columns,
    encoding: Encoding,
    values: Floats,
    classes: Labels,
    labels: Ints,
    metric: str,
    precautions: Precautions,
) -> Table:
    left_out = list(precautions.left_out)
    encoding.high[left_out] = encoding.low[left_out]  # as constants, they are in no distance
    fit_scaling(encoding, values, columns)
    (points,) = as_points([values], encoding.categorical, metric, columns)
    usable = tuple(np.flatnonzero(encoding.usable).tolist())
    return Table(points, encoding, columns.names, usable, classes, labels, np.bincount(labels), precautions)
