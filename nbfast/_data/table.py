"""Labelled rows, validated and encoded: what every labelled function starts from."""

from dataclasses import dataclass

import numpy as np

from nbfast._base.alerts import SILENCED
from nbfast._base.arrays import Indices, Ints, Labels, LabelsLike, TableLike
from nbfast._base.checks import ColumnFinder, ColumnList, Subset
from nbfast._base.messages import Message, TableName
from nbfast._data.columns import Columns
from nbfast._data.encoding import Encoding, as_points, fit_encoding
from nbfast._data.labels import as_list, read_labels
from nbfast._data.traps import warn_of_columns, warn_of_target
from nbfast._kernels.tree.build import Points


@dataclass(frozen=True)
class Table:
    points: Points
    encoding: Encoding
    names: tuple[str, ...]
    usable: Subset  # the columns that are not constant
    classes: Labels
    labels: Ints
    class_sizes: Indices

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def require_usable(self) -> None:
        if not self.usable:
            why = Message("every column of ", TableName("X"), " is constant, so there is none to select")
            raise ValueError(Message("no column is usable: ", why))


def read_table(
    X: TableLike,
    y: LabelsLike,
    metric: str,
    scale: str | None,
    categorical_features: ColumnList | None,
    grouped: bool,
) -> Table:
    columns = Columns(X)
    classes, labels = read_labels(y)
    if len(labels) != columns.n_rows:
        raise ValueError(f"X has {columns.n_rows} rows, but y has {len(labels)} labels")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {as_list(classes)[0]!r}; at least two are needed")
    listed = ColumnFinder(columns.names).find("categorical_features", categorical_features)
    encoding, values = fit_encoding(columns, scale, listed)
    (points,) = as_points([values], encoding.categorical, metric, columns)
    usable = tuple(np.flatnonzero(encoding.usable).tolist())
    table = Table(points, encoding, columns.names, usable, classes, labels, np.bincount(labels))
    if usable and not SILENCED.get():
        warn_of_target(classes, table.class_sizes)
        warn_of_columns(columns, encoding, values, labels, set(listed), grouped)
    return table
