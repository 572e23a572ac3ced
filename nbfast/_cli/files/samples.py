"""A table with the sample sheet of `--samples` beside it."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from nbfast._base.arrays import without

from .formats import read_raw_table
from .keys import choose_keys, offer_ids, texts_of
from .options import ReadOptions
from .raw_table import RawTable, abridge
from .value_labels import settle_for_fit


def read_with_samples(path: Path, options: ReadOptions) -> RawTable:
    if options.samples is None:
        if options.id is not None:
            raise ValueError("--id says how to join a sample sheet, so it needs --samples")
        return read_raw_table(path, options)
    sheet = _read_sheet(Path(options.samples), options)
    if sheet.goes_by_position:
        table = read_raw_table(path, options)
        table.attach(sheet, Path(options.samples).name)
        return table
    own_key, _, named = (options.id or "").rpartition("=")
    offered = offer_ids(sheet, named)
    ids = frozenset[str]().union(*offered.values()) - {""}
    table = read_raw_table(path, replace(options, known_ids=ids))
    if (
        table.last_number is None
        and not table.sheet
        and len(ids.intersection(table.names)) > len(table.names) / 2
    ):
        table = _turned(table)
    key, sheet_key = choose_keys(table, sheet, offered, own_key)
    sheet.keep_rows(_match(table, key, offered[sheet_key], options))
    sheet.sheet.remove(sheet_key)
    table.ids = key if table.ids is None else table.ids
    table.attach(
        sheet, f"{Path(options.samples).name}, joined by its {sheet.title(sheet_key)} to {table.title(key)}"
    )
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
    names = texts_of(table, min(table.ignored or notes))
    turned = RawTable.of_matrix(
        np.array([table.columns[j] for j in samples]), names, ", ".join([*table.form, "transposed"])
    )
    turned.missing = table.missing
    turned.attach_ids([table.names[j] for j in samples], {})
    return turned


def _match(table: RawTable, key: int, listed: list[str], options: ReadOptions) -> list[int]:
    """Each row's place in the sheet, or -1."""
    ids, is_for_model = texts_of(table, key), bool(options.known_names)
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
