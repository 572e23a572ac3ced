"""What a model's `explain` returns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, Labels
from nbfast._base.options import public
from nbfast._base.text import format_table
from nbfast._data.labels import as_list

MOST_ROWS, N_REASONS = 5, 3  # that are printed
OLD_MODEL = "This model was stored by version 0.1.0, which kept no {}. Fit it again to see them."


@public()
@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Why some rows got their predictions. It prints the main reasons of the first five.

    The first four fields are as in SHAP, so `shap.Explanation(e.values, e.base_values, e.data,
    feature_names=e.feature_names)` hands an explanation `e` to SHAP's plots.

    Attributes
    ----------
    values
        The contributions: an array of rows by selected columns, and for classes a third axis in the order of
        `classes_`. A row's contributions and its base value add up to its `predict`, or to its
        `predict_proba`.
    base_values
        For each row, the mean answer of the background, which is a sample of the training rows.
    data
        The rows' values in the selected columns. They are floats if all are numbers, and otherwise objects.
    feature_names
        The names of the selected columns.
    output_names
        The classes; None for a number.
    predicted
        What `predict` gives for each row.
    voter_rows
        For each row, its nearest voters, the nearest first, as their positions among the rows of `fit`. None
        for a model that version 0.1.0 stored.
    voter_labels
        The class or the number of each of those voters. None for a regressor that version 0.1.0 stored.
    voter_shares
        Each of those voters' share of all the votes on the row. It is 0 for one that is too far away to vote.
    """

    values: Floats
    base_values: Floats
    data: Labels
    feature_names: list[str]
    output_names: list[Any] | None
    predicted: Labels
    voter_rows: Indices | None
    voter_labels: Labels | None
    voter_shares: Floats

    def main_reasons(self, count: int = N_REASONS) -> tuple[Indices, Floats]:
        """For each row, the columns that move its prediction most, and by how much, the largest first.

        The columns are positions in `feature_names`. For classes it is the predicted class's probability that
        is moved.
        """
        own = self._of_predicted(self.values)
        largest = np.argsort(-abs(own), axis=1, kind="stable")[:, :count]
        return largest, np.take_along_axis(own, largest, axis=1)

    def _of_predicted(self, by_class: Floats) -> Floats:
        if self.output_names is None:
            return by_class
        winners = [self.output_names.index(label) for label in as_list(self.predicted)]
        return np.asarray(by_class[np.arange(len(by_class)), ..., winners])

    def __repr__(self) -> str:
        if not self.feature_names:
            return "The model has no column, so every row gets the same answer."
        (columns, amounts), has_classes, rows = self.main_reasons(), self.output_names is not None, []
        bases = self._of_predicted(self.base_values)
        answers = bases + self._of_predicted(self.values).sum(axis=1)
        for i, predicted in enumerate(as_list(self.predicted[:MOST_ROWS])):
            opening = [
                str(i),
                _shown(predicted),
                *[f"{answers[i]:.3f}"] * has_classes,
                _shown(bases[i], 4 - has_classes),
            ]
            for j, amount in zip(columns[i], amounts[i], strict=True):
                signed = "+" * bool(amount > 0) + _shown(amount, 3)
                rows.append([*opening, self.feature_names[j], _shown(self.data[i, j]), signed])
                opening = [""] * len(opening)
        header = [
            "row",
            "predicted",
            *["probability"] * has_classes,
            "base value",
            "column",
            "value",
            "contribution",
        ]
        lines = [format_table(header, rows, left=[1, header.index("column")])]
        lines += [f"and {len(columns) - MOST_ROWS:,} more rows"] * (len(columns) > MOST_ROWS)
        lines += ["A negative contribution speaks against the predicted class."] * has_classes
        if self.voter_rows is None:
            lines.append(
                OLD_MODEL.format("positions" + " or numbers" * (self.voter_labels is None) + " of its voters")
            )
        return "\n".join(lines)


def _shown(value: Any, digits: int = 4) -> str:
    if not isinstance(value, float | np.floating):
        return "missing" if value is None else str(value)
    if math.isnan(number := float(value)):
        return "missing"
    return f"{number:.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.{digits}g}"
