"""Excel workbooks."""

import io
import zipfile
from contextlib import closing
from typing import Any

import openpyxl

from .layout import Row, arrange, trim
from .numerals import format_number
from .options import ReadOptions
from .raw_table import RawTable, abridge
from .source import check_bytes, check_cells, parsing


def read_xlsx(content: bytes, options: ReadOptions) -> RawTable:
    with parsing("xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        # zipfile never unpacks more than a member's declared size.
        unpacked = sum(member.file_size for member in archive.infolist())
    if "[Content_Types].xml" not in archive.namelist():
        raise ValueError(
            "the file is a zip archive but no xlsx workbook; unpack it, or save it as .xlsx or .csv"
        )
    check_bytes(unpacked)
    with parsing("xlsx"), closing(_open(content, data_only=False)) as book:
        titles = [sheet.title for sheet in book.worksheets]
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for title in visible if options.sheet is None else [_find_sheet(titles, str(options.sheet))]:
        values = _read_values(content, title)
        if sum(len(row) - row.count(None) > 1 for row in values) > 1:
            break
    else:
        raise ValueError(f"found no table; choose with --sheet, from {abridge(titles)}")

    width = max(map(len, values))
    check_cells(width * len(values))
    rows = [Row(n, [*map(_text, row), *[""] * (width - len(row))]) for n, row in enumerate(values, 1)]
    while rows and not rows[-1].filled:
        rows.pop()
    form = f"xlsx, sheet {title!r}" + (f" of {len(titles)}" if len(titles) > 1 else "")
    table = arrange([row for row in trim(rows, options) if row.filled], options, form, "row")
    if table.decimal == ",":
        # The mark applies to numbers typed as text; stored numbers must be spelled to match it.
        for index, column in enumerate(table.columns):
            for position, number in enumerate(table.row_numbers):
                if index < len(values[number - 1]) and isinstance(values[number - 1][index], float):
                    column[position] = column[position].replace(".", ",")
    return table


def _open(content: bytes, data_only: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _find_sheet(titles: list[str], given: str) -> str:
    if given in titles:
        return given
    if given.isdecimal() and 1 <= int(given) <= len(titles):
        return titles[int(given) - 1]
    raise ValueError(f"--sheet: no sheet {given!r}; the sheets are {abridge(titles)}")


def _read_values(content: bytes, title: str, formulas: frozenset[str] = frozenset()) -> list[list[object]]:
    """Read a sheet, twice if it has formulas: openpyxl gives either them or their stored results."""
    rows: list[list[object]] = []
    found: set[str] = set()
    cells_read = 0
    with parsing("xlsx"), closing(_open(content, data_only=bool(formulas))) as book:
        sheet = book[title]
        sheet.reset_dimensions()  # Some writers declare too small a range, which would hide rows.
        for row in sheet.iter_rows():
            cells_read += len(row) or 1
            check_cells(cells_read)
            rows.append([cell.value for cell in row])
            found.update(cell.coordinate for cell in row if cell.data_type == "f")
            for cell in row if formulas else ():
                if (
                    cell.value is None
                    and cell.data_type == "n"
                    and getattr(cell, "coordinate", "") in formulas
                ):
                    raise ValueError(
                        f"the formula in {cell.coordinate} has no stored result; "
                        "open the file in a spreadsheet and save it"
                    )
    return _read_values(content, title, frozenset(found)) if found and not formulas else rows


def _text(value: object) -> str:
    if value is None:
        return ""
    return format_number(value) if isinstance(value, float) else str(value).strip()
