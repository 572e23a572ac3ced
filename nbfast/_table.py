"""Labelled rows, validated and encoded: what every labelled function starts from."""

from dataclasses import dataclass

import numpy as np

from nbfast._arrays import Indices, Ints, Labels, LabelsLike, TableLike
from nbfast._columns import Columns
from nbfast._encoding import Encoding, as_points, fit_encoding
from nbfast._kernels.tree import Points
from nbfast._labels import read_labels
from nbfast._options import ColumnList


@dataclass(frozen=True)
class Table:
    points: Points
    encoding: Encoding
    names: tuple[str, ...]
    usable: tuple[int, ...]  # the columns that are not constant
    classes: Labels
    labels: Ints
    class_sizes: Indices

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)


def read_table(
    X: TableLike, y: LabelsLike, metric: int, scale: str | None, categorical_features: ColumnList | None
) -> Table:
    columns = Columns(X)
    classes, labels = read_labels(y)
    if len(labels) != columns.n_rows:
        raise ValueError(f"X has {columns.n_rows} rows, but y has {len(labels)} labels")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    encoding, values = fit_encoding(columns, scale, categorical_features)
    (points,) = as_points([values], encoding.categorical, metric, columns)
    usable = tuple(np.flatnonzero(encoding.usable).tolist())
    return Table(points, encoding, columns.names, usable, classes, labels, np.bincount(labels))
