"""Columns of codes with labels, as Stata has them: whether the codes or the labels are their values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbfast._data.cells import Cell
from nbfast._data.matching import UNSEEN, match_loosely
from nbfast._data.numerals import format_number, parse_number

from .columns import without_marked
from .raw_table import RawTable, abridge


def settle_for_fit(table: RawTable) -> None:
    """Labels on some values only, as "refused" among ages or at the ends of a scale, leave them numbers."""
    partly = []
    for index, labels in table.value_labels.items():
        codes = _codes(table, index)
        are_labelled = np.isin(codes[~np.isnan(codes)], list(labels))
        if are_labelled.all():
            table.categorical.add(index)
        elif are_labelled.any():
            partly.append(table.names[index])
        is_text = are_labelled.all() or _stand_for_numbers(labels)
        table.columns[index] = spell(codes, _told_apart(labels)) if is_text else codes
    if partly:
        doubt = f"read as numbers, though some values have a label: {abridge(partly)}"
        table.warnings.append(f"{doubt}; name any code for a missing value in --missing")


def settle_for_model(table: RawTable, index: int, known: Sequence[Cell] | None) -> None:
    """Each value becomes what the model has: a number, or one of the `known` categories."""
    if index not in table.value_labels:
        return
    codes, labels = _codes(table, index), _told_apart(table.value_labels[index])
    del table.value_labels[index]
    stand_for_numbers = _stand_for_numbers(labels)
    if known is None:
        table.columns[index] = spell(codes, labels) if stand_for_numbers else codes
        return
    by_label, by_code = match_loosely(known, list(labels.values())), match_loosely(known, list(labels))
    for code, label_place, code_place in zip(list(labels), by_label, by_code, strict=True):
        if label_place == UNSEEN and code_place != UNSEEN and not stand_for_numbers:
            del labels[code]
    table.columns[index] = spell(codes, labels)


def spell(codes: NDArray[Any], labels: Mapping[float, str]) -> NDArray[Any]:
    """Each code's label, or else its digits. A gap is empty."""
    distinct, places = np.unique(codes, return_inverse=True)
    texts = ["" if np.isnan(code) else labels.get(code, format_number(code)) for code in distinct.tolist()]
    return np.array(texts, object)[places]


def _codes(table: RawTable, index: int) -> NDArray[Any]:
    """A marker may name a code or its label."""
    codes = without_marked(table.columns[index], table.missing, table.decimal)
    marked = [code for code, label in table.value_labels[index].items() if label in table.missing]
    return np.where(np.isin(codes, marked), np.nan, codes)


def _told_apart(labels: Mapping[float, str]) -> dict[float, str]:
    uses = Counter(labels.values())
    return {
        code: label if uses[label] == 1 else f"{label} ({format_number(code)})"
        for code, label in labels.items()
    }


def _stand_for_numbers(labels: Mapping[float, str]) -> bool:
    """Stata's `encode` turns the texts 10 and 25 into the codes 1 and 2, which are not the values."""
    are_others = [parse_number(label, ".") not in (None, code) for code, label in labels.items()]
    return sum(are_others) > len(labels) / 2
