"""A file read as candidates and labels."""

import math
import os
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbfast._base.messages import each_of
from nbfast._data.sparse import NamedSparse

from .columns import (
    Column,
    convert,
    find_lookalikes,
    is_numeric,
    is_padded,
    is_time,
    with_missing_as_category,
    without_marked,
)
from .layout import NO_HEADER
from .markers import listing_markers, refuse_far_off
from .options import ReadOptions
from .raw_table import RawTable, Source, abridge, adding
from .roles import Roles, find_roles
from .samples import read_with_samples
from .source import check_cells
from .target import default_target, to_labels
from .times import with_zone
from .value_labels import settle_for_fit

_CELL_BYTES = 24


@dataclass(frozen=True, eq=False)
class Dataset(Source):
    target_index: int
    spelled: dict[Hashable, NDArray[Any]]  # The text of times and of numbers such as 007, to write back.
    listed: list[int]  # The columns of X that --categorical names.
    y: NDArray[Any]  # int64 or str objects; float64 for a quantity.
    has_declared_classes: bool  # However many they are.
    groups: NDArray[Any] | None  # A code a row.
    weights: NDArray[Any] | None
    order: Column | None  # These two are the values, where they are no columns of X.
    covariates: pd.DataFrame | None

    def find_candidates(self, lists: Iterable[str], flag: str) -> list[int]:
        """Return the positions in X of some of the file's columns."""
        for index in set(found := self.table.find_all(lists, flag)).difference(self.indices):
            left_out = "left out (as --drop, --groups and --weights do)"
            left_out = "a column of the samples" if index in self.table.sheet else left_out
            state = "the target" if index == self.target_index else left_out
            raise ValueError(f"{flag}: {self.table.title(index)} is {state}, so it is no candidate")
        return list(map(self.indices.index, found))

    def find_candidate(self, column: str, flag: str) -> int:
        if len(found := self.find_candidates([column], flag)) != 1:
            raise ValueError(
                f"{flag} takes one column, not {column!r}; if the file is in order, give {flag} alone"
            )
        return found[0]

    @property
    def target(self) -> str:
        return self.table.names[self.target_index]

    @property
    def is_quantity(self) -> bool:
        return self.y.dtype.kind == "f"

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.X, NamedSparse)

    @property
    def labels(self) -> Any:
        """y for the library."""
        kind: Any = "category" if self.has_declared_classes else self.y.dtype
        return pd.Series(self.y, name=self.target, dtype=kind)

    @property
    def classes(self) -> dict[int | str, int]:
        """The number of rows per label, in sorted order. A quantity has none."""
        labels, counts = np.unique(self.y[:0] if self.is_quantity else self.y, return_counts=True)
        return dict(zip(labels.tolist(), counts.tolist(), strict=True))

    @property
    def times(self) -> list[Hashable]:
        return [name for name in self.spelled if self.X[name].dtype.kind in "mM"]

    def describe(self) -> str:
        return "\n".join(f"{name + ':':<15}{fact}" for name, fact in self.facts().items())

    def facts(self) -> dict[str, str]:
        """How the file was read. The warnings are not among them."""
        is_sparse = self.is_sparse
        categorical = [] if is_sparse else list(self.X.select_dtypes("category").columns)
        cells = self.X.matrix.data if is_sparse else self.X
        classes = [f"{label}: {count}" for label, count in self.classes.items()]
        facts: dict[str, object] = {
            "format": ", ".join(self.table.form),
            "encoding": self.table.encoding,
            "rows": len(self.X),
            "candidates": f"{self.X.shape[1]} ({self.X.shape[1] - len(categorical)} numeric)",
            "target": f"{self.target} (column {self.target_index + 1})",
            "classes": f"{len(classes)} ({abridge(classes)})" if classes else None,
            "quantity": None if classes else f"from {self.y.min():g} to {self.y.max():g}",
            "groups": None if self.groups is None else self.groups.max() + 1,
            "times": abridge(self.times) or None,
            "categorical": abridge(categorical) or "none",
            "filled cells": f"{len(cells)} ({len(cells) / math.prod(self.X.shape):.1%})"
            if is_sparse
            else None,
            "missing cells": np.count_nonzero(pd.isna(cells)),
        }
        return {name: str(fact) for name, fact in facts.items() if fact is not None}


