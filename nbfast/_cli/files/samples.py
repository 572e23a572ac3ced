"""A table with the sample sheet of `--samples` beside it."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from nbfast._base.arrays import without
from nbfast._data.matching import fold
from nbfast._data.numerals import is_number

from .formats import read_raw_table
from .options import ReadOptions
from .raw_table import RawTable, abridge, as_text
from .value_labels import settle_for_fit

_Ids = dict[int, list[str]]  # The columns that may hold them, by index.


def read_with_samples(path: Path, options: ReadOptions) -> RawTable:
    if options.samples is None:
        return read_raw_table(path, options)
    sheet = _read_sheet(Path(options.samples), options)
    if sheet.goes_by_position:
        table = read_raw_table(path, options)
        table.attach(sheet, Path(options.samples).name)
        return table
    offered = _ids_of_sheet(sheet)
    ids = frozenset[str]().union(*offered.values()) - {""}
    table = read_raw_table(path, replace(options, known_ids=ids))
    if (
        table.last_number is None
        and not table.sheet
        and len(ids.intersection(table.names)) > len(table.names) / 2
    ):
        table = _turned(table)
    key, sheet_key = _choose_keys(table, sheet, offered)
    sheet.keep_rows(_match(table, key, offered[sheet_key], options))
    sheet.sheet.remove(sheet_key)
    table.ids = key if table.ids is None else table.ids
    table.attach(sheet, f"{Path(options.samples).name}, joined by {sheet.title(sheet_key)}")
    return table


def _read_sheet(path: Path, options: ReadOptions) -> RawTable:
    """Of a file with a sheet of its own, such as GEO's, only that is used."""
    plain = ReadOptions(missing=options.missing, header_rows=1, skip_footer=0, is_sheet=True)
    try:
        sheet = read_raw_table(path, plain)
    except ValueError as error:
        note = "Of the flags for reading, only --missing applies to the sample sheet"
        raise ValueError(f"--samples {path}: {error}. {note}") from error
    settle_for_fit(sheet)
    sheet.sheet = sheet.sheet or list(range(len(sheet.names)))
    sheet.warnings = [f"in the sample sheet, {warning}" for warning in sheet.warnings]
    return sheet


def _turned(table: RawTable) -> RawTable:
    """One with stored types, such as Parquet. Text is turned before its header is looked for."""
    notes = [
        index for index, cells in enumerate(table.columns) if cells.dtype == object or index in table.ignored
    ]
    if not notes or not (samples := without(range(len(table.names)), notes)):
        raise ValueError("the samples lie in the columns, so those must hold numbers, and one more the names")
    names = _texts(table, min(table.ignored or notes))
    turned = RawTable.of_matrix(
        np.array([table.columns[j] for j in samples]), names, ", ".join([*table.form, "transposed"])
    )
    turned.missing = table.missing
    turned.attach_ids([table.names[j] for j in samples], {})
    return turned


def _texts(table: RawTable, index: int) -> list[str]:
    return [as_text(cell) if cell == cell else "" for cell in table.cells(index).tolist()]


def _ids_of_sheet(sheet: RawTable) -> _Ids:
    """R and pandas number the rows in a nameless column, which would match whatever the rows are."""
    offered = {}
    for index in sheet.sheet:
        cells = _texts(sheet, index)
        counts_rows = cells in ([str(row + start) for row in range(len(cells))] for start in (0, 1))
        if len(set(cells)) > len(cells) / 2 and (sheet.given_names[index] or not counts_rows):
            offered[index] = cells
    if not offered:
        raise ValueError(
            "--samples: no column of the sheet tells its rows apart; add one of ids, and name it"
        )
    return offered


def _choose_keys(table: RawTable, sheet: RawTable, offered: _Ids) -> tuple[int, int]:
    """The table's column and the sheet's that share the most ids.

    Numbers match by chance, so they count only in two first columns or under one name, and text goes first.
    """
    own = table.sheet or range(len(table.names))
    firsts, names = (own[0], min(offered)), {j: fold(sheet.names[j]) for j in offered}
    known, merits = {j: set(cells) - {""} for j, cells in offered.items()}, {}
    for i in own:
        name, opening = fold(table.names[i]), table.cells(i)[0]
        if (
            i != own[0]
            and name not in names.values()
            and (not isinstance(opening, str) or is_number(opening))
        ):
            continue
        ids = set(_texts(table, i))
        for j in offered:
            shared = ids & known[j]
            is_text, is_namesake = not all(map(is_number, shared)), name == names[j]
            if shared and (is_text or is_namesake or (i, j) == firsts):
                merits[i, j] = len(shared) > len(ids) / 2, is_text, len(shared), is_namesake
    if not merits:
        across = "" if table.sheet else f", and its header has {abridge(table.names, 4)}"
        raise ValueError(
            f"--samples: no id matches; the sheet has {abridge(offered[firsts[1]], 3)}, but the table's rows "
            f"have {abridge(_texts(table, own[0]), 3)}{across}. Spell them alike in both files"
        )
    key, sheet_key = max(merits, key=merits.__getitem__)
    if sheet.names[sheet_key] in _texts(table, key):
        raise ValueError(
            f"--samples: the sheet starts with the sample {sheet.names[sheet_key]!r}; add a header"
        )
    return key, sheet_key


def _match(table: RawTable, key: int, listed: list[str], options: ReadOptions) -> list[int]:
    """Each row's place in the sheet, or -1."""
    ids, is_for_model = _texts(table, key), bool(options.known_names)
    used, places = set(ids), {name: row for row, name in enumerate(listed) if name}
    if twice := [name for name in _repeated(listed) if name in used]:
        raise ValueError(f"--samples: the sheet has more than one row for {abridge(twice)}; keep one")
    # As the ids are no candidate, the library's guard would not see that these rows belong together.
    if (twice := _repeated(ids)) and options.groups is None and not is_for_model:
        remedy = f"if such rows are of one subject, give --groups {key + 1}"
        raise ValueError(f"{table.title(key)} repeats {abridge(twice, 3)}; {remedy}")
    unused = [name for name in places if name not in used]
    spare = f"the table lacks {len(unused):,} of the sheet's ids: {abridge(unused)}"
    if absent := [name or table.place(row) for row, name in enumerate(ids) if name not in places]:
        lack = f"the sample sheet lacks {len(absent):,} of the table's ids: {abridge(absent)}"
        if not (options.skip_unlabelled or is_for_model):
            raise ValueError(f"{lack}{f'; {spare}' * bool(unused)}; mend them, or give --skip-unlabelled")
        table.warnings.append(lack)
    table.warnings += [spare] * bool(unused)
    return [places.get(name, -1) for name in ids]


def _repeated(ids: list[str]) -> list[str]:
    return [name for name, count in Counter(ids).items() if name and count > 1]
