"""Reads scores and weights."""

from decimal import Decimal
from numbers import Real

import numpy as np

from nbfast._base.arrays import Bools, Floats, Labels, NumbersLike
from nbfast._data.cells import NUMERIC_KINDS, is_missing
from nbfast._data.columns import as_array
from nbfast._data.frames import CATEGORY, Frame, as_plain, is_frame, levels_of
from nbfast._data.matching import UNSEEN, match_exactly
from nbfast._data.sparse import is_sparse

MAX_TOTAL_WEIGHT = 1e300  # leaves room for sums over the classes


def check_length(name: str, length: int, n_rows: int, against: str = "y_true") -> None:
    if length != n_rows:
        raise ValueError(f"{against} has {n_rows:,} rows, but {name} has {length:,}")


def refuse_cells(bad: Bools, name: str, what: str) -> None:
    if bad.any():
        row, *column = np.unravel_index(bad.argmax(), bad.shape)
        raise ValueError(f"{name} has {what} in row {row}" + (f", column {column[0]}" if column else ""))


def read_numbers(values: NumbersLike, name: str, n_rows: int, against: str = "y_true") -> Floats:
    """A vector, or a matrix of two columns or more, without NaN. It may be the caller's own array."""
    if is_sparse(values):
        raise TypeError(f"{name} must be a dense array, not a sparse matrix")
    array = as_array(values, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have a row for each label, not the shape {array.shape}")
    check_length(name, len(array), n_rows, against)
    if array.shape == (n_rows, 1):
        array = array[:, 0]
    if array.dtype.kind in "OUST":
        array = _convert_cells(array, name)
    elif array.dtype.kind not in NUMERIC_KINDS + "b":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    numbers = array.astype(np.float64, copy=False)
    refuse_cells(np.isnan(numbers), name, "a missing value (None or NaN)")
    return numbers


def read_ranks(scores: NumbersLike, name: str, n_rows: int) -> Floats:
    """Scores of which only the order counts. Ordered categories go by their places, from 0."""
    if is_frame(scores):
        frame = Frame(scores)
        if CATEGORY in frame.kinds:
            columns = (frame.series(j).to_native() for j in range(len(frame.kinds)))
            scores = np.column_stack([read_ranks(column, name, n_rows) for column in columns])
    elif levels := levels_of(scores):
        places = np.array(match_exactly(levels, as_plain(list(as_array(scores, name)))))
        scores = np.where(places == UNSEEN, np.nan, places)
    return read_numbers(scores, name, n_rows)


def _convert_cells(cells: Labels, name: str) -> Floats:
    numbers = np.full(cells.shape, np.nan)
    for place, cell in np.ndenumerate(cells.astype(object, copy=False)):
        if isinstance(cell, Real | Decimal | np.bool_):
            numbers[place] = float(cell)
        elif not is_missing(cell):
            raise TypeError(f"{name} must hold numbers, but row {place[0]} has {cell!r}")
    return numbers


def read_weights(sample_weight: NumbersLike | None, n_rows: int, against: str = "y_true") -> Floats | None:
    if sample_weight is None:
        return None
    weights = read_numbers(sample_weight, "sample_weight", n_rows, against)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one number a row, not the shape {weights.shape}")
    refuse_cells(weights < 0, "sample_weight", "a negative weight")
    with np.errstate(over="ignore"):
        total = weights.sum()
    if total == 0:
        raise ValueError("sample_weight is zero in every row")
    if total > MAX_TOTAL_WEIGHT:
        refuse_cells(np.isinf(weights), "sample_weight", "an infinite weight")
        raise ValueError(f"sample_weight adds up to more than {MAX_TOTAL_WEIGHT}; scale it down")
    return weights
