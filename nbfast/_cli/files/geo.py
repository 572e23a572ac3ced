"""GEO's series matrix: lines that describe the samples, and then a table of probes by samples."""

from collections import defaultdict

from .delimited import split_at_tabs
from .layout import from_candidate_rows
from .options import ReadOptions
from .raw_table import RawTable, Row

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def is_geo(text: str) -> bool:
    return text.lstrip('"\n').startswith(("!Series_", "!Sample_")) and _BEGIN in text


def read_geo(text: str, options: ReadOptions) -> RawTable:
    rows = split_at_tabs(text, loose=text.count("\n", 0, text.index(_BEGIN)))
    openings = [row.cells[0] for row in rows]
    if _BEGIN not in openings or _END not in openings[openings.index(_BEGIN) + 2 :]:
        raise ValueError(f"the series matrix has no table that ends in {_END}, so it is cut short or damaged")
    header, *probes = rows[openings.index(_BEGIN) + 1 : openings.index(_END)]
    notes = _describe_samples([row for row in rows if row.cells[0].startswith("!Sample_")], header.extent - 1)
    return from_candidate_rows(header, probes, notes, 1, "GEO series matrix", options)


def _describe_samples(rows: list[Row], n_samples: int) -> dict[str, list[str]]:
    """Each cell's prefix names its characteristic, since one line may hold different ones."""
    columns = defaultdict[str, list[str]](lambda: [""] * n_samples)
    for row in rows:
        if row.extent > n_samples + 1 or len(row.cells) <= n_samples:
            raise ValueError(f"line {row.number} does not have a cell for each of the {n_samples} samples")
        field = row.cells[0].removeprefix("!Sample_")
        is_characteristic = field.startswith("characteristics")
        if field == "geo_accession" or (not is_characteristic and len(set(row.cells[1 : n_samples + 1])) < 2):
            continue
        for sample, cell in ((sample, cell) for sample, cell in enumerate(row.cells[1:]) if cell):
            name, colon, value = map(str.strip, cell.partition(":"))
            if not (is_characteristic and colon and name):
                name, value = field, cell
            elif field.endswith("ch2"):
                name += "_ch2"
            columns[name][sample] = "; ".join(filter(None, [columns[name][sample], value]))
    return columns
