"""Says which class a vector of scores, or each column of a matrix, belongs to."""

import re

import numpy as np

from nbfast._base.arrays import Floats, LabelsLike, NumbersLike
from nbfast._data.frames import labels_of
from nbfast._data.numbers import read_ranks
from nbfast._data.times import comparable
from nbfast.metrics._classes import Coded, Label, list_classes, read_class_list


def read_scores(
    truth: Coded, scores: NumbersLike, labels: LabelsLike | None, name: str
) -> tuple[Floats, list[Label]]:
    """The scores, and every class of the problem. For a matrix, those are in the order of its columns."""
    values = read_ranks(scores, name, len(truth))
    if labels is None and values.ndim == 2 and (named := classes_named(scores, truth.classes)):
        return values, named
    classes = truth.classes if labels is None else read_class_list(labels, truth)
    if unlisted := set(truth.classes).difference(classes):
        row = np.argmax(truth.rows_of(label := min(unlisted)))
        raise ValueError(f"y_true has {label!r} in row {row}, which is not in labels")
    if values.ndim == 2 and values.shape[1] != len(classes):
        raise ValueError(
            f"{name} has {values.shape[1]} columns, but the classes are {len(classes)} "
            f"({list_classes(classes)}); labels must name the class of each column, in order"
        )
    return values, classes


def classes_named(scores: NumbersLike, classes: list[Label]) -> list[Label] | None:
    """Each column's class, if a frame's names are the classes: as they are, or as in P(low) and P(high)."""
    names = labels_of(scores) or ()
    for fold in str, str.casefold:
        texts = [fold(_spelled(name)) for name in names]
        by_text = {fold(_spelled(label)): label for label in classes}
        if not len(set(texts)) == len(texts) == len(by_text) == len(classes):
            continue
        for text in by_text:
            for found in re.finditer(re.escape(text), texts[0]):
                lead, tail = texts[0][: found.start()], texts[0][found.end() :]
                if set(texts) == {lead + other + tail for other in by_text}:
                    cores = [name[len(lead) : len(name) - len(tail)] for name in texts]
                    # Names that only count the columns were not meant as classes.
                    counts = ([str(j + first) for j in range(len(names))] for first in (0, 1))
                    return None if cores in counts else [by_text[core] for core in cores]
    return None


def _spelled(label: object) -> str:
    label = comparable(label)
    text = label.decode("latin-1") if isinstance(label, bytes) else str(label)
    return text.removesuffix(".0").removesuffix(" 00:00:00")


def refuse_vector_for_many(classes: list[Label], pos_label: Label | None, name: str) -> None:
    if len(classes) > 2 and pos_label is None:
        raise ValueError(
            f"there are {len(classes)} classes ({list_classes(classes)}), so {name} needs a column for each; "
            "or give pos_label for one class against the rest"
        )
