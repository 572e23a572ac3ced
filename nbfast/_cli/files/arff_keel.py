"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Collection
from datetime import datetime

import arff
import numpy as np

from .raw_table import RawTable
from .source import check_cells, parsing

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_OPENING = re.compile(r"(?:\s|%[^\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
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


def is_arff(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_arff(text: str) -> RawTable:
    """liac-arff gets the lines respelled, one for one so that its line numbers hold."""
    lines = [line.strip() for line in text.split("\n")]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    if start is None:
        raise ValueError("the ARFF file has no @data line")
    outputs = [name for match in map(_OUTPUTS.match, lines[:start]) if match for name in match[1].split(",")]
    row_numbers = [n for n, line in enumerate(lines[start:], start + 1) if line and line[0] != "%"]
    names, kinds, date_formats, with_percent = _respell_header(lines, start)
    check_cells(len(row_numbers) * len(names))
    has_strings, weights = kinds.count("string") > len(date_formats), []
    for number in row_numbers:
        lines[number - 1], weight = _respell_row(
            lines[number - 1], len(names), None if has_strings else with_percent
        )
        weights.append(weight)
    with parsing("ARFF or KEEL"):
        try:
            cells = np.array(arff.load(lines)["data"], dtype=object).reshape(len(row_numbers), len(names))
        except arff.BadDataFormat as error:  # Its own message fails on a row that holds a percent sign.
            raise ValueError(f"line {error.line} does not have one value per attribute") from error

    columns = [
        column.astype(np.float64) if kind == "numeric" else np.array([cell or "" for cell in column], object)
        for kind, column in zip(kinds, cells.T, strict=True)
    ]
    has_weights = any(weight != "1" for weight in weights)
    table = RawTable(
        names=names + ["weight"] * has_weights,
        columns=columns + [np.array(weights, object)] * has_weights,
        form=["ARFF or KEEL"],
        row_numbers=row_numbers,
        row_word="line",
        categorical={j for j, kind in enumerate(kinds) if kind != "numeric" and j not in date_formats},
        ignored={len(names)} if has_weights else set(),
        row_weights=len(names) if has_weights else None,
    )
    for index, pattern in date_formats.items():
        if pattern:
            _respell_dates(table, index, pattern)
    for name in (_unquote(name.strip()) for name in outputs):
        table.outputs.append(names.index(name) if name in names else table.find(name, "@outputs"))
    return table


def _respell_header(lines: list[str], start: int) -> tuple[list[str], list[str], dict[int, str], set[str]]:
    """Return the names, their types, the dates' formats, and the categories that hold a percent sign."""
    names, kinds, date_formats, with_percent = list[str](), list[str](), dict[int, str](), set[str]()
    for number, line in enumerate(lines[: start - 1]):
        if line.lower().startswith("@relation"):
            lines[number] = "@relation table"
        elif attribute := _ATTRIBUTE.match(line):
            kind, *rest = [token for token in _TOKEN.findall(attribute[2]) if token[0] != "%"] or [""]
            kind = kind.lower().partition("%")[0]
            if _NUMERIC.match(kind):  # It knows no ranges, and truncates reals in `integer` columns.
                kind = "numeric"
            elif kind == "date":
                date_formats[len(names)] = _unquote(rest[0]) if rest and rest[0] != "{" else ""
                kind = "string"
            elif kind == "{" and "}" in rest:  # The attribute's weight may follow.
                values = [token for token in rest[: rest.index("}")] if token != ","]
                with_percent.update(value for value in values if "%" in value)
                kind = "{" + ",".join(map(_requote, values)) + "}"
            elif kind == "relational":
                raise ValueError(
                    f"line {number + 1} declares a relational attribute, which no column can hold"
                )
            lines[number] = f"@attribute a{len(names)} {kind}"
            names.append(_unquote(attribute[1]))
            kinds.append(kind)
    return names, kinds, date_formats, with_percent


def _respell_row(line: str, width: int, with_percent: Collection[str] | None) -> tuple[str, str]:
    """Return it with commas between the values, and its weight.

    A percent sign starts a comment, but not within a word that may be a value. With None, any word may.
    """
    if _PLAIN_ROW.fullmatch(line):
        return line, "1"
    tokens, weight = list[str](), "1"
    for token in _TOKEN.findall(line):
        is_value = token[0] in "'\"" or (token[0] != "%" and (with_percent is None or token in with_percent))
        if "%" in token and not is_value:
            tokens += filter(None, token.split("%")[:1])
            break
        tokens.append(token)
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
        weight, tokens = tokens[-2], tokens[:-3]
    if tokens[0] == "{":
        inner = [token for token in tokens if token not in "{},"]
        if len(inner) % 2 or "}" not in tokens or not all(map(str.isdecimal, inner[::2])):
            return line, weight  # To be refused.
        pairs = zip(inner[::2], map(_requote, inner[1::2]), strict=True)
        return "{" + ",".join(map(" ".join, pairs)) + "}", weight
    # Nothing between two commas is a missing value, but MOA ends each row with a comma.
    values = [
        "?" if token == "," else _requote(token)
        for before, token in zip([",", *tokens], tokens, strict=False)
        if token != "," or before == ","
    ]
    return ",".join(values + ["?"] * (tokens[-1] == "," and len(values) < width)), weight


def _unquote(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token

    def escaped(match: re.Match[str]) -> str:
        octal, unicode, other = match.groups()
        return _ESCAPES.get(other, other) if other else chr(int(octal, 8) if octal else int(unicode, 16))

    return re.sub(r"\\(?:([0-7]{1,3})|u([0-9a-fA-F]{4})|(.))", escaped, token[1:-1])


def _requote(token: str) -> str:
    if token in ("?", "<null>"):
        return "?"
    if token[0] not in "'\"" and not re.search(r"""['"\\]""", token):
        return token
    if token[0] in "'\"" and not re.fullmatch(_QUOTED, token):
        return token  # Unclosed, and so to be refused.
    return "'" + re.sub(r"""['"\\\r\n]""", lambda match: f"\\{ord(match[0]):03o}", _unquote(token)) + "'"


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
