"""A model's categories, however a new table spells them: as 3, 3.0 or "3", and as True or "true"."""

from collections.abc import Sequence

from nbfast._data.cells import Cell
from nbfast._data.encoding import UNSEEN


def match_loosely(known: Sequence[Cell], given: Sequence[Cell]) -> list[float]:
    """Each given value's code: that of an equal category, or else of the only one that means the same."""
    codes, by_meaning = {category: code for code, category in enumerate(known)}, dict[Cell, list[int]]()
    if any(value not in codes for value in given):
        for code, category in enumerate(known):
            by_meaning.setdefault(_meaning(category), []).append(code)
    alike = ([codes[value]] if value in codes else by_meaning.get(_meaning(value), []) for value in given)
    return [matches[0] if len(matches) == 1 else UNSEEN for matches in alike]


def _meaning(cell: Cell) -> Cell:
    if not isinstance(cell, str) or "_" in cell:  # Python would take the code 1_2 for 12
        return cell
    try:
        return int(cell) if cell.isdecimal() else float(cell)  # a float would merge long codes
    except ValueError:
        return {"true": True, "false": False}.get(cell.lower(), cell)
