"""An honest estimate of how well a selection classifies rows that it has not seen."""

import inspect
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.docstrings import with_options_of
from nbfast._base.text import format_table
from nbfast._data.labels import read_groups
from nbfast._selection.folds import Folds
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.select import select_features, select_in

MOST_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. The held-out scores are weighted AUCs, whatever the criterion.

    Attributes
    ----------
    held_out_score, held_out_full_score
        The mean over the folds, with each fold's subset and with all attributes.
    in_sample_score
        The score of `selection`, which is optimistic.
    fold_scores, fold_full_scores
        Each fold's held-out scores; NaN where a fold holds out one class.
    selections, selection
        Each fold's `Selection`, and the one made on all rows, which is the one to use.
    names, frequency
        For each column, its name and the share of folds that selected it.
    stability
        The mean Jaccard index of two folds' subsets.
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


@with_options_of(Options)
def evaluate(
    X: TableLike,
    y: LabelsLike,
    *,
    cv: Any = 5,
    groups: LabelsLike | None = None,
    random_state: Any = 0,
    **options: Any,
) -> Evaluation:
    """Scale and select inside each fold, and score the held-out rows, on joblib's active backend.

    Parameters
    ----------
    cv
        A number of shuffled, stratified folds, a scikit-learn splitter, or a list of (train, test) indices.
    groups
        A label for each row. With a number of folds, rows with the same label stay in one fold.
        A soft search gets them too.
    random_state
        Seeds the shuffle of the folds, and a soft search.
    options
        Those of `select_features`.
    """
    checked = Options.of(inspect.getcallargs(select_features, X, y, **options))
    table = checked.read(X, y)
    checked = checked.with_positions(table.names)
    folds = Folds(X, table, cv, groups, random_state, checked.sample_weight)
    if checked.is_soft:
        codes = None if groups is None else read_groups(groups, table.n_rows)
        checked = replace(checked, groups=codes, random_state=random_state)
    selection = select_in(table, checked)
    selections, selected, everything = folds.select(checked)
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
