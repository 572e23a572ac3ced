"""Finding the table among the rows of a text file or a sheet: titles, header and width."""

import re
from itertools import takewhile
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbfast._data.matching import fold
from nbfast._data.numerals import StoredNumber, infer_decimal, is_number, parse_number

from .options import ReadOptions
from .orange import MISSING_IN_ORANGE, declare, take_declarations
from .raw_table import ALWAYS_MISSING, SHEET_ERRORS, USUALLY_MISSING, RawTable, Row, abridge

NO_HEADER = "no header"
_TOTALS = re.compile(
    r"(grand |sub)?totals?|sums?|means?|averages?|summe|gesamt|totaal|totale|итого|合计|总计|合計"
)
_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS = 10
_SAMPLE_CANDIDATES = 200
_FEWEST_TO_REPEAT = 20  # rows; among fewer, any category may occur only once
_MOST_HEADERS, _MOST_SUMMARIES = 3, 8  # rows under the names, and at the end
_FEWEST_ON_AXIS = 8


def arrange(rows: list[Row], options: ReadOptions, form: str, row_word: str, last: int) -> RawTable:
    """Make a table of rows that are not blank. The file's `last` row has this number."""
    if len(rows) < 2:
        raise ValueError("the file has too few rows to be a table")
    declarations = None if options.header is False else take_declarations(rows)
    # Above nameless ids and one more column, a header looks like a title.
    is_pair = len(rows[-1].cells) == 2 and (options.is_sheet or options.known_ids or options.transpose)
    rows, skipped = _without_remarks(rows, titles=options.skip_rows is None and not is_pair)
    remarks = [f"skipped as a title or comment: {row_word} {abridge(skipped)}"] * bool(skipped)
    is_turned = options.transpose or _has_ids_in_header(rows, options.known_ids)
    if is_turned:
        rows = _transposed(rows, row_word, remarks)
        form, row_word = f"{form}, transposed", "transposed row"
    first, *body = rows
    if not (body := [row for row in body if row.number >= first.number + (options.header_rows or 1)]):
        raise ValueError("no row is left under the header; check --header-rows")
    length = mode(len(row.cells) for row in reversed(rows))
    width = max(row.extent for row in body if len(row.cells) == length)
    if options.known_names and len(first.cells) == length:  # A column that a model needs may be empty.
        width = max(width, first.extent)
    for row in body:
        if len(row.cells) < width or row.extent > width:
            raise _wrong_width(row, width, row_word)

    markers = options.markers(USUALLY_MISSING)
    missing = ALWAYS_MISSING.union(markers)
    warnings: list[str] = []
    names = _align_names(first, body, width, length, warnings)
    has_header = True if declarations or options.header_rows else options.header
    if has_header is None and set(map(fold, options.known_names)).intersection(map(fold, names)):
        has_header = True
    if has_header is None and is_turned and options.known_ids and names[0] not in options.known_ids:
        has_header = True
    if has_header is None:
        has_header = _is_header(names, body, missing | SHEET_ERRORS)
    if has_header is None and _is_axis(names, body[_MOST_HEADERS:]):
        has_header = True
    if has_header is None:
        raise ValueError(
            f"cannot tell whether {row_word} {first.number} ({abridge(first.cells, 5)}) holds names or data; "
            "give --header or --no-header, or --skip-rows if it is a title"
        )
    if has_header:
        if abs(first.extent - width) > 1 and len(first.cells) != length:
            raise _wrong_width(first, width, row_word)
        if repeated := next((row for row in body if row.cells == first.cells), None):
            raise ValueError(f"{row_word} {repeated.number} repeats the header; remove it")
        may_go_on = options.header_rows is None and options.known_categories.isdisjoint(body[0].cells)
        if may_go_on and (more := _count_further_headers(body, width, missing)):
            count = body[more].number - first.number
            turn = "if it labels samples that lie in the columns, give --transpose --target 2 --drop 1"
            raise ValueError(
                f"{row_word} {body[0].number} ({abridge(body[0].cells, 5)}) looks like more of the header; "
                f"{f'{turn}; otherwise ' * (not is_turned and _may_label_columns(body))}"
                f"give --header-rows {count} to skip it, or --header-rows 1 if it is a sample"
            )
    else:
        if len(first.cells) < width or (first.extent > width and len(first.cells) != length):
            raise _wrong_width(first, width, row_word)
        width = max(width, first.extent)
        body, names, warnings = rows, [""] * width, []

    if options.skip_footer != 0 and not is_turned and (number := _find_totals(body, options)):
        raise totals_error(row_word, number, last)

    cells = np.empty((len(body), width), dtype=object)
    for index, row in enumerate(body):
        cells[index] = (row.cells + [""] * (width - len(row.cells)))[:width]
    decimal = options.decimal or infer_decimal(cell for row in _sample(body) for cell in row.cells)
    decimal = decimal or options.usual_decimal
    phrases = [form, f"header on {row_word} {first.number}" if has_header else NO_HEADER]
    if decimal == ",":
        phrases.append("decimal commas")
        for at in np.argwhere(np.frompyfunc(type, 1, 1)(cells) == StoredNumber):
            cells[*at] = cells[*at].replace(".", ",")
    table = RawTable(
        names=[" ".join(name.split()) for name in names],
        columns=list(cells.T),
        form=phrases,
        row_numbers=[row.number for row in body],
        row_word=row_word,
        last_number=last,
        decimal=decimal,
        missing=markers,
        always_missing=ALWAYS_MISSING,
        warnings=warnings + remarks,
    )
    if declarations:
        declare(table, *declarations)
        table.missing = options.markers(USUALLY_MISSING + MISSING_IN_ORANGE)
    return table


