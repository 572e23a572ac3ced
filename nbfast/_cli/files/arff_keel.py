"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. No kept library reads all that Weka writes."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from .raw_table import RawTable
from .source import check_cells

# No group here is possessive: before 3.11.5, Python matches those wrongly.
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_OUTPUTS = re.compile(r"@outputs?\s+(.*)", re.IGNORECASE)
_NUMERIC = re.compile(r"(?:integer|real|numeric)\b", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},]+")
_PLAIN_ROW = re.compile(r"""[^\s'"{}%<]*[^\s'"{}%<,]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's letters for the parts of a date, and strptime's.
_DATE_PARTS = {
    **{"yyyy": "Y", "yy": "y", "MMMM": "B", "MMM": "b", "MM": "m", "M": "m", "dd": "d", "d": "d", "DDD": "j"},
    **{"HH": "H", "H": "H", "hh": "I", "h": "I", "mm": "M", "m": "M", "ss": "S", "s": "S", "SSS": "f"},
    **{"EEEE": "A", "EEE": "a", "a": "p", "XXX": "z", "X": "z", "Z": "z", "zzz": "Z", "z": "Z"},
}


class _Attribute(NamedTuple):
    name: str
    kind: str  # "numeric", "string", "date", or "{" for categories
    details: list[str]  # the categories, or the date's format


def is_arff(text: str) -> bool:
    opening = re.search(r"^[ \t]*([^%\s].{0,10})", text, re.MULTILINE)
    return bool(opening and re.match(r"@(?:relation|attribute)\s", opening[1], re.IGNORECASE))


def read_arff(text: str) -> RawTable:
    lines = [line.strip() for line in text.split("\n")]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    if start is None:
        raise ValueError("the ARFF file has no @data line")
    outputs = [name for match in map(_OUTPUTS.match, lines[:start]) if match for name in match[1].split(",")]
    row_numbers = [n for n, line in enumerate(lines[start:], start + 1) if line and line[0] != "%"]
    declared = enumerate(map(_ATTRIBUTE.match, lines[:start]), 1)
    attributes = [_read_attribute(match, number) for number, match in declared if match]
    check_cells(len(row_numbers) * len(attributes))
    defaults = [one.details[0] if one.kind == "{" else "0" for one in attributes]
    words = {value for one in attributes for value in one.details}
    known = None if any(one.kind == "string" for one in attributes) else words
    cells = np.empty((len(row_numbers), len(attributes) + 1), object)
    for row, number in enumerate(row_numbers):
        if (values := _read_row(lines[number - 1], defaults, known)) is None or len(values) != cells.shape[1]:
            raise ValueError(f"line {number} does not have one value per attribute")
        cells[row] = values

    names, has_weights = [one.name for one in attributes], bool((cells[:, -1] != "1").any())
    table = RawTable(
        names=names + ["weight"] * has_weights,
        columns=list(cells.T[: len(names) + has_weights]),
        form=["ARFF or KEEL"],
        row_numbers=row_numbers,
        row_word="line",
        categorical={j for j, one in enumerate(attributes) if one.kind in ("{", "string")},
        ignored={len(names)} if has_weights else set(),
        row_weights=len(names) if has_weights else None,
    )
    for index, attribute in enumerate(attributes):
        _apply_type(table, index, attribute)
    for name in (_unquote(name.strip()) for name in outputs):
        table.outputs.append(names.index(name) if name in names else table.find(name, "@outputs"))
    return table


def _read_attribute(match: re.Match[str], line: int) -> _Attribute:
    kind, *rest = [token for token in _TOKEN.findall(match[2]) if token[0] != "%"] or [""]
    name, kind = _unquote(match[1]), kind.lower().partition("%")[0]
    if _NUMERIC.match(kind):  # KEEL adds a range.
        return _Attribute(name, "numeric", [])
    if kind in ("string", "date"):  # The attribute's weight may follow.
        return _Attribute(name, kind, [_unquote(token) for token in rest[:1] if token != "{"])
    if kind == "{" and "}" in rest[1:]:
        return _Attribute(name, kind, [_unquote(token) for token in rest[: rest.index("}")] if token != ","])
    raise ValueError(f"line {line} declares a {kind or 'typeless'} attribute, which no column can hold")


def _read_row(line: str, defaults: list[str], known: Collection[str] | None) -> list[str] | None:
    """Return its values, which are empty where missing, and then its weight. None if it is malformed.

    A percent sign starts a comment, but not within a word that is `known` as a value. With None, any is.
    """
    if _PLAIN_ROW.fullmatch(line):
        return ["" if cell == "?" else cell for cell in line.split(",")] + ["1"]
    tokens, weight = list[str](), "1"
    for token in _TOKEN.findall(line):
        is_value = token[0] in "'\"" or (token[0] != "%" and (known is None or token in known))
        if "%" in token and not is_value:
            tokens += filter(None, token.split("%")[:1])
            break
        tokens.append(token)
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
        weight, tokens = tokens[-2], tokens[:-3]
    if any(token[0] in "'\"" and not re.fullmatch(_QUOTED, token) for token in tokens):
        return None
    if tokens[0] == "{":
        inner, values = [token for token in tokens if token not in "{},"], [*defaults, weight]
        places = [int(place) for place in inner[::2] if place.isdecimal() and int(place) < len(defaults)]
        if 2 * len(places) != len(inner) or "}" not in tokens:
            return None
        for place, token in zip(places, inner[1::2], strict=True):
            values[place] = _as_value(token)
        return values
    # Nothing between two commas is a missing value, but MOA ends each row with a comma.
    pairs = zip([",", *tokens], tokens, strict=False)
    values = [_as_value(token) for before, token in pairs if token != "," or before == ","]
    return values + [""] * (tokens[-1] == "," and len(values) < len(defaults)) + [weight]


def _as_value(token: str) -> str:
    return "" if token in (",", "?", "<null>") else _unquote(token)


def _unquote(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token

    def escaped(match: re.Match[str]) -> str:
        octal, unicode, other = match.groups()
        return _ESCAPES.get(other, other) if other else chr(int(octal, 8) if octal else int(unicode, 16))

    return re.sub(r"\\(?:([0-7]{1,3})|u([0-9a-fA-F]{4})|(.))", escaped, token[1:-1])


def _apply_type(table: RawTable, index: int, attribute: _Attribute) -> None:
    cells, allowed = table.columns[index], {"", *attribute.details}
    if attribute.kind == "numeric":
        with suppress(ValueError):
            table.columns[index] = np.where(cells == "", "nan", cells).astype(np.float64)
            return
        allowed |= set(cells[pd.notna(pd.to_numeric(cells, errors="coerce"))])
    if attribute.kind in ("numeric", "{") and not allowed.issuperset(cells):
        row = next(row for row, cell in enumerate(cells) if cell not in allowed)
        raise ValueError(f"{table.place(row, index)}: {cells[row][:40]!r} is not of the declared type")
    if attribute.kind == "date" and attribute.details:
        _respell_dates(table, index, attribute.details[0])


def _respell_dates(table: RawTable, index: int, pattern: str) -> None:
    def part(match: re.Match[str]) -> str:
        return match[1] if match[1] is not None else f"%{_DATE_PARTS.get(match[0], '?')}"

    form, dates = re.sub(r"'([^']*)'|([a-zA-Z])\2*", part, pattern), table.columns[index].copy()
    for row in np.flatnonzero(dates != "").tolist():
        try:
            date = datetime.strptime(dates[row], form)
        except (ValueError, re.error):
            table.categorical.add(index)
            table.warnings.append(
                f"{table.place(row, index)}: cannot read {dates[row]!r} as {pattern!r}, so the column is text"
            )
            return
        is_past = "%y" in form and date.year > datetime.now().year + 20  # Java's rule for two digits.
        dates[row] = str(date.replace(year=date.year - 100 * is_past))
    table.columns[index] = dates
