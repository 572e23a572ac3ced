"""A file read for a model: the columns that it selected, with the types that it knows."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbfast._data.cells import Cell
from nbfast._data.matching import find_names
from nbfast._data.numerals import parse_number

from .columns import MISSING_CATEGORY, Column, convert, is_numeric, with_missing_as_category
from .dataset import Dataset, skip_unlabelled
from .layout import totals_error
from .markers import listing_markers, refuse_far_off
from .options import ReadOptions
from .raw_table import RawTable, Source, abridge, adding
from .samples import read_with_samples
from .times import with_zone
from .value_labels import settle_for_model, spell
from .writing import NamedColumns

_KINDS = {"f": "numbers", "M": "dates", "m": "times", "O": "text"}
_FEWEST_TERMS = 20
_UNNAMED = re.compile(r"column_(\d+)")


@dataclass(frozen=True, eq=False)
class NewFile(Source):
    kept: NamedColumns
    labels: Column | None
    groups: NDArray[Any] | None  # A code a row, if there are labels.


@dataclass(frozen=True)
class FittedTable:
    """What a model knows of the table that it was fitted on."""

    names: Sequence[str]
    features: Sequence[int]
    categories: Mapping[int, Sequence[Cell]]  # By position among the features.
    spelled: Collection[int]  # Likewise: those whose text the library reads.
    target: str | None
    classes: Sequence[Cell] | None  # None for a quantity.
    missing: Sequence[str] = ()  # These are known only if the command read it.
    # Of a file in the same layout: with its target, and without one that was last.
    widths: Sequence[int] = ()
    times: Mapping[str, str] = field(default_factory=dict)  # What the columns of times hold, by name.
    decimal: str | None = None
    encoding: str | None = None
    not_missing: Sequence[str] = ()
    groups: str | None = None  # The name of their column.


def describe_file(dataset: Dataset, flags: Mapping[str, Any]) -> dict[str, Any]:
    width = len(dataset.table.names)
    times = {name: _KINDS[dataset.X[name].dtype.kind] for name in dataset.times}
    return {
        "missing": list(flags.get("missing", ())),
        "widths": [width, width - (dataset.target_index + 1 == width)],
        "times": times,
        "decimal": flags.get("decimal", "," if dataset.table.decimal == "," else None),
        "encoding": flags.get("encoding"),
        "not_missing": list(flags.get("not_missing", ())),
        "groups": dataset.table.names[dataset.table.find(flags["groups"], "--groups")]
        if "groups" in flags
        else None,
    }


def read_new_rows(path: str, options: ReadOptions, fitted: FittedTable, keep: Sequence[str]) -> NewFile:
    needed = [" ".join(fitted.names[j].split()) for j in fitted.features]  # As a header is read.
    known_names = needed or [*fitted.names, *filter(None, [fitted.target])]
    options = replace(options, known_names=known_names, missing=(*fitted.missing, *options.missing))
    options = replace(options, not_missing=(*fitted.not_missing, *options.not_missing))
    options = replace(options, usual_decimal=fitted.decimal, usual_encoding=fitted.encoding)
    options = replace(options, known_categories=frozenset(chain(*fitted.categories.values())))
    table = read_with_samples(Path(path), options)
    with adding(table.hint):
        return _as_new_file(table, options, fitted, needed, keep)


def _as_new_file(
    table: RawTable, options: ReadOptions, fitted: FittedTable, needed: list[str], keep: Sequence[str]
) -> NewFile:
    table.names = [" ".join(name.split()) for name in table.names]
    indices, columns = _find(table, fitted, needed), list[Any]()
    target = _find_target(table, fitted) if options.target is None else table.find(options.target, "--target")
    if options.skip_unlabelled and target is not None:
        skip_unlabelled(table, convert(table, target, True))
    kept = [(table.names[i], _as_written(table, i)) for i in table.find_all(keep, "--keep")]
    kept[:0] = table.id_column(beside=[name for name, _ in kept])
    numeric = [index for position, index in enumerate(indices) if position not in fitted.categories]
    for position, index in enumerate(indices):
        known = fitted.categories.get(position)
        # Where the file stores text, the model reads it as it did in fit.
        stays_text = position in fitted.spelled and index in table.categorical
        with listing_markers(table, numeric):
            column = _as_in_model(table, index, known, stays_text)
        if known is not None:
            if MISSING_CATEGORY in known:
                column = with_missing_as_category(column)
            column = _with_decimal_points(pd.Categorical(column), set(known), table.decimal)
        elif position not in fitted.spelled:
            _check_kind(table, index, column, fitted, fitted.names[fitted.features[position]])
        columns.append(with_zone(column, table.columns[index]))
    if not options.skip_unlabelled and (
        skipped := [number + 1 for number, after in pairwise(table.row_numbers) if after > number + 1]
    ):
        table.warnings.append(
            f"no row starts on {table.row_word} {abridge(skipped)}, so the output has none for it; "
            "--keep an id to match the rows"
        )
    labels: Any = None if target is None else _as_in_model(table, target, fitted.classes)
    if target is not None and fitted.classes is None and is_numeric(labels):
        refuse_far_off(table, {target: np.asarray(labels)}, target, options)
    X = pd.DataFrame(dict(enumerate(columns)), range(len(table.row_numbers)))
    if table.last_number and options.skip_footer != 0 and _ends_in_sums(X.select_dtypes("float").to_numpy()):
        raise totals_error(table.row_word, table.row_numbers[-1], table.last_number)
    return NewFile(
        X, table, indices, target, kept, labels, None if target is None else _groups(table, options, fitted)
    )


def _groups(table: RawTable, options: ReadOptions, fitted: FittedTable) -> NDArray[Any] | None:
    """A row that lacks a group is one by itself."""
    is_named = fitted.groups in table.names and not _UNNAMED.fullmatch(str(fitted.groups))
    if options.groups is None and not is_named:
        return None
    index = (
        table.names.index(str(fitted.groups))
        if options.groups is None
        else table.find(options.groups, "--groups")
    )
    codes = pd.Categorical(convert(table, index, True)).codes
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def _as_in_model(table: RawTable, index: int, known: Sequence[Cell] | None, is_text: bool = False) -> Column:
    settle_for_model(table, index, known)
    return convert(table, index, is_text or known is not None, type_is_settled=True, known=known or ())


def _as_written(table: RawTable, index: int) -> NDArray[Any]:
    labels = table.value_labels.get(index)
    return spell(table.columns[index], labels) if labels else table.cells(index)


def _ends_in_sums(numbers: NDArray[Any]) -> bool:
    """In a file for `select`, such a row is refused for having no label."""
    are_terms = numbers.size > 0 and (abs(numbers[:-1]) > 0).sum(axis=0).max() >= _FEWEST_TERMS
    return bool(
        are_terms and np.allclose(np.nansum(numbers[:-1], axis=0), numbers[-1], atol=0) and numbers[-1].any()
    )


def _find_target(table: RawTable, fitted: FittedTable) -> int | None:
    """A nameless file has one only if it is wider than the candidates."""
    if in_sheet := [index for index in table.sheet if table.names[index] == fitted.target]:
        return in_sheet[-1]
    if len(table.outputs) == 1:
        return table.outputs[0]
    is_as_wide = [len(table.names)] == fitted.widths[:1]
    if fitted.target is None or (_UNNAMED.fullmatch(fitted.target) and not is_as_wide):
        return None
    (found,) = find_names([fitted.target], [*fitted.names, fitted.target], table.names)
    return found[0] if len(found) == 1 else None


def _check_kind(table: RawTable, index: int, column: Column, fitted: FittedTable, name: str) -> None:
    found, wanted = _KINDS[column.dtype.kind], fitted.times.get(name, "numbers")
    # The library checks the rest. An earlier release's model knows its times only here.
    is_for_library = not fitted.widths or (found, wanted) == ("text", "dates")
    if found != wanted and not is_for_library and pd.notna(column).any():
        row = int(np.argmax(pd.notna(column)))
        raise ValueError(
            f"{table.place(row, index)}: {table.cells(index).tolist()[row]!r} opens a column of {found}, "
            f"but the model has {wanted} there" + "; write them as in 2024-01-31" * (wanted == "dates")
        )


def _find(table: RawTable, fitted: FittedTable, needed: list[str]) -> list[int]:
    names = table.names[: len(table.names) - len(table.sheet)]
    candidates = [i for i in range(len(names)) if i not in (*table.outputs, table.row_weights, table.ids)]
    if needed and all(_UNNAMED.fullmatch(table.names[i]) for i in candidates):
        return _find_by_place(table, fitted, needed, candidates)
    found = find_names(needed, [" ".join(name.split()) for name in fitted.names], names)
    if absent := [repr(name) for name, places in zip(needed, found, strict=True) if not places]:
        turn = "; if the samples lie in the columns, give --transpose" * (
            needed[0] in table.cells(0).tolist()
        )
        raise ValueError(f"the file lacks the column(s) {abridge(absent)}, which the model needs{turn}")
    for name, places in zip(needed, found, strict=True):
        repeats = (other for i, other in enumerate(table.names) if other == f"{name}_{i + 1}")
        if max(len(places), needed.count(name)) > 1 or any(other not in fitted.names for other in repeats):
            raise ValueError(f"more than one column is named {name!r}, which the model needs")
    return [places[0] for places in found]


def _find_by_place(
    table: RawTable, fitted: FittedTable, needed: list[str], candidates: list[int]
) -> list[int]:
    if len(candidates) == len(fitted.names):
        indices = [candidates[j] for j in fitted.features]
    elif len(table.names) in fitted.widths and set(needed) <= {table.names[i] for i in candidates}:
        indices = [table.names.index(name) for name in needed]  # That file had no names either.
    else:
        raise ValueError(
            f"the file has {len(table.names)} columns and no names; the model needs {abridge(needed)}. "
            f"Give it a header, or exactly the {len(fitted.names)} candidates of fit, in order"
        )
    taken = abridge([f"{index + 1} for {name}" for index, name in zip(indices, needed, strict=True)])
    table.warnings.append(f"the file has no names, so its columns are taken by their places: {taken}")
    return indices


def _with_decimal_points(column: pd.Categorical, known: set[Cell], decimal: str | None) -> Any:
    """The model matches its categories by meaning, but knows nothing of this file's way with numbers."""
    values = list[Any]()
    for text in column.categories:
        number = None if text in known or "," not in text else parse_number(text, decimal)
        values.append(text if number is None else number)
    return np.array([*values, None], object)[column.codes]
