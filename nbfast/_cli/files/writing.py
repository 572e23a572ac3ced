"""Outputs, written whole or not at all."""

import csv
import errno
import os
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TextIO

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from nbfast._base.files import FilePath, writing_whole
from nbfast._data.numerals import format_number

from .dataset import Dataset

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_OPENERS = tuple("=+-@\t\r\n")
_HARMLESS = re.compile(r"[-+]|-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NEEDS_ESCAPE = re.compile(
    r"_(?=x[0-9A-Fa-f]{4}_)|[\r\ufffe\uffff]"
)  # XML would lose or refuse the last three.
# With lxml installed, openpyxl writes through it, and a full disk is no OSError.
_XML_FAILURE = getattr(sys.modules.get("lxml.etree"), "SerialisationError", ())

NamedColumns = Sequence[tuple[Any, Any]]
_Row = Sequence[str | float | None]


def check_output(
    path: FilePath,
    source: FilePath,
    *,
    suffixes: Collection[str] | None = TABLE_SUFFIXES,
    flag: str = "--output",
    force: bool = False,
) -> None:
    """Refuse an output that could not or must not be written, before the work that it would hold."""
    output = Path(path)
    folder = Path(os.path.realpath(output)).parent
    if output.exists() and Path(source).exists() and output.samefile(source):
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
    columns = [
        (
            name,
            column.astype(object).mask(column.notna(), dataset.spelled[name])
            if name in dataset.spelled
            else column,
        )
        for name, column in dataset.X.iloc[:, list(features)].items()
    ]
    write_columns(path, [*columns, (dataset.target, dataset.y)])


def write_columns(path: FilePath, columns: NamedColumns) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise ValueError(f"--output must end in one of {', '.join(TABLE_SUFFIXES)}")
    with writing_whole(path) as draft:
        if suffix == ".xlsx":
            try:
                _write_xlsx(draft, _rows(columns))
            except _XML_FAILURE as error:
                raise OSError(errno.EIO, f"writing failed ({error})") from error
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
    return f"'{value}" if is_formula else _as_text(value)


def _as_text(value: str | float | None) -> str:
    if value is None:
        return ""
    return format_number(value) if isinstance(value, float) else str(value)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _write_xlsx(path: Path, rows: list[_Row]) -> None:
    if len(rows) > _SHEET_ROWS or len(rows[0]) > _SHEET_COLUMNS:
        raise ValueError("the table is too large for a sheet; give --output a .csv file")
    for text in {value for row in rows for value in row if isinstance(value, str)}:
        if len(text) > _CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(f"a sheet cannot hold the text {text[:40]!r}; give --output a .csv file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("selected")
    for row in rows:
        # Left to itself, openpyxl takes "=..." for a formula and rounds numbers to 16 digits.
        cells = [WriteOnlyCell(sheet, _escaped(_as_text(value))) for value in row]
        for cell, value in zip(cells, row, strict=True):
            cell.data_type = "s" if isinstance(value, str) else "n"
        sheet.append([cell if cell.value else None for cell in cells])
    book.save(path)
