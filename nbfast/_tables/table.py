"""Labelled rows, validated and encoded: what every labelled function starts from."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from nbfast._base.arrays import ColumnList, Floats, Indices, LabelsLike, Subset, TableLike
from nbfast._base.checks import ColumnFinder
from nbfast._base.messages import Message, TableName
from nbfast._base.options import Options
from nbfast._data.alignment import refuse_misaligned
from nbfast._data.annotated import from_obs
from nbfast._data.columns import Columns
from nbfast._data.encoding import RAW, Encoding, fit_encoding, fit_scaling, is_borrowed
from nbfast._data.numbers import read_weights
from nbfast._data.points import as_points
from nbfast._kernels.tree.build import Points
from nbfast._kinship.kinship import Kinship
from nbfast._tables.guards import Guard, Precautions, take_precautions, warn_of_traps
from nbfast._tables.traps import Inspection
from nbfast._targets.classes.target import Classes
from nbfast._targets.reading import read_target, warn_if_no_classes
from nbfast._targets.target import Target


@dataclass(frozen=True, kw_only=True)
class Input(Options):
    """How a table is read.

    Parameters
    ----------
    X
        An array, a nested list, a DataFrame, a SciPy sparse matrix or an AnnData. Category, text and bool
        columns are categorical. A missing value is NaN or None.
    y
        For each row, a class label; or a number, where the function takes a `task`. With an AnnData, it may
        name a column of `obs`, and so may the other options that have a value for each row.
    categorical_features
        Further columns whose values are only equal or different, as names, positions or a mask.
    """

    categorical_features: ColumnList | None = None


class Geometry(NamedTuple):
    """What a method needs of the encoded columns."""

    metric: str  # in which no distance may overflow
    scale: str | None


@dataclass(frozen=True)
class Reading:
    """How a table was read, so that any of its rows are read the same way, and nothing is refused."""

    encoding: Encoding
    target: Target
    weights: Floats | None  # the caller's, for each row
    precautions: Precautions
    listed: Subset  # as categorical

    @property
    def kinship(self) -> Kinship:
        return self.precautions.kinship

    @property
    def groups(self) -> Indices:
        return self.kinship.group_codes(len(self.target.strata))

    @property
    def circles(self) -> Indices:
        return self.kinship.circles(len(self.target.strata))

    @property
    def classes(self) -> Classes:
        """The target, for the code that takes no other kind."""
        return cast(Classes, self.target)

    def read(self, part: TableLike, rows: Indices, geometry: Geometry) -> "Table":
        """`part` holds these rows of the whole."""
        columns, whole = Columns(part), self.precautions
        encoding, values = fit_encoding(columns, geometry.scale, self.encoding.categories, like=self.encoding)
        weights = None if self.weights is None else self.weights[rows]
        precautions = whole._replace(kinship=whole.kinship.take(rows))
        reading = Reading(encoding, self.target.take(rows), weights, precautions, self.listed)
        return reading.finish(columns, values, geometry.metric)

    def finish(self, columns: Columns, values: Floats, metric: str) -> "Table":
        encoding, left_out = self.encoding, list(self.precautions.left_out)
        encoding.high[left_out] = encoding.low[left_out]  # as constants, they are in no distance
        fit_scaling(encoding, values, columns)
        bounds = None if encoding.scale == RAW and not is_borrowed(values) else encoding.scaled_bounds()
        (points,) = as_points([values], encoding.categorical, metric, columns, bounds)
        usable = tuple(np.flatnonzero(encoding.usable).tolist())
        return Table(**vars(self), points=points, names=columns.names, usable=usable)


@dataclass(frozen=True)
class Table(Reading):
    points: Points
    names: tuple[str, ...]
    usable: Subset  # the columns that are neither constant nor left out

    @property
    def n_rows(self) -> int:
        return self.points.n_rows

    def require_usable(self) -> None:
        if not self.usable:
            kinds = "constant" + " or an id" * bool(self.precautions.left_out)
            why = Message("every column of ", TableName("X"), f" is {kinds}, so there is none to select")
            raise ValueError(Message("no column is usable: ", why))


def read_table(
    X: TableLike, y: LabelsLike, given: Input, geometry: Geometry, guard: Guard | None = None
) -> Table:
    """With no guard, every column stays, and a trap gets a warning."""
    columns, y = Columns(X), from_obs(X, "y", y)
    per_row = (
        {"groups": guard.groups, "sample_weight": guard.sample_weight, "order": guard.order} if guard else {}
    )
    refuse_misaligned(X=X, y=y, **per_row)
    target, notes = read_target(y, guard.task if guard else "classification")
    if len(target.strata) != columns.n_rows:
        raise ValueError(f"X has {columns.n_rows} rows, but y has {len(target.strata)} labels")
    finder, precautions, weights = ColumnFinder(columns.names), Precautions({}), None
    listed = finder.find("categorical_features", given.categorical_features)
    encoding, values = fit_encoding(columns, geometry.scale, set(listed))
    inspection = Inspection(columns.names, encoding, values, target, set(listed))
    if not (guard and guard.is_sure) and encoding.usable.any():
        warn_if_no_classes(y, target)
    if guard:
        weights = read_weights(guard.sample_weight, columns.n_rows, "X")
        precautions = take_precautions(columns, inspection, guard, weights)
        precautions = precautions._replace(notes=(*notes, *precautions.notes))
    elif encoding.usable.any():
        warn_of_traps(columns, inspection)
    return Reading(encoding, target, weights, precautions, listed).finish(columns, values, geometry.metric)
