"""Delimited text."""

import csv
import re
from contextlib import suppress
from statistics import mode

from nbfast._data.matching import fold
from nbfast._data.numerals import is_number

from .layout import arrange
from .options import ReadOptions
from .raw_table import RawTable, Row
from .source import MAX_BYTES, check_cells

_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "pipe"}
_SAMPLE_LINES = 40
_SAMPLE_LENGTH = 20_000
_CELL_LENGTH = 131_072
_WORD_OR_QUOTE = re.compile(r'"[^"]*+"|[^,;|\t "]++')
_GUARDED = re.compile(r"'[-=+@\t\n]")  # As `writing` keeps text from being taken for a formula.
_CELL_BYTES, _ROW_BYTES = 40, 160  # On the low side, so as not to refuse what would fit.


def read_delimited(text: str, options: ReadOptions) -> RawTable:
    check_cells(2 * text.count("\n"))  # The fewest that a table can have, before the lines take memory.
    # Ctrl-Z ends files from DOS.
    lines = text.rstrip("\x1a").removesuffix("\n").split("\n")
    last = len(lines)
    lines = lines[options.skip_rows : max(0, last - (options.skip_footer or 0))]
    if not any(map(str.strip, lines)):
        raise ValueError("the file has no data rows")
    is_one_column = [fold(lines[0].strip().strip('"'))] == list(map(fold, options.known_names))
    delimiter, quote = ("\t", '"') if is_one_column else _dialect(lines, options.delimiter)
    widths = (len(line.split()) if delimiter == " " else line.count(delimiter) + 1 for line in lines)
    cells = sum(widths)
    check_cells(cells, memory=cells * _CELL_BYTES + len(lines) * _ROW_BYTES)
    if f"\\{quote}" in text and not _has_sound_quotes(lines, delimiter, quote):  # As R and MySQL write them.
        lines = [re.sub(rf"\\(\\|{quote})", lambda m: m[1] * (1 + (m[1] == quote)), line) for line in lines]
    rows = _split(lines, (options.skip_rows or 0) + 1, delimiter, quote)
    if _GUARDED.search(text):
        rows = [row._replace(cells=list(map(_unguarded, row.cells))) for row in rows]
    if delimiter == ";" and rows and rows[0].cells[-1].endswith(","):
        # A spreadsheet that took the decimal commas for separators has padded the lines with them.
        rows = [row._replace(cells=[*row.cells[:-1], row.cells[-1].rstrip(",")]) for row in rows]
        rows = [row for row in rows if any(row.cells)]
    if delimiter == "\t":
        rows = _close_alignment_gaps(rows)
    table = arrange(rows, options, f"{_NAMES.get(delimiter, repr(delimiter))}-separated text", "line", last)
    if len(table.columns) < 2 and not is_one_column:
        raise ValueError("found only one column; give the separator with --delimiter")
    if broken := [row.number for row in rows if row.spans_lines and row.number >= table.row_numbers[0]]:
        table.warnings.append(f"a quoted cell on line {broken[0]} runs over several lines, read as one row")
    return table


def split_at_tabs(text: str, loose: int = 0) -> list[Row]:
    """For a format that fixes its own layout. In the first `loose` lines, a cell may hold any quotes."""
    check_cells(cells := text.count("\t") + text.count("\n"), memory=cells * _CELL_BYTES)
    lines = text.split("\n")
    unquoted = (
        [cell.strip().removeprefix('"').removesuffix('"') for cell in line.split("\t")]
        for line in lines[:loose]
    )
    return [*map(Row, range(1, loose + 1), unquoted), *_split(lines[loose:], loose + 1, "\t", '"')]


