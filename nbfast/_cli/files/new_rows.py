"""A file read for a model: the columns that it selected, with the types that it knows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbfast._data.columns import Cell

from .columns import convert
from .dataset import read_raw_table
from .numerals import parse_number
from .options import ReadOptions
from .raw_table import RawTable, abridge
from .writing import NamedColumns

_UNNAMED = re.compile(r"column_(\d+)")


@dataclass(frozen=True, eq=False)
class UnlabelledRows:
    X: pd.DataFrame
    kept: NamedColumns
    table: RawTable
    indices: list[int]  # Where each column of X is in the file.

    def title(self, position: int) -> str:
        return self.table.title(self.indices[position])

    def place(self, row: int) -> str:
        return f"{self.table.row_word} {self.table.row_numbers[row]}"


def read_new_rows(
    path: str,
    options: ReadOptions,
    fitted: Sequence[str],
    features: Sequence[int],
    categories: Mapping[int, Sequence[Cell]],
    keep: Sequence[str],
) -> UnlabelledRows:
    """`fitted` names all of the model's columns, and `categories` goes by position among its `features`."""
    table = read_raw_table(Path(path), replace(options, known_names=[fitted[j] for j in features]))
    indices, columns = _find(table, fitted, features), dict[str, Any]()
    for position, (j, index) in enumerate(zip(features, indices, strict=True)):
        column = convert(table, index, position in categories, options.missing)
        if position in categories:
            columns[fitted[j]] = _as_known(table, index, pd.Categorical(column), categories[position])
        elif isinstance(column, np.ndarray):
            columns[fitted[j]] = column
        else:
            row = int(np.argmax(pd.notna(column)))
            raise ValueError(
                f"{table.place(row, index)}: {column[row]!r} is text, but the model has numbers there"
            )
    listed = [name for given in keep for name in ([given] if given in table.names else given.split(","))]
    kept = [table.find(name, "--keep") for name in listed]
    return UnlabelledRows(
        pd.DataFrame(columns), [(table.names[i], table.columns[i]) for i in kept], table, indices
    )


def _find(table: RawTable, fitted: Sequence[str], features: Sequence[int]) -> list[int]:
    """By name. Without names, only where it is clear that no column has moved."""
    width = len(table.names)
    if all(_UNNAMED.fullmatch(name) for i, name in enumerate(table.names) if i not in table.outputs):
        if width - len(table.outputs) == len(fitted) and not _numbered_within(fitted, width):
            return [[i for i in range(width) if i not in table.outputs][j] for j in features]
        if not _numbered_within(fitted, width):
            needed = abridge([fitted[j] for j in features])
            raise ValueError(
                f"the file has {width} columns and no names; the model needs {needed}. "
                f"Give it a header, or exactly the {len(fitted)} attributes of fit, in order"
            )
    if absent := [repr(fitted[j]) for j in features if fitted[j] not in table.names]:
        raise ValueError(f"the file lacks the column(s) {abridge(absent)}, which the model needs")
    for name in (fitted[j] for j in features):
        if any(f"{name}_{i + 1}" == other and other not in fitted for i, other in enumerate(table.names)):
            raise ValueError(f"the file has more than one column named {name!r}, which the model needs")
    return [table.names.index(fitted[j]) for j in features]


def _numbered_within(fitted: Sequence[str], width: int) -> bool:
    """Whether the model, too, is from a file without names, and this one reaches its last attribute."""
    numbers = [_UNNAMED.fullmatch(name) for name in fitted]
    return all(number and int(number[1]) <= width for number in numbers)


def _as_known(table: RawTable, index: int, column: pd.Categorical, known: Sequence[Cell]) -> Any:
    """Each cell as the model's category, however this format spells a number or a truth value."""

    def meaning(cell: Cell, decimal: str | None) -> Cell:
        if not isinstance(cell, str):
            return cell
        number = parse_number(cell, decimal)
        return {"true": True, "false": False}.get(cell.lower(), cell) if number is None else number

    exact, by_meaning = set(known), dict[Cell, list[Cell]]()
    for category in known:
        by_meaning.setdefault(meaning(category, "."), []).append(category)
    values: list[Cell] = []
    for text in column.categories:
        alike = by_meaning.get(meaning(text, table.decimal), [])
        values.append(alike[0] if len(alike) == 1 and text not in exact else text)
    if unseen := [repr(value) for value in values if value not in exact]:
        table.warnings.append(f"{table.title(index)} has values that fit never saw: {abridge(unseen, 5)}")
    return np.array([*values, None], object)[column.codes]
