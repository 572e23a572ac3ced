"""Outputs, written whole or not at all."""

import csv
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from nbfast._base.files import FilePath, writing_whole
from nbfast._data.sparse import NamedSparse

from .dataset import Dataset
from .matrix_market import lists_beside
from .raw_table import adding, as_text
from .source import check_cells

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_CELL_BYTES = 48
_OPENERS = tuple("=+-@\t\r\n")
_HARMLESS = re.compile(r"[-+]|-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

NamedColumns = Sequence[tuple[Any, Any]]
_Row = Sequence[str | float | None]


def check_output(
    path: FilePath,
    *sources: FilePath | None,
    suffixes: Collection[str] | None = TABLE_SUFFIXES,
    flag: str = "--output",
    force: bool = False,
) -> None:
    """Refuse an output that could not or must not be written, before the work that it would hold."""
    output = Path(path)
    folder = Path(os.path.realpath(output)).parent
    inputs = [one for source in filter(None, sources) for one in (Path(source), *lists_beside(Path(source)))]
    if output.exists() and any(one.exists() and output.samefile(one) for one in inputs):
        problem = "is the input file"
    elif suffixes and output.suffix.lower() not in suffixes:
        problem = f"must end in one of {', '.join(suffixes)}"
    elif not folder.is_dir():
        problem = "is in a folder that does not exist"
    elif output.exists() and not output.is_file():
        problem = "is not a regular file"
    elif not os.access(folder, os.W_OK) or (output.exists() and not os.access(output, os.W_OK)):
        problem = "is not writable"
    elif output.exists() and not force:
        problem = "exists; give --force to replace it"
    else:
        return
    raise ValueError(f"{flag} {str(output)!r} {problem}")


def write_table(path: FilePath, dataset: Dataset, features: Sequence[int]) -> None:
    """Write the columns of `dataset.X` at the positions `features`, in that order, and then the target."""
    if isinstance(X := dataset.X, NamedSparse):
        with adding("; --output writes the zeros too"):
            check_cells(cells := len(X) * len(features), memory=cells * _CELL_BYTES)
        columns: dict[Any, Any] = dict(
            zip((X.columns[j] for j in features), X.matrix[:, list(features)].T.toarray(), strict=True)
        )
    else:
        columns = dict(X.iloc[:, list(features)].items())
    for name in columns.keys() & dataset.spelled:
        columns[name] = columns[name].astype(object).mask(columns[name].notna(), dataset.spelled[name])
    write_columns(
        path,
        [*dataset.table.id_column([*columns, dataset.target]), *columns.items(), (dataset.target, dataset.y)],
    )


def write_columns(path: FilePath, columns: NamedColumns) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise ValueError(f"--output must end in one of {', '.join(TABLE_SUFFIXES)}")
    with writing_whole(path) as draft:
        if suffix == ".xlsx":
            from .excel import write_xlsx

            write_xlsx(draft, _rows(columns))
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, columns, delimiter="\t" if suffix == ".tsv" else ",")


def write_csv(file: TextIO, columns: NamedColumns, **dialect: Any) -> None:
    csv.writer(file, **dialect).writerows(map(_as_csv, row) for row in _rows(columns))


def _rows(columns: NamedColumns) -> list[_Row]:
    cells = [
        [name, *(None if pd.isna(value) else value for value in column.tolist())] for name, column in columns
    ]
    return list(zip(*cells, strict=True))


def _as_csv(value: str | float | None) -> str:
    # Quoting does not stop a spreadsheet from running a formula; an apostrophe does.
    is_formula = isinstance(value, str) and value.startswith(_OPENERS) and not _HARMLESS.fullmatch(value)
    return f"'{value}" if is_formula else as_text(value)