def _dialect(lines: list[str], given: str | None) -> tuple[str, str]:
    """Return the delimiter and the quote character."""
    if given is not None:
        given = {"\\t": "\t", **{name: mark for mark, name in _NAMES.items()}}.get(given, given)
        if len(given) != 1 or given in "\"'\r\n":
            raise ValueError(f"--delimiter is one character, 'tab' or 'space', not {given!r}")
    filled = [line for line in lines if line.strip()]
    # The middle of a file is free of titles and footnotes.
    start = max(0, (len(filled) - _SAMPLE_LINES) // 2)
    sample = ""
    for count, line in enumerate(filled[start : start + _SAMPLE_LINES]):
        if count >= 2 and len(sample) > _SAMPLE_LENGTH:
            break
        # The detector's time grows with the square of a cell's length.
        line = _WORD_OR_QUOTE.sub(lambda cell: cell[0] if len(cell[0]) < 200 else "x", line)
        sample += re.sub(" *([,;|\t ]) *", r"\1", line[: 10 * _SAMPLE_LENGTH].strip(" ")) + "\n"
    marks = [mark for mark in _NAMES if mark != "," or not _commas_are_decimal(sample)]
    if any(_splits_evenly(sample, mark) for mark in ",;" if mark in marks):
        marks.remove(" ")  # It then lies within cells, as in New York or 1 days 02:00:00.
    present = [mark for mark in ([given] if given else marks) if mark in sample]
    if len(present) == 1 and "'" not in sample and _splits_evenly(sample, present[0]):
        return present[0], '"'
    import clevercsv  # It takes longer to load than a small table takes to search.

    dialect = clevercsv.Detector().detect(sample, delimiters=[given] if given else marks)
    delimiter = given or (dialect and dialect.delimiter)
    if not delimiter:
        raise ValueError("cannot tell what separates the columns; give --delimiter")
    return delimiter, "'" if dialect and dialect.quotechar == "'" else '"'


def _splits_evenly(sample: str, mark: str) -> bool:
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "x", sample)
    counts = {line.rstrip(mark).count(mark) for line in unquoted.splitlines()}
    return len(counts) == 1 and counts != {0}


def _commas_are_decimal(sample: str) -> bool:
    """Whether another mark splits every line, and leaves commas only inside numbers, as in 0,5 1,25 a."""
    rows = [re.split(r"[;|\t ]", line) for line in sample.splitlines()]
    return all(len(row) > 1 and all(is_number(cell) for cell in row if "," in cell) for row in rows)


def _split(lines: list[str], first_number: int, delimiter: str, quote: str) -> list[Row]:
    texts = (line.replace("\t", " ").strip() if delimiter == " " else line + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    csv.field_size_limit(MAX_BYTES)  # Its error would not say which cell, nor tell it from an unclosed quote.
    rows = []
    lines_read = 0
    try:
        for cells in reader:
            spans_lines = reader.line_num > lines_read + 1
            if spans_lines or len(lines[lines_read]) > _CELL_LENGTH:
                _check_lengths(cells, first_number + lines_read)
            rows.append(Row(first_number + lines_read, list(map(str.strip, cells)), spans_lines))
            lines_read = reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {first_number + lines_read} has a stray or unclosed quote ({error}); "
            "mend it, or check --delimiter and --skip-rows"
        ) from error
    return [row for row in rows if any(row.cells)]


def _has_sound_quotes(lines: list[str], delimiter: str, quote: str) -> bool:
    with suppress(ValueError):
        return bool(_split(lines, 1, delimiter, quote))
    return False


def _check_lengths(cells: list[str], line: int) -> None:
    for index, cell in enumerate(cells):
        if len(cell) > _CELL_LENGTH:
            place = f"line {line}, column {index + 1}"
            raise ValueError(f"{place} has {len(cell):,} characters; a cell's limit is {_CELL_LENGTH:,}")


def _unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) and not cell.endswith("'") else cell


def _close_alignment_gaps(rows: list[Row]) -> list[Row]:
    """Doubled tabs only align columns if rows differ in length with them and agree without them."""
    if not rows:
        return rows
    width = mode(row.filled for row in rows)
    long_enough = [row for row in rows if len(row.cells) >= width]
    if len({len(row.cells) for row in long_enough}) == 1 or any(row.filled != width for row in long_enough):
        return rows
    return [row._replace(cells=[cell for cell in row.cells if cell]) for row in rows]