def from_candidate_rows(
    header: Row, rows: list[Row], notes: dict[str, list[str]], start: int, form: str, options: ReadOptions
) -> RawTable:
    """Each row is a candidate's name and, from `start` on, its values. The `notes` describe the samples."""
    width, markers = header.extent, options.markers(USUALLY_MISSING)
    if odd := next((row for row in rows if len(row.cells) < width or row.extent > width), None):
        raise ValueError(
            f"line {odd.number} has {len(odd.cells)} cell(s) where the header has {width}; mend it"
        )
    sample = (cell for row in _sample([header, *rows]) if row is not header for cell in row.cells[start:])
    table = RawTable(
        names=[" ".join(row.cells[0].split()) for row in rows],
        columns=[np.array(row.cells[start:width], object) for row in rows],
        form=[form],
        row_numbers=range(1, width - start + 1),
        decimal=options.decimal or infer_decimal(sample) or options.usual_decimal,
        missing=markers,
        always_missing=ALWAYS_MISSING,
    )
    table.attach_ids(header.cells[start:width], notes)
    return table


def _has_ids_in_header(rows: list[Row], ids: frozenset[str]) -> bool:
    """Whether they fill more of it than of the first column. Row numbers in both may match a few."""
    across, down = set(rows[0].cells[1:] or rows[0].cells), {row.cells[0] for row in rows[1:]}
    is_sample = rows[0].cells[0] in ids and bool(down & ids)
    return (
        bool(across & ids) and not is_sample and len(across & ids) / len(across) > len(down & ids) / len(down)
    )


def _may_label_columns(body: list[Row]) -> bool:
    """As in MetaboAnalyst's layout: a few labels repeat above rows that each have a name."""
    labels, names = body[0].cells[1:], [row.cells[0] for row in body]
    return (
        2 <= len(set(labels)) <= len(labels) / 2
        and len(set(names)) > len(names) / 2
        and not all(map(is_number, names[1:]))
    )


def _is_axis(cells: list[str], below: list[Row]) -> bool:
    """Numbers such as wavelengths: they only rise or only fall, and lie far from those under them."""
    places = [index for index, cell in enumerate(cells) if is_number(cell)]
    if len({cells[index] for index in places}) < _FEWEST_ON_AXIS or len(below) < _MOST_HEADERS:
        return False

    def numbers(row: list[str]) -> NDArray[Any]:
        decimal = infer_decimal(row) or "."
        return np.array([parse_number(row[index], decimal) for index in places], float)

    steps = np.diff(axis := numbers(cells))
    if not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    under = [numbers(row.cells + [""] * len(cells)) for row in _sample(below)]
    low, high = np.fmin.reduce(under), np.fmax.reduce(under)
    return bool(np.mean(np.maximum(low - axis, axis - high) > high - low) > 0.5)


