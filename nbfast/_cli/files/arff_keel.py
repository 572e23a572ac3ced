"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

import arff
import numpy as np

from .raw_table import RawTable
from .source import check_cells, parsing

_OPENING = re.compile(r"(?:\s|%[^\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_OUTPUTS = re.compile(r"@outputs?\s+(.*)", re.IGNORECASE)
_NUMERIC = re.compile(r"(?:integer|real|numeric)\b", re.IGNORECASE)


def is_arff(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_arff(text: str) -> RawTable:
    lines = [line.strip() for line in text.split("\n")]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    if start is None:
        raise ValueError("the ARFF file has no @data line")
    outputs = [name for match in map(_OUTPUTS.match, lines[:start]) if match for name in match[1].split(",")]
    row_numbers = [n for n, line in enumerate(lines[start:], start + 1) if line and line[0] != "%"]
    check_cells(len(row_numbers) * sum(bool(_ATTRIBUTE.match(line)) for line in lines[:start]))
    with parsing("ARFF or KEEL"):
        try:
            parsed = arff.load(_as_plain_arff(lines, start))
        except arff.BadDataFormat as error:  # Its own message fails on a row that holds a percent sign.
            raise ValueError(f"line {error.line} does not have one value per attribute") from error

    names = [name for name, _ in parsed["attributes"]]
    cells = np.array(parsed["data"], dtype=object).reshape(len(row_numbers), len(names))
    categorical = {index for index, (_, kind) in enumerate(parsed["attributes"]) if kind != "NUMERIC"}
    table = RawTable(
        names=names,
        columns=[
            np.array([cell or "" for cell in column], dtype=object)
            if index in categorical
            else column.astype(np.float64)
            for index, column in enumerate(cells.T)
        ],
        form=["ARFF or KEEL"],
        row_numbers=row_numbers,
        row_word="line",
        categorical=categorical,
    )
    table.outputs = [table.find(name.strip(" \t'\""), "@outputs") for name in outputs]
    return table


def _as_plain_arff(lines: list[str], start: int) -> Iterator[str]:
    """Respell the lines for liac-arff, one for one so that its line numbers hold."""
    for line in lines[:start]:
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            # Ranges are unknown to it, it truncates reals in `integer` columns, and it has no dates.
            if _NUMERIC.match(kind):
                kind = "numeric"
            elif kind.lower().startswith("date"):
                kind = "string"
            elif "}" in kind:
                kind = re.sub(r"\}\s*%[^}]*$", "}", kind)
            yield f"@attribute {name} {kind}"
        elif line.lower().startswith("@relation"):
            yield "@relation table"
        else:
            yield line
    for line in lines[start:]:
        yield line.replace("<null>", "?")
