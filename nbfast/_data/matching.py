"""Finds what `fit` knew in a new table, however that spells it: as 3, 3.0 or "3", and as East or " EAST"."""

import unicodedata
from collections.abc import Callable, Sequence

from nbfast._data.cells import Cell

UNSEEN = -1  # a value that equals none of the known ones
Matcher = Callable[[Sequence[Cell], Sequence[Cell]], list[int]]  # known, given -> the given's codes


def match_exactly(known: Sequence[Cell], given: Sequence[Cell]) -> list[int]:
    codes = {category: code for code, category in enumerate(known)}
    return [codes.get(value, UNSEEN) for value in given]


def match_loosely(known: Sequence[Cell], given: Sequence[Cell]) -> list[int]:
    """Each given value's code: that of an equal category, or else of the only one that means the same."""
    codes, by_meaning = match_exactly(known, given), dict[Cell, list[int]]()
    if UNSEEN not in codes:
        return codes
    for code, category in enumerate(known):
        by_meaning.setdefault(_meaning(category), []).append(code)
    alike = (by_meaning.get(_meaning(value), []) for value in given)
    return [
        one[0] if code == UNSEEN and len(one) == 1 else code for code, one in zip(codes, alike, strict=True)
    ]


def find_names(needed: Sequence[str], fitted: Sequence[str], given: Sequence[str]) -> list[list[int]]:
    """For each needed name, the places of those given that can mean it: the very same, or else alike.

    A name that `fit` had for another column means that column.
    """
    exact, alike = dict[str, list[int]](), dict[str, list[int]]()
    known, folded = set(fitted), list(map(fold, needed))
    for j, name in enumerate(given):
        exact.setdefault(name, []).append(j)
        if name not in known:
            alike.setdefault(fold(name), []).append(j)
    absent = [fold(name) for name in known.difference(given)] if alike else []
    return [
        exact.get(name) or (alike.get(plain, []) if absent.count(plain) == 1 else [])
        for name, plain in zip(needed, folded, strict=True)
    ]


def fold(text: str) -> str:
    """Without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _meaning(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    if "_" in (text := fold(cell)):  # Python would take the code 1_2 for 12
        return text
    try:
        return int(text) if text.isdecimal() else float(text)  # a float would merge long codes
    except ValueError:
        return {"true": True, "false": False}.get(text, text)
