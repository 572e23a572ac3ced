"""Warns of columns and targets that are not what they are taken for, and so fake a good result."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from nbfast._base.alerts import each_of, warn_of_data
from nbfast._base.arrays import Bools, Floats, Indices, Ints, Labels
from nbfast._base.messages import Message, Remedy, TableName
from nbfast._data.cells import NUMERIC_KINDS, Cell
from nbfast._data.columns import Columns
from nbfast._data.encoding import Encoding
from nbfast._data.times import kind_of_time

FEW = 10  # so many values are categories, whatever they look like
AT_EACH_END = 100  # of the columns of whole numbers. Ids stand at an end, and a wide table must stay quick.
MOST_COUNTERS = 3  # more columns that each hold 1 to n are ranks
STRAYS = 0.05  # of the disagreements that chance would give among the rows of one code

ID_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|^(?i:(?:row.?)?index)$|[a-z]I[dD]$")
UNNAMED = ("column_1", "Unnamed: 0")  # as the command and pandas call a first column
SUBJECT_NAME = re.compile(
    r"(?i)(?:patient|subject|participant|speaker|donor)s?[\W_]*(?:n[bo]?r?|num(?:ber)?|code|key|name)?\W*$"
)
NUMBER = re.compile(r"\s*[-+$€£<>]{0,2}(?!0\d)[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?\s*(?:%|€| [^\d\s]{1,4})?\s*")
FRACTION = re.compile(r"[.,]0*[1-9]")
DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])(?:\d\d?|[A-Za-z]{3})\2\d{2,4}"
    r"|(?:\d\d?\.? [A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?),? (?:19|20)\d\d)(?:,?[ T]\d.*)?"
)

TRAPS = {
    "id": (" looks like a row id, which leaks the label in a sorted table; ", "leave it out"),
    "subject": (
        " looks like a code for a patient or another subject, and decides the label, so each row is "
        "recognized by the others of its code; ",
        "pass it as groups instead, to evaluate or to the soft method",
    ),
    "numbers": (
        " holds numbers stored as text, so each is a category of its own; ",
        "convert it, as pandas.to_numeric does, or list it in categorical_features",
    ),
    "dates": (
        " holds dates stored as text, so each is a category of its own; ",
        "convert it, as pandas.to_datetime does, or list it in categorical_features",
    ),
}


def warn_of_columns(
    columns: Columns, encoding: Encoding, values: Floats, labels: Ints, listed: set[int], grouped: bool
) -> None:
    """`values` are the encoded ones, and `listed` the columns that the caller named as categorical."""
    found, coded = dict[int, str](), []
    for j, categories in encoding.categories.items():
        if j not in listed and (kind := _stored_as_text(categories, j, columns)):
            found[j] = kind
        elif len(categories) > max(FEW, columns.n_rows / 2):
            found[j] = "id"
        elif len(categories) >= FEW:
            coded.append(j)
    whole = _whole_columns(encoding)
    found |= dict.fromkeys(_numeric_ids(columns, encoding, values, whole), "id")
    for j in () if grouped else _agreeing_in_sample(values, labels, coded + whole):
        if _is_subject_code(columns, j, labels, j in encoding.categories):
            found[j] = "subject"
    for kind, (finding, remedy) in TRAPS.items():
        if chosen := sorted(j for j in found if found[j] == kind):
            warn_of_data(each_of(list(map(columns.describe, chosen))), finding, Remedy(kind, remedy, chosen))


def warn_of_target(classes: Labels, sizes: Indices) -> None:
    """Many classes are believed where they are numbered from 0 or 1, and their sizes follow no curve."""
    if classes.dtype.kind not in NUMERIC_KINDS + "m" or len(classes) <= 2 * FEW:
        return
    # A few numbers may have no row.
    are_numbered = classes.dtype.kind != "m" and classes[0] in (0, 1) and classes[-1] <= 1.1 * len(classes)
    follow_a_curve = sizes.max() > 3 * sizes.min() and np.diff(sizes).var() < sizes.var()
    if not are_numbered or follow_a_curve or len(classes) > FEW**2 or sizes.mean() < FEW / 2:
        finding = f" looks like a quantity: each of its {len(classes):,} numbers is taken for a class; "
        advice = "cut it into a few ranges, as pandas.cut(y, 3, labels=False) does, or pass classes as text"
        remedy = Remedy("quantity", advice)
        warn_of_data(Message(TableName("y"), finding, remedy))


def _stored_as_text(categories: Sequence[Cell], j: int, columns: Columns) -> str | None:
    if len(categories) <= 2 or ID_NAME.search(columns.names[j]) or SUBJECT_NAME.search(columns.names[j]):
        return None
    first = (value.decode("latin-1") if isinstance(value, bytes) else value for value in categories[: FEW**2])
    texts = [text for text in first if isinstance(text, str) and text.strip()]
    if texts and all(map(NUMBER.fullmatch, texts)) and not DATE.fullmatch(texts[0]):
        signs = len(categories) > FEW, any(map(FRACTION.search, texts))
        return "numbers" if (all if j in columns.declared_categorical else any)(signs) else None
    return "dates" if len(texts) > FEW and all(map(DATE.fullmatch, texts)) else None


def _whole_columns(encoding: Encoding) -> list[int]:
    """Those whose ends are whole numbers, with room for many between them."""
    low, high = encoding.low, encoding.high
    may_be = (high - low >= FEW - 1) & (low == np.floor(low)) & (high == np.floor(high))
    found = np.flatnonzero(may_be & ~encoding.categorical)
    return [*found[:AT_EACH_END].tolist(), *found[AT_EACH_END:][-AT_EACH_END:].tolist()]


def _whole_codes(columns: Columns, j: int) -> Indices | None:
    """Each row's rank among the column's values, unless it holds fractions or times."""
    factor = columns.factor_as_given(j)
    if kind_of_time(factor.values[0]) or any(value % 1 for value in factor.values):
        return None
    return np.append(np.argsort(np.argsort(factor.values)), -1)[factor.codes]


def _numeric_ids(columns: Columns, encoding: Encoding, values: Floats, whole: list[int]) -> list[int]:
    """They tell the rows apart, and are named, placed or ordered as ids are."""
    if not whole:
        return []
    n_rows, ids = columns.n_rows, []
    counts_rows: Bools = (encoding.high - encoding.low)[whole] == n_rows - 1
    counts_rows &= counts_rows.sum() <= MOST_COUNTERS
    begins_rising: Any = (np.diff(values[whole, :FEW]) > 0).all(axis=1)
    for j, counts, rises in zip(whole, counts_rows.tolist(), begins_rising.tolist(), strict=True):
        is_named, name = ID_NAME.search(columns.names[j]), columns.names[j]
        is_suspect = is_named or counts or name in UNNAMED or (rises and (np.diff(values[j]) > 0).all())
        codes = _whole_codes(columns, j) if is_suspect else None
        if codes is not None and codes.max() + 1 > (n_rows / 2 if is_named else max(n_rows, FEW) - 1):
            ids.append(j)
    return ids


def _agreeing_in_sample(values: Floats, labels: Ints, among: list[int]) -> list[int]:
    """The columns in which equal values have equal labels, on rows enough to hold some dozen such pairs."""
    if not among:
        return []
    rows = _scattered_rows(len(labels))
    sample, labels = values[np.array(among)[:, None], rows], labels[rows]
    order = sample.argsort(axis=1)
    sample.sort(axis=1)
    are_equal, differ = sample[:, 1:] == sample[:, :-1], np.diff(labels[order]) != 0
    allowed = 2 * STRAYS * np.mean(np.diff(labels) != 0) * are_equal.sum(axis=1)
    return [among[i] for i in np.flatnonzero((are_equal & differ).sum(axis=1) < allowed)]


@lru_cache(4)
def _scattered_rows(n_rows: int) -> Indices:
    """Like a random draw, whose import alone would take longer than a short table's search."""
    drawn = np.arange(8 * math.isqrt(n_rows)) ** 2 * math.sqrt(2) % 1 * n_rows
    return np.array(list(dict.fromkeys(drawn.astype(np.intp).tolist())))


def _is_subject_code(columns: Columns, j: int, labels: Ints, is_categorical: bool) -> bool:
    codes = columns.factor(j).codes if is_categorical else _whole_codes(columns, j)
    if codes is None:
        return False
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    sizes, shares = np.bincount(codes), np.bincount(labels) / len(labels)
    is_repeated = sizes[sizes > 1].sum() > len(codes) / 2
    if len(sizes) < max(FEW, 3 * len(shares)) or not is_repeated or sizes.max() > len(codes) / 5:
        return False
    label_of = np.empty(len(sizes), np.intc)
    label_of[codes] = labels
    chance, n_others = 1 - shares @ shares, len(codes) - len(sizes)
    # With few rows, or hardly a second class, they may all agree by luck.
    if chance * n_others < FEW / 2 or np.sum(label_of[codes] != labels) > STRAYS * chance * n_others:
        return False
    is_named = ID_NAME.search(columns.names[j]) or SUBJECT_NAME.search(columns.names[j])
    is_in_runs = np.count_nonzero(np.diff(codes)) < len(sizes)
    # A measurement may decide the label too, but by its size: near values then have the same label.
    return bool(is_categorical or is_named or is_in_runs or np.mean(np.diff(label_of) != 0) > chance / 2)
