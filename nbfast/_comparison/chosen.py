"""Which attributes someone else's method chose."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.pipeline import Pipeline

from nbfast._base.arrays import Bools, Indices
from nbfast._base.checks import ColumnFinder
from nbfast._data.containers import take
from nbfast._data.frames import labels_of
from nbfast._data.sparse import is_sparse

CONSTANT, MIXED = -1, -2  # in place of the one attribute behind a column


def of_function(result: Any, names: Sequence[str], labels: Sequence[Hashable] | None) -> Sequence[int]:
    """Numbers are positions, or the `labels` of X's columns; where both fit, they must agree."""
    if result is None:
        raise TypeError("it returned None, and no columns")
    finder = ColumnFinder(names)
    if isinstance(result, Iterator | np.ndarray):
        result = result.tolist() if isinstance(result, np.ndarray) else list(result)
    items = list(result) if isinstance(result, Iterable) else [result]
    are_numbers = all(isinstance(item, Real) and not isinstance(item, bool) for item in items)
    places = {label: j for j, label in enumerate(labels or ())}
    if isinstance(result, Mapping) or not are_numbers or not places.keys() >= set(items):
        return finder.find("its result", result)
    by_label = finder.find("its result", [names[places[item]] for item in items])
    are_positions = all(isinstance(item, Integral) and int(item) in range(len(names)) for item in items)
    if are_positions and set(by_label) != set(items):
        doubt = next(item for item in items if places[item] != item)
        raise ValueError(
            f"its result {doubt} could be the column named {doubt}, or the one at that position; "
            f"return names as text, such as '{doubt}', or a mask"
        )
    return by_label


def of_selector(fitted: Any, X: Any, owners: Indices) -> Sequence[int]:
    """It was fitted on X, and `owners` has the attribute behind each column of that."""
    steps = list(_steps(fitted))
    for step in steps:
        owners = _pass_through(step, X, owners)
        X = X if step is steps[-1] else step.transform(X)
    if MIXED in owners:
        raise ValueError(
            "it keeps columns that are made of several of X, so it selects none; if a "
            'FunctionTransformer keeps the columns in place, give it feature_names_out="one-to-one"'
        )
    return list(dict.fromkeys(owners[owners != CONSTANT].tolist()))


def _steps(fitted: Any) -> Iterator[Any]:
    if isinstance(fitted, Pipeline):
        for _, step in fitted.steps:
            yield from _steps(step)
    elif fitted not in (None, "passthrough"):
        yield fitted


def _pass_through(step: Any, X: Any, owners: Indices) -> Indices:
    """The attribute behind each column that comes out of the step."""
    if hasattr(step, "get_support"):
        return np.asarray(owners[step.get_support()])
    given = getattr(step, "feature_names_in_", [f"x{j}" for j in range(len(owners))])
    by_name = dict(zip(given, owners, strict=True))
    with suppress(AttributeError, KeyError):  # it has no names, or new ones
        return np.array([by_name[name] for name in step.get_feature_names_out()], np.intp)
    if not hasattr(step, "transform"):
        raise TypeError(f"{type(step).__name__} is no selector: it has neither get_support nor transform")
    return _trace(step, X.toarray() if is_sparse(X) else X, owners)


def _trace(step: Any, X: Any, owners: Indices) -> Indices:
    """Move the rows of half the attributes, and see which outputs change. Each round gives one bit."""
    attributes, codes = np.unique(owners, return_inverse=True)
    before = _cells(step.transform(X))
    found, is_mixed, is_moved = (np.zeros(before.shape[1], kind) for kind in (np.intp, bool, bool))
    for bit in range(len(attributes).bit_length()):
        has_bit = (codes >> bit) % 2 == 1
        with_bit, without_bit = (
            _differs(before, _cells(step.transform(_rolled(X, half)))) for half in (has_bit, ~has_bit)
        )
        found += with_bit * 2**bit
        is_mixed |= with_bit & without_bit
        is_moved |= with_bit | without_bit
    return np.select([is_mixed, is_moved], [MIXED, attributes.take(found, mode="clip")], CONSTANT)


def _rolled(X: Any, columns: Bools) -> Any:
    """With these columns one row further down, which changes any that is not constant."""
    rolled = take(X, np.roll(np.arange(X.shape[0]), 1))
    if labels_of(X) is None:
        return np.where(columns, rolled, X)
    frame, moved = nw.from_native(X, eager_only=True), nw.from_native(rolled, eager_only=True)
    return frame.with_columns(moved[:, j] for j in np.flatnonzero(columns).tolist()).to_native()


def _cells(X: Any) -> Any:
    return X.toarray() if is_sparse(X) else np.asarray(X)


def _differs(before: Any, after: Any) -> Bools:
    import pandas as pd

    before, after = (np.where(pd.isna(cells), np.inf, cells) for cells in (before, after))
    return np.asarray((before != after).any(axis=0))
