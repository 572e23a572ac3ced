"""LIBSVM's and SVMlight's sparse rows: a label, then index:value pairs."""

import io
import re
from itertools import islice, pairwise

from nbfast._base.limits import check_shape

from .options import ReadOptions
from .raw_table import RawTable
from .source import check_cells, parsing

# No group here is possessive: before 3.11.5, Python matches those wrongly.
_NUMBER = r"[-+]?(?:(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf)"
_ROW = re.compile(rf"{_NUMBER}(?:\s++qid:\d++)?(?:\s++\d++:{_NUMBER})*", re.IGNORECASE)
_FILLED_LINE = re.compile(r"^[ \t]*+([^#\s][^#\n]{0,1000})", re.MULTILINE)
_OPENING = re.compile(r"\S++(?:\s++(?:qid|\d++):[^\s:,;]++)+(?:\s++\d++:?)?\s*")
_LINES_TRIED = 50


def is_libsvm(text: str) -> bool:
    lines = [match[1] for match in islice(_FILLED_LINE.finditer(text), _LINES_TRIED)]
    # A row may be empty.
    several = [line for line in lines if ":" in line or not _ROW.fullmatch(line.strip())]
    if not several or not all(map(_OPENING.fullmatch, several[:3])):
        return False
    # Nor is a number beside a time of day, as in 5 10:30.
    return not all(re.fullmatch(r"\S+\s+\d\d:[0-5]\d\s*", line) for line in several)


def read_libsvm(text: str, options: ReadOptions) -> RawTable:
    from scipy.sparse import hstack
    from sklearn.datasets import load_svmlight_file

    check_cells(text.count(":") + text.count("\n"))
    lines = enumerate((line.partition("#")[0].strip() for line in text.split("\n")), 1)
    rows = {number: line for number, line in lines if line}
    for number, line in rows.items():  # Its errors name no line.
        if not _ROW.fullmatch(line):
            raise ValueError(f"line {number} is not one label followed by index:value pairs, as in LIBSVM")
        if any(a >= b for a, b in pairwise(map(int, re.findall(r"(\d++):", line)))):
            raise ValueError(f"the indices on line {number} do not rise, as LIBSVM needs")
    with parsing("LIBSVM"):
        X, y = load_svmlight_file(io.BytesIO("\n".join(rows.values()).encode()), zero_based=True)
    # A file of new rows does not mention the columns that are 0 throughout.
    needed = [int(m[1]) for name in options.known_names if (m := re.fullmatch(r"feature_(\d+)", name))]
    first = int(0 not in needed and 0 not in X.indices)
    X.resize(len(y), max(X.shape[1], *(index + 1 for index in [0, *needed])))
    check_shape(len(y), X.shape[1], "the table")
    names = ["label", *(f"feature_{index}" for index in range(first, X.shape[1]))]
    table = RawTable.of_matrix(hstack([y[:, None], X[:, first:]]), names, "LIBSVM")
    table.row_numbers, table.row_word, table.outputs = list(rows), "line", [0]
    table.warnings += ["the qid fields are not read"] * any("qid" in line for line in rows.values())
    return table
