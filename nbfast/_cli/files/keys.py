"""The two columns of ids by which a table and its sample sheet are joined."""

from typing import NamedTuple

from nbfast._data.matching import fold
from nbfast._data.numerals import is_number

from .raw_table import RawTable, abridge, as_text

_Ids = dict[int, list[str]]  # The columns that may hold them, by index.
_N_OPENINGS = 5  # cells of a column of numbers, one of which must be among the sheet's ids
_NEARLY_ALL = 0.9


class _Pair(NamedTuple):
    """The first four fields rank the pairs."""

    matches_most: bool  # of the table's ids
    is_sure: bool  # as the two have one name, and may not be numbers of rows
    is_text: bool
    n_shared: int
    key: int
    sheet_key: int


def texts_of(table: RawTable, index: int) -> list[str]:
    return [as_text(cell) if cell == cell else "" for cell in table.cells(index).tolist()]


def offer_ids(sheet: RawTable, named: str) -> _Ids:
    """The sheet's columns that tell its rows apart, or the one that `--id` has named."""
    if named:
        return {(index := sheet.find(named, "--id")): texts_of(sheet, index)}
    offered = _without_row_numbers(sheet, {index: texts_of(sheet, index) for index in sheet.sheet})
    if not (offered := {index: cells for index, cells in offered.items() if _are_distinct(cells)}):
        raise ValueError(
            "--samples: no column of the sheet tells its rows apart; add one of ids, and name it"
        )
    return offered


def choose_keys(table: RawTable, sheet: RawTable, offered: _Ids, named: str) -> tuple[int, int]:
    """The table's column and the sheet's that share the most ids. `--id` may have named the first."""
    own = {(i := table.find(named, "--id")): texts_of(table, i)} if named else _own_ids(table, sheet, offered)
    if not (pairs := _find_pairs(table, sheet, own, offered)):
        across = "" if table.sheet else f", and its header has {abridge(table.names, 4)}"
        raise ValueError(
            f"--samples: no id matches; the sheet has {abridge(offered[min(offered)], 3)}, but the table's "
            f"rows have {abridge(texts_of(table, min(own, default=0)), 3)}{across}. Spell them alike in both "
            "files, or name their columns as in --id patient=patient_id"
        )
    best = max(pairs, key=lambda pair: pair[:4])
    if sheet.names[best.sheet_key] in own[best.key]:
        raise ValueError(
            f"--samples: the sheet starts with the sample {sheet.names[best.sheet_key]!r}; add a header"
        )
    for rival in pairs:
        is_level = rival.matches_most >= best.matches_most and rival.is_sure >= best.is_sure
        if is_level and 2 * rival.n_shared > best.n_shared and not _agree(best, rival, own, offered):
            ways = (
                f"--id {pair.key + 1}={pair.sheet_key + 1} for the table's {table.title(pair.key)} and the "
                f"sheet's {sheet.title(pair.sheet_key)}"
                for pair in (best, rival)
            )
            raise ValueError(f"--samples: the rows can be paired in two ways; give {', or '.join(ways)}")
    return best.key, best.sheet_key


def _own_ids(table: RawTable, sheet: RawTable, offered: _Ids) -> _Ids:
    """The table's columns that may hold them."""
    names, known, own = {fold(sheet.names[j]) for j in offered}, set[str]().union(*offered.values()), {}
    for place, i in enumerate(table.sheet or range(len(table.names))):
        openings = [as_text(cell) for cell in table.cells(i)[:_N_OPENINGS].tolist()]
        if (
            place < 2
            or fold(table.names[i]) in names
            or not is_number(openings[0])
            or known.intersection(openings)
        ):
            own[i] = texts_of(table, i)
    return (
        own
        if table.sheet or any("transposed" in part for part in table.form)
        else _without_row_numbers(table, own)
    )


def _find_pairs(table: RawTable, sheet: RawTable, own: _Ids, offered: _Ids) -> list[_Pair]:
    """Numbers match by chance, so they count only in first columns, under one name, or if nearly all do."""
    known, pairs = {j: set(cells) - {""} for j, cells in offered.items()}, []
    for i, cells in own.items():
        ids = set(cells)
        for j in offered:
            shared = ids & known[j]
            is_text, is_namesake = (
                not all(map(is_number, shared)),
                fold(table.names[i]) == fold(sheet.names[j]),
            )
            are_firsts, is_whole = (i, j) == (min(own), min(offered)), len(shared) >= _NEARLY_ALL * len(cells)
            if shared and (is_text or is_namesake or are_firsts or is_whole):
                is_sure = is_namesake and not (
                    _may_count_rows(table, i, cells) and _may_count_rows(sheet, j, offered[j])
                )
                pairs.append(_Pair(len(shared) > len(ids) / 2, is_sure, is_text, len(shared), i, j))
    return pairs


def _agree(best: _Pair, rival: _Pair, own: _Ids, offered: _Ids) -> bool:
    """Whether the rows that one pair joins have equal ids in the other too."""
    expected = dict(zip(offered[best.sheet_key], offered[rival.sheet_key], strict=True))
    rows = zip(own[best.key], own[rival.key], strict=True)
    are_equal = [expected[name] == other for name, other in rows if name in expected]
    return sum(are_equal) >= _NEARLY_ALL * len(are_equal)


def _without_row_numbers(table: RawTable, columns: _Ids) -> _Ids:
    """R and pandas number the rows in a nameless column, which would match whatever the rows are."""
    return {i: cells for i, cells in columns.items() if table.given_names[i] or not _counts_rows(cells)}


def _may_count_rows(table: RawTable, index: int, cells: list[str]) -> bool:
    """As an index does after some rows were dropped, or under no name after they were sorted too."""
    if not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    is_named = table.given_names[index] and fold(table.names[index]) != "index"
    return not is_named or (numbers == sorted(numbers) and numbers[-1] < 2 * len(numbers))


def _counts_rows(cells: list[str]) -> bool:
    return cells in ([str(row + start) for row in range(len(cells))] for start in (0, 1))


def _are_distinct(cells: list[str]) -> bool:
    return len(set(cells)) > len(cells) / 2