def _transposed(rows: list[Row], row_word: str, warnings: list[str]) -> list[Row]:
    """The first column becomes the header. Other columns of text among numbers annotate the rows."""
    width = mode(len(row.cells) for row in reversed(rows))
    lines = [row.cells for row in rows]
    if len(lines[0]) == width - 1:  # R gives the row names no name.
        lines[0] = ["", *lines[0]]
    for row, cells in zip(rows, lines, strict=True):
        if len(cells) < width or any(cells[width:]):
            raise _wrong_width(row, width, row_word)
    turned = [Row(n, list(cells)) for n, cells in enumerate(zip(*lines, strict=False), 1) if any(cells)]
    step = max(1, len(rows) // _SAMPLE_CANDIDATES)
    numeric = [any(map(is_number, row.cells[:0:-step])) for row in turned]
    if sum(numeric) < len(turned) / 3:
        return turned
    if notes := [turned[at].number for at in range(1, len(turned)) if not numeric[at]]:
        warnings.append(f"skipped as annotations, for holding no numbers: the file's column {abridge(notes)}")
    return [row for row in turned if row.number not in notes]


def totals_error(row_word: str, number: int, last: int) -> ValueError:
    remedy = f"give --skip-footer {last - number + 1}, or --skip-footer 0 if it is a sample"
    return ValueError(f"{row_word} {number} looks like totals; {remedy}")


def _find_totals(body: list[Row], options: ReadOptions) -> int | None:
    """The number of the first row that sums the others up. More may follow, as a spread does a mean."""
    for at in range(max(1, len(body) - _MOST_SUMMARIES), len(body)):
        opening = next(filter(None, body[at].cells))
        is_word = _TOTALS.fullmatch(fold(opening).partition("(")[0].rstrip(": "))
        if (
            is_word
            and opening not in options.known_categories
            and sum(opening in row.cells for row in body) == 1
        ):
            return body[at].number
    return None


def _count_further_headers(body: list[Row], width: int, missing: frozenset[str]) -> int:
    """An axis; or types, units or a survey's questions, with no number and no text that recurs below."""

    def is_one(at: int) -> bool:
        cells, below = body[at].cells, body[at + 1 :]
        if width < 2 or SHEET_ERRORS.intersection(cells):
            return False
        if any(map(is_number, cells)):
            return _is_axis(cells, below)
        signs = _count_signs(cells[:width], below, missing)
        # One new category beside an id is a sample's.
        is_new = signs.new_text >= min(2, body[at].filled) and len(below) >= _FEWEST_TO_REPEAT
        recurs = signs.repeated_text or any(row.cells == cells for row in below)
        return bool(signs.text_over_numbers or is_new) and not recurs

    return len(list(takewhile(is_one, range(min(_MOST_HEADERS, len(body) - 2)))))


def _sample(rows: list[Row]) -> list[Row]:
    count = max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // len(rows[0].cells))
    return rows[:: max(1, len(rows) // count)]


def _wrong_width(row: Row, width: int, row_word: str) -> ValueError:
    return ValueError(
        f"{row_word} {row.number} has {len(row.cells)} cell(s) where most have {width}; "
        "mend it, or check --delimiter, --skip-rows and --skip-footer"
    )


def _without_remarks(rows: list[Row], titles: bool) -> tuple[list[Row], list[int]]:
    """Return the table's rows, and the numbers of the titles above it and the comments anywhere."""
    length = mode(len(row.cells) for row in reversed(rows))
    filled = mode(row.filled for row in reversed(rows))
    kept: list[Row] = []
    skipped = []
    for row in rows:
        opening = next(filter(None, row.cells))
        falls_short = len(row.cells) != length or not row.cells[-1]
        is_comment = opening.startswith(("#", "%")) and (len(row.cells) != length or row.filled == 1)
        is_title = (
            titles
            and not kept
            and (row.filled == 1 or (falls_short and row.filled <= filled / 2))
            and not is_number(opening)
            and opening not in ALWAYS_MISSING
        )
        if filled > 1 and (is_title or is_comment) and opening not in {"#N/A", *SHEET_ERRORS}:
            skipped.append(row.number)
        else:
            kept.append(row)
    if len(kept) < 2:
        raise ValueError("the file has too few rows to be a table")
    return kept, skipped


def _align_names(first: Row, body: list[Row], width: int, length: int, warnings: list[str]) -> list[str]:
    """Return one cell of the first row per column, were that row a header."""
    names = first.cells
    if first.extent > width:
        warnings.append(f"no values under the last of the header's names: {abridge(names[width:])}")
    elif len(names) == width - 1 or (first.extent == width - 1 and len(names) == length - 1):
        # R and the UCI sets leave row names or the label unnamed in front; a measurement there has a name.
        leading = [row.cells[0] for row in body]
        are_ids = all(map(str.isdecimal, leading)) and len(set(leading)) == len(leading)
        in_front = are_ids or not any(map(is_number, leading))
        warnings.append(
            f"the header is one name short; column {1 if in_front else width} is taken as unnamed"
        )
        names = ["", *names] if in_front else names
    return (names + [""] * width)[:width]


class _Signs(NamedTuple):
    """The cells of a row, by how they compare with those below."""

    text_over_numbers: int
    numbers: int
    new_text: int  # in a column whose values repeat
    repeated_text: int


def _count_signs(names: list[str], body: list[Row], missing: frozenset[str]) -> _Signs:
    below = [row for row in body if row.cells != names] or body
    sample = _sample(below)
    text_over_numbers = numbers = new_text = repeated_text = 0
    for index, name in enumerate(names):
        known = [row.cells[index] for row in sample if row.cells[index] not in missing]
        if name in missing or not known:
            continue
        if sum(map(is_number, known)) > len(known) / 2:
            numbers += is_number(name)
            text_over_numbers += not is_number(name)
        elif any(row.cells[index] == name for row in below):
            repeated_text += 1
        elif len(set(known)) < len(known):
            new_text += 1
    return _Signs(text_over_numbers, numbers, new_text, repeated_text)


def _is_header(names: list[str], body: list[Row], missing: frozenset[str]) -> bool | None:
    """Text above numbers is a name, as is text that its column never repeats. None if signs conflict."""
    text_over_numbers, numbers, new_text, repeated_text = _count_signs(names, body, missing)
    for_header, for_data = text_over_numbers + new_text, numbers + repeated_text
    if for_header > for_data and not repeated_text:
        return True
    if text_over_numbers:
        return True if text_over_numbers > 2 * for_data else None
    counts_columns = [name for name in names if name][:4] in (list("0123")[: len(names)], list("1234"))
    if counts_columns or not for_data or new_text > repeated_text:
        return None
    return False
