"""Says which class a vector of scores, or each column of a matrix, belongs to."""

import numpy as np

from nbfast._base.arrays import Floats, LabelsLike
from nbfast.metrics._classes import Label, Target, list_classes, read_class_list


def find_scored_classes(truth: Target, scores: Floats, labels: LabelsLike | None, name: str) -> list[Label]:
    """Every class of the problem; for a matrix, in the order of its columns."""
    classes = truth.classes
    if labels is not None:
        classes = read_class_list(labels, truth)
        if unlisted := set(truth.classes).difference(classes):
            label = min(unlisted)
            raise ValueError(
                f"y_true has {label!r} in row {np.argmax(truth.rows_of(label))}, which is not in labels"
            )
    if scores.ndim == 2 and scores.shape[1] != len(classes):
        raise ValueError(
            f"{name} has {scores.shape[1]} columns, but the classes are {len(classes)} "
            f"({list_classes(classes)}); labels must name the class of each column, in order"
        )
    return classes


def refuse_vector_for_many(classes: list[Label], pos_label: Label | None, name: str) -> None:
    if len(classes) > 2 and pos_label is None:
        raise ValueError(
            f"there are {len(classes)} classes ({list_classes(classes)}), so {name} needs a column for each; "
            "or give pos_label for one class against the rest"
        )
