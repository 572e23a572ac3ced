"""An honest estimate of how well a selection classifies rows that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from nbfast._arrays import Floats, LabelsLike, TableLike
from nbfast._options import check_metric
from nbfast._selection.folds import Folds
from nbfast._selection.result import Selection
from nbfast._selection.select import select_features
from nbfast._table import read_table
from nbfast._text import format_table

MOST_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. The held-out scores are weighted AUCs, whatever the criterion."""

    __module__ = "nbfast"  # pickles name the public path

    held_out_score: float
    held_out_full_score: float  # of all attributes
    in_sample_score: float  # of `selection`
    fold_scores: tuple[float, ...]  # NaN where a fold holds one class
    fold_full_scores: tuple[float, ...]
    selections: tuple[Selection, ...]  # one a fold
    selection: Selection  # on all rows
    names: tuple[str, ...]  # of all columns
    frequency: Floats  # for each column, the share of folds that selected it
    stability: float  # the mean Jaccard index of two folds' subsets

    def __repr__(self) -> str:
        n_folds = len(self.selections)
        mean_size = fmean(len(selection.features) for selection in self.selections)
        criterion = self.selection.settings["criterion"]
        scores = [
            ["held-out AUC, selected", f"{self.held_out_score:.4f}", f"{mean_size:.1f}"],
            ["held-out AUC, all attributes", f"{self.held_out_full_score:.4f}", str(len(self.names))],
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
        lines = [
            format_table([f"{n_folds} folds", "score", "attributes"], scores),
            "",
            format_table(["attribute", "folds"], often),
        ]
        if len(chosen) > MOST_SHOWN:
            lines.append(f"and {len(chosen) - MOST_SHOWN} more")
        lines.append(f"Stability (mean Jaccard index): {self.stability:.2f}")
        return "\n".join(lines)


def evaluate(
    X: TableLike,
    y: LabelsLike,
    *,
    cv: Any = 5,
    groups: LabelsLike | None = None,
    random_state: Any = 0,
    **options: Any,
) -> Evaluation:
    """Scale and select inside each fold, with the options of `select_features`, and score the held-out rows.

    `cv` takes what scikit-learn's does; an integer means shuffled stratified folds, which keep the rows of
    each of `groups` together. The folds run on joblib's active backend.
    """
    if isinstance(options.get("categorical_features"), Iterator):  # it is read twice
        options["categorical_features"] = list(options["categorical_features"])
    metric = check_metric(options.get("metric", "euclidean"))
    table = read_table(X, y, metric, options.get("scale", "minmax"), options.get("categorical_features"))
    folds = Folds(X, table, cv, groups, random_state)
    selection = select_features(X, y, **options)
    # These may have been iterators too, and the selection has them as lists.
    options |= {name: selection.settings[name] for name in ("fixed_features", "feature_groups")}
    selections, selected, everything = folds.select(options)
    subsets = [set(fold.features) for fold in selections]
    overlaps = [len(a & b) / len(a | b) for a, b in combinations(subsets, 2)]
    times_chosen = np.bincount([j for subset in subsets for j in subset], minlength=len(table.names))
    return Evaluation(
        held_out_score=selected.mean,
        held_out_full_score=everything.mean,
        in_sample_score=selection.score,
        fold_scores=selected.by_fold,
        fold_full_scores=everything.by_fold,
        selections=tuple(selections),
        selection=selection,
        names=table.names,
        frequency=times_chosen / len(subsets),
        stability=fmean(overlaps) if overlaps else 1.0,
    )
