"""What `evaluate` returns."""

import json
import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from nbfast._base.arrays import Floats, Labels
from nbfast._base.text import format_table, printable
from nbfast._data.labels import as_list
from nbfast._selection import storage
from nbfast._selection.result import Selection

MOST_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. The held-out scores are by `scoring`, whatever the criterion.

    Attributes
    ----------
    held_out_score, held_out_full_score
        The mean over the folds, with each fold's subset and with all attributes.
    in_sample_score
        The score of `selection`, which is optimistic.
    fold_scores, fold_full_scores
        Each fold's held-out scores; NaN where a fold holds out too few classes.
    selections, selection
        Each fold's `Selection`, and the one made on all rows, which is the one to use.
    names, frequency
        For each column, its name and the share of folds that selected it.
    stability
        The mean Jaccard index of two folds' subsets.
    interval
        A 95% interval for `held_out_score`; NaN with a single fold.
    p_value, permutation_scores
        How often shuffled labels score as well, and their scores. None and () without `n_permutations`.
    scoring, repeats
        The name of the score, and the number of times that the rows were split into folds.
    classes, labels, weights
        The classes in sorted order, and each row's label and `sample_weight`.
    held_out_proba, held_out_decision, held_out_labels
        For each row, when it was held out: its probabilities, or the decision function of an `estimator` that
        has none, as the mean over the repeats; and its commonest predicted label. A row that no fold holds
        out has NaN, and its predicted label is None.
    """

    __module__ = "nbfast"  # pickles name the public path

    held_out_score: float
    held_out_full_score: float
    in_sample_score: float
    fold_scores: tuple[float, ...]
    fold_full_scores: tuple[float, ...]
    selections: tuple[Selection, ...]
    selection: Selection
    names: tuple[str, ...]
    frequency: Floats
    stability: float
    # A pickle of the first release lacks the fields from here on, and so takes these values.
    interval: tuple[float, float] = (math.nan, math.nan)
    p_value: float | None = None
    permutation_scores: tuple[float, ...] = ()
    scoring: str = "AUC"
    repeats: int = 1
    classes: Labels | None = None
    labels: Labels | None = None
    weights: Floats | None = None
    held_out_proba: Floats | None = None
    held_out_decision: Floats | None = None
    held_out_labels: Labels | None = None

    def to_json(self) -> str:
        """Strict JSON with every field, and null for NaN. A selection is as its own `to_json` has it."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields |= {name: as_list(value) for name, value in fields.items() if isinstance(value, np.ndarray)}
        fields["selection"] = self.selection.__getstate__()
        fields["selections"] = [selection.__getstate__() for selection in self.selections]
        return json.dumps({"format_version": 1, **storage.plain(fields)}, allow_nan=False, default=str)

    def __repr__(self) -> str:
        n_folds = len(self.selections)
        mean_size = fmean(len(selection.features) for selection in self.selections)
        criterion = self.selection.settings["criterion"]
        scores = [
            [f"held-out {self.scoring}, selected", f"{self.held_out_score:.4f}", f"{mean_size:.1f}"],
            [
                f"held-out {self.scoring}, all attributes",
                f"{self.held_out_full_score:.4f}",
                str(len(self.names)),
            ],
            [
                f"in-sample {criterion} (optimistic)",
                f"{self.in_sample_score:.4f}",
                str(len(self.selection.features)),
            ],
        ]
        chosen = [j for j in np.argsort(-self.frequency, kind="stable") if self.frequency[j]]
        often = [
            [self.names[j], f"{round(self.frequency[j] * n_folds)} of {n_folds}"] for j in chosen[:MOST_SHOWN]
        ]
        folds = (
            f"{n_folds} folds" if self.repeats == 1 else f"{self.repeats} x {n_folds // self.repeats} folds"
        )
        lines = [
            format_table([folds, "score", "attributes"], scores),
            *describe_certainty(self),
            f"Final subset: {', '.join(printable(self.names[j]) for j in self.selection.features)}",
            "",
            format_table(["attribute", "folds"], often),
        ]
        if len(chosen) > MOST_SHOWN:
            lines.append(f"and {len(chosen) - MOST_SHOWN} more")
        lines.append(f"Stability (mean Jaccard index): {self.stability:.2f}")
        return "\n".join(lines)


def positive_of(classes: Labels, labels: Labels) -> int:
    """Which of two classes people look for: 1 beside 0 or -1, and otherwise the rarer."""
    is_coded = classes.tolist() in ([0, 1], [-1, 1])
    return int(is_coded or 2 * np.count_nonzero(labels == classes[1]) <= len(labels))


def describe_certainty(found: Evaluation) -> list[str]:
    (low, high), lines = found.interval, []
    if not math.isnan(low):
        lines.append(f"95% interval of the held-out {found.scoring}: {low:.3f} to {high:.3f}")
    if found.p_value is not None:
        lines.append(
            f"p = {found.p_value:.3g}, against {len(found.permutation_scores)} shuffles of the labels"
        )
    return lines