def read_dataset(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Dataset:
    """Read a labelled table. Raises OSError if the file cannot be opened, else a one-line ValueError."""
    options = options or ReadOptions()
    table = read_with_samples(Path(path), options)
    with adding(table.hint):
        return _as_dataset(table, options)


def _as_dataset(table: RawTable, options: ReadOptions) -> Dataset:
    settle_for_fit(table)
    roles = find_roles(table, options)
    target, categorical = roles.target, table.categorical | roles.listed
    if options.skip_unlabelled:
        if target is None:
            target = default_target(
                table, _convert_all(table, roles.read, categorical, None)[0], options.task
            )
        skip_unlabelled(table, convert(table, target, target in categorical))
    groups = None if roles.groups is None else _group_codes(table, roles.groups)
    weights = None if roles.weights is None else _weights(table, roles.weights)

    in_matrix = _kept_sparse(table, roles, options)
    separate = sorted(set(roles.read).difference(in_matrix))
    columns, empty = _convert_all(table, separate, categorical, target)
    if empty:
        table.warnings.append(f"left out for having no values: {abridge(list(map(table.title, empty)))}")
    if len(columns) + len(in_matrix) < 2:
        raise ValueError("a target and at least one candidate are needed; check --drop and --delimiter")
    sparse, filled = _sparse_candidates(table, in_matrix) if in_matrix else (None, {})
    if target is None:
        target = default_target(table, columns, options.task)
    covariates = {j: convert(table, j, j in categorical) for j in roles.covariates}
    numbers = {j: np.asarray(column) for j, column in (columns | covariates).items() if is_numeric(column)}
    is_quantity = target in numbers and (options.task == "regression" or (numbers[target] % 1 > 0).any())
    refuse_far_off(table, numbers | filled, target if is_quantity else -1, options)

    if options.task != "regression" and (is_time(columns[target]) or is_padded(table.cells(target))):
        columns[target] = convert(table, target, True)
    y = to_labels(table, target, columns[target], options.task)
    table.warnings.extend(_doubts(table, columns, target))
    if options.header is None and NO_HEADER in table.form and y.dtype != float and (y == y[0]).sum() == 1:
        # Names such as wavelengths or years pass for data.
        alone = f"{table.place(0)} is the only row of class {y[0]}"
        table.warnings.append(f"{alone}; if it holds names, give --header")
    del columns[target]
    for index, column in columns.items() if options.missing_as_category else ():
        if isinstance(column, pd.Categorical) or pd.Series(column).nunique() == 1:
            columns[index] = with_missing_as_category(convert(table, index, True))
    X, indices = (_as_frame(table, columns), list(columns)) if sparse is None else (sparse, in_matrix)
    spelled: dict[Hashable, Any] = {
        table.names[i]: table.columns[i].copy()
        for i, column in columns.items()
        if is_time(column) or (isinstance(column, np.ndarray) and is_padded(table.columns[i]))
    }
    dataset = Dataset(
        X,
        table,
        indices,
        target,
        spelled,
        listed=[position for position, index in enumerate(indices) if index in roles.listed],
        y=y,
        has_declared_classes=target in categorical,
        groups=groups,
        weights=weights,
        order=None if roles.order is None else convert(table, roles.order, False),
        covariates=_as_frame(table, covariates) if covariates else None,
    )
    # As text, they take many times the memory of X.
    table.columns = [cells.copy() if i == table.ids else np.empty(0) for i, cells in enumerate(table.columns)]
    table.sparse = None
    return dataset


def _convert_all(
    table: RawTable, indices: list[int], categorical: set[int], target: int | None
) -> tuple[dict[int, Column], list[int]]:
    """Return the columns, and the indices of those that are left out for having no values."""
    with listing_markers(table, (index for index in indices if index not in categorical)):
        columns = {index: convert(table, index, index in categorical) for index in indices}
    empty = [
        i for i, column in columns.items() if i not in (target, *table.outputs) and pd.isna(column).all()
    ]
    for index in empty:
        del columns[index]
    return columns, empty


def _as_frame(table: RawTable, columns: dict[int, Column]) -> pd.DataFrame:
    return pd.DataFrame(
        {table.names[i]: with_zone(column, table.columns[i]) for i, column in columns.items()}
    )


def skip_unlabelled(table: RawTable, labels: Column) -> None:
    are_absent = np.asarray(pd.isna(labels))
    if are_absent.any() and not are_absent.all():
        places = abridge([table.place(row) for row in np.flatnonzero(are_absent).tolist()], 5)
        table.warnings.append(f"{are_absent.sum():,} row(s) have no label, and are left out: {places}")
        table.keep_rows(np.flatnonzero(~are_absent).tolist())


def _kept_sparse(table: RawTable, roles: Roles, options: ReadOptions) -> list[int]:
    """The candidates of a sparse table, unless a flag makes its zeros categories or gaps."""
    candidates = [index for index in roles.read if index != roles.target and index < table.n_sparse]
    is_zero_missing = np.isnan(without_marked(np.zeros(1), table.missing, ".")).any()
    if is_zero_missing or options.missing_as_category or not roles.listed.isdisjoint(candidates):
        with adding("; with --categorical, --missing-as-category or --missing 0, zeros count too"):
            check_cells(cells := len(table.row_numbers) * len(candidates), memory=_CELL_BYTES * cells)
        return []
    return candidates


def _sparse_candidates(table: RawTable, indices: list[int]) -> tuple[NamedSparse, dict[int, NDArray[Any]]]:
    """And each one's filled cells, by its index."""
    matrix = table.sparse[:, indices]
    if table.missing:  # Otherwise float32 stays as it is.
        matrix.data = without_marked(matrix.data, table.missing, ".")
    for cell in np.flatnonzero(np.isinf(matrix.data))[:1]:
        convert(table, indices[matrix.indptr.searchsorted(cell, "right") - 1], False)  # which refuses it
    filled = dict(zip(indices, np.split(matrix.data, matrix.indptr[1:-1]), strict=True))
    return NamedSparse(matrix.tocsr(), tuple(table.names[index] for index in indices)), filled


def _weights(table: RawTable, index: int) -> NDArray[Any]:
    weights = convert(table, index, False)
    if not isinstance(weights, np.ndarray) or is_time(weights):
        raise ValueError(f"--weights: {table.title(index)} holds text or times, not numbers")
    if (bad := ~(weights >= 0)).any():
        raise ValueError(f"--weights: {table.place(int(bad.argmax()), index)} is missing or negative")
    return weights


def _group_codes(table: RawTable, index: int) -> NDArray[Any]:
    column = pd.Categorical(convert(table, index, True))
    # Numbers sort as numbers, so that the folds are those that the library makes of the same column.
    order = np.argsort(pd.to_numeric(column.categories.to_numpy(), errors="coerce"), kind="stable")
    codes = column.reorder_categories(column.categories[order]).codes.astype(np.int64)
    if (codes < 0).any():
        place = table.place(int(codes.argmin()), index)
        raise ValueError(f"{place} is missing, but --groups needs every row's group")
    return codes


def _doubts(table: RawTable, columns: dict[int, Column], target: int) -> Iterator[str]:
    if others := [index for index in table.outputs if index != target and index in columns]:
        found = f"{each_of(list(map(table.title, others)))} is declared as an output but used as a candidate"
        yield f"{found}; --drop {','.join(str(index + 1) for index in others)} leaves it out"
    texts = {index: column for index, column in columns.items() if isinstance(column, pd.Categorical)}
    if alike := [(i, pair) for i, column in texts.items() if (pair := find_lookalikes(column.categories))]:
        (index, pair), *more = alike
        found = f"{table.title(index)} has {pair[0]!r} and {pair[1]!r}, which look alike but are kept apart"
        yield found + f"; so has {each_of([table.title(index) for index, _ in more])}" * bool(more)
