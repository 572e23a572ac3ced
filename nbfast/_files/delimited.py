"""Delimited text."""

import csv
import io
import re
from collections import Counter

import clevercsv

from .layout import Row, arrange, trim
from .options import ReadOptions
from .source import check_cells
from .table import Table

_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "pipe"}
_SAMPLE_LINES = 40
_SAMPLE_LINE_LENGTH = 200_000
_SAMPLE_LENGTH = 20_000


def read_delimited(text: str, options: ReadOptions) -> Table:
    # Ctrl-Z ends files from DOS.
    lines = trim(list(enumerate(io.StringIO(text.rstrip("\x1a"), newline=None), 1)), options)
    if not any(line.strip() for _, line in lines):
        raise ValueError("the file has no data rows")
    delimiter, quote = _dialect([line for _, line in lines], options.delimiter)
    rows = _split(lines, delimiter, quote)
    if delimiter == "\t":
        rows = _close_alignment_gaps(rows)
    table = arrange(rows, options, f"{_NAMES.get(delimiter, repr(delimiter))}-separated text", "line")
    if len(table.columns) < 2:
        raise ValueError("found only one column; give the separator with --delimiter")
    if broken := [row.number for row in rows if row.spans_lines and row.number >= table.row_numbers[0]]:
        table.warnings.append(f"a quoted cell on line {broken[0]} runs over several lines, read as one row")
    return table


def _dialect(lines: list[str], given: str | None) -> tuple[str, str]:
    """Return the delimiter and the quote character."""
    if given is not None:
        given = {"\\t": "\t", **{name: mark for mark, name in _NAMES.items()}}.get(given, given)
        if len(given) != 1 or given in "\"'\r\n":
            raise ValueError(f"--delimiter is one character, 'tab' or 'space', not {given!r}")
    filled = [line for line in lines if not line.isspace()]
    # The middle of a file is free of titles and footnotes.
    start = max(0, (len(filled) - _SAMPLE_LINES) // 2)
    sample = ""
    for count, line in enumerate(filled[start : start + _SAMPLE_LINES]):
        if count >= 2 and len(sample) > _SAMPLE_LENGTH:
            break
        sample += re.sub(" *([,;|\t ]) *", r"\1", line[:_SAMPLE_LINE_LENGTH].strip(" \n")) + "\n"
    dialect = clevercsv.Detector().detect(sample, delimiters=[given] if given else list(_NAMES))
    delimiter = given or (dialect and dialect.delimiter)
    if not delimiter:
        raise ValueError("cannot tell what separates the columns; give --delimiter")
    return delimiter, "'" if dialect and dialect.quotechar == "'" else '"'


def _split(lines: list[tuple[int, str]], delimiter: str, quote: str) -> list[Row]:
    texts = (line.replace("\t", " ").strip() if delimiter == " " else line for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    rows = []
    lines_read = cells_read = 0
    try:
        for cells in reader:
            cells_read += len(cells)
            check_cells(cells_read)
            spans_lines = reader.line_num > lines_read + 1
            rows.append(Row(lines[lines_read][0], list(map(str.strip, cells)), spans_lines))
            lines_read = reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {lines[lines_read][0]} has a stray or unclosed quote ({error}); "
            "mend it, or check --delimiter and --skip-rows"
        ) from error
    return [row for row in rows if any(row.cells)]


def _close_alignment_gaps(rows: list[Row]) -> list[Row]:
    """Doubled tabs only align columns if rows differ in length with them and agree without them."""
    if not rows:
        return rows
    width = Counter(row.filled for row in rows).most_common(1)[0][0]
    long_enough = [row for row in rows if len(row.cells) >= width]
    if len({len(row.cells) for row in long_enough}) == 1 or any(row.filled != width for row in long_enough):
        return rows
    return [row._replace(cells=[cell for cell in row.cells if cell]) for row in rows]
