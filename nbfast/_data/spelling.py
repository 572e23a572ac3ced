"""Columns of text that hold numbers or dates: whether one does, and its values."""

import re
from collections.abc import Sequence
from typing import Any

from nbfast._base.messages import Column, Message, Option, Remedy
from nbfast._data.cells import Factor
from nbfast._data.dates import DATE, ORDERS, parse_date, readings
from nbfast._data.numerals import infer_decimal, is_code, is_number, parse_number

FEW = 10  # so many values are categories, whatever they look like
NUMBER = re.compile(r"[-+\u2212$€£<>]{0,2}(?!0\d)([.,]?\d[\d.,' ]*?(?:[eE][-+]?\d+)?)\s*(%|€| [^\d\s]{1,4})?")
FRACTION = re.compile(r"[.,]0*[1-9]")
OR_LIST_IT = Message(", or list it in ", Option("categorical_features"))
# A column's *spelling* is its decimal mark, or the order of its dates' fields; "" for dates that need none.
DECIMAL_MARKS = (".", ",")


def find_spelling(factor: Factor, where: Column, is_declared: bool) -> str | None:
    """None for a column of categories. One that was declared as such needs more signs to be anything else."""
    if len(factor.values) <= 2 or not all(isinstance(value, str | bytes) for value in factor.values):
        return None
    are_many = len(factor.values) > FEW
    if not any(pattern.fullmatch(_text(factor.values[0])) for pattern in (DATE, NUMBER)) and factor.values[0]:
        return None
    texts = list(filter(None, map(_text, factor.values)))
    if all(map(DATE.fullmatch, texts)):
        return _find_order(texts, where) if are_many else None
    signs = are_many, any(map(FRACTION.search, texts))
    if not (all if is_declared else any)(signs) or not all(map(NUMBER.fullmatch, texts)):
        return None
    if any(map(is_code, texts)):
        return None
    mark = infer_decimal(texts)
    if not (odd := [text for text in texts if parse_number(text, mark) is None]):
        return mark or "."
    parts = [found.groups() for text in texts if (found := NUMBER.fullmatch(text))]
    numerals, units = zip(*parts, strict=True)
    # No version, and no room number.
    if are_many and all(map(is_number, numerals)) and len(set(units) - {None}) < 2:
        remedy = Remedy("numbers", "convert it to numbers")
        doubt = f" holds numbers as text, but {odd[0]!r} has no one clear value; "
        raise ValueError(Message(where, doubt, remedy, OR_LIST_IT))
    return None


def read_text(factor: Factor, spelling: str, where: Column) -> Factor:
    """With numbers or dates in place of its text. Blanks are missing."""
    texts = [_text(value) for value in factor.values if isinstance(value, str | bytes)]
    if not spelling and any(texts) and all(map(DATE.fullmatch, filter(None, texts))):
        spelling = _find_order(list(filter(None, texts)), where) or ""
    is_numeric, values = spelling in DECIMAL_MARKS, list[Any]()
    for value in factor.values:
        if not isinstance(value, str | bytes):
            values.append(value)
            continue
        text = _text(value)
        values.append(parse_number(text, spelling) if is_numeric else parse_date(text, spelling or "ymd"))
        if text and values[-1] is None:
            wanted = "be numeric" if is_numeric else f"hold dates, {ORDERS[spelling or 'ymd']}"
            row = factor.first_row(value)
            raise ValueError(Message(where, f" must {wanted}, but holds {value!r} in ", row))
    return Factor(values, factor.codes)


def _text(value: str | bytes) -> str:
    return (value.decode("latin-1") if isinstance(value, bytes) else value).strip()


def _find_order(texts: Sequence[str], where: Column) -> str | None:
    """None if they only look like dates."""
    by_order = readings(texts)
    fitting = [order for order, dates in by_order.items() if None not in dates]
    if len(fitting) < 2:
        # Where nearly all fit one order, reading them names the cell that does not.
        best = min(by_order, key=lambda order: by_order[order].count(None))
        return best if 2 * by_order[best].count(None) < len(texts) else None
    one, other = fitting[:2]
    pairs = zip(texts, by_order[one], by_order[other], strict=True)
    if doubt := next(((text, a, b) for text, a, b in pairs if a != b), None):
        text, first, second = doubt
        found = (
            f" holds dates that can be read in two ways: {text!r} is {first:%Y-%m-%d} "
            f"with the {ORDERS[one]}, and {second:%Y-%m-%d} with the {ORDERS[other]}; "
        )
        remedy = Remedy("dates", "convert it, as pandas.to_datetime does with dayfirst=True or False")
        raise ValueError(Message(where, found, remedy, OR_LIST_IT))
    return one
