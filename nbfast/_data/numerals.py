"""How numbers are spelled."""

import re
from collections.abc import Iterable


def _spelling(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '\u2019\xa0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[-+\u2212]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {
    decimal: str.maketrans(f"{decimal}\u2212", ".-", f"{grouping} '\u2019\xa0\u202f")
    for decimal, grouping in (".,", ",.")
}


class StoredNumber(str):
    """A sheet's number, to which the decimal mark of the numbers typed as text does not apply."""


def is_code(cell: str) -> bool:
    """Whether it has more digits than a float64 keeps."""
    return len(cell) > 15 and cell.isdecimal() and int(cell[:20]) > 2**53


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def parse_number(cell: str, decimal: str | None) -> float | None:
    """Return the cell's value, or None. Without a known decimal mark, 1,234 has no value."""
    if decimal is None and "," in cell:
        return None
    mark = decimal or "."
    return float(cell.translate(_PLAIN[mark])) if _SPELLINGS[mark].fullmatch(cell) else None


def format_number(value: float) -> str:
    """Return the shortest text that reads back as the same value."""
    return repr(float(value)).removesuffix(".0")


def infer_decimal(cells: Iterable[str]) -> str | None:
    """Return the mark that more cells need in order to be numbers, or None on a tie."""
    point, comma = _SPELLINGS["."], _SPELLINGS[","]
    lead = sum(bool(point.fullmatch(cell)) - bool(comma.fullmatch(cell)) for cell in cells)
    return "." if lead > 0 else "," if lead < 0 else None
