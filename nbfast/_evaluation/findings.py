"""What `evaluate` returns, and what a validation does."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Labels
from nbfast._base.messages import Message, Option
from nbfast._base.options import public
from nbfast._base.text import format_table, printable
from nbfast._data.labels import as_list
from nbfast._search.selection import MOST_SHOWN, Selection, remarks
from nbfast._stored.selection import plain, to_json
from nbfast._targets.classes.calibration import describe_calibration
from nbfast._targets.classes.rates import Rates, describe_rates


@public()
@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. The held-out scores are by `scoring`, whatever the criterion.

    Attributes
    ----------
    held_out_score, held_out_full_score
        The mean over the folds, with each fold's subset and with all columns.
    judge
        Whose predictions those are. Votes drown in many columns, so with them the difference between the
        two scores is not what selecting gains.
    sensitivity, specificity, log_loss, pos_label
        Of all held-out predictions together. The two rates are for the positive class, `pos_label`; with
        more than two classes that is None, and they are means over the classes.
    r2, rmse, mae, r2_interval, rmse_interval, mae_interval
        For a numeric target: R², the root mean square and the mean absolute error, and their 95% intervals.
    brier_score, calibration_slope
        Of the held-out probabilities. The first is their mean squared error. The second is 1 if they mean
        what they say, under 1 if they are too sure, and NaN if they hardly vary or make no mistake.
    coverage
        For a numeric target: pairs of a prediction interval's promised share, and the share that it held.
    looks_ahead
        For rows in an order: True if later rows were predicted from earlier ones, and False if stretches of
        rows were predicted from those around them. Otherwise None.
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
        out has NaN, and its predicted label is None. With a numeric target there is only the last, which is
        the predicted number.
    """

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
    # A pickle of an earlier release may lack the fields from here on, and then takes these values.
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
    judge: str = "votes"
    sensitivity: float = math.nan
    specificity: float = math.nan
    log_loss: float = math.nan
    pos_label: Any = None
    r2: float = math.nan
    rmse: float = math.nan
    mae: float = math.nan
    r2_interval: tuple[float, float] = (math.nan, math.nan)
    rmse_interval: tuple[float, float] = (math.nan, math.nan)
    mae_interval: tuple[float, float] = (math.nan, math.nan)
    brier_score: float = math.nan
    calibration_slope: float = math.nan
    coverage: tuple[tuple[float, float], ...] = ()
    looks_ahead: bool | None = None

    def to_json(self) -> str:
        """Strict JSON with every field, and null for NaN. A selection is as its own `to_json` has it."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields |= {name: as_list(value) for name, value in fields.items() if isinstance(value, np.ndarray)}
        fields["selection"] = self.selection.__getstate__()
        fields["selections"] = [selection.__getstate__() for selection in self.selections]
        return to_json({"format_version": 1, **plain(fields)})

    def __repr__(self) -> str:
        return "\n".join([*describe_evaluation(self), *remarks(self.selection)])


class Score(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Validation:
    """Of a second file. Its fields are named as an `Evaluation`'s, so that the same code draws both."""

    scores: dict[str, Score]
    labels: Labels
    held_out_labels: Labels
    classes: Labels | None = None
    held_out_proba: Floats | None = None
    pos_label: Any = None
    brier_score: float = math.nan
    calibration_slope: float = math.nan
    coverage: tuple[tuple[float, float], ...] = ()
    weights: Floats | None = None  # the command takes none for a second file


def describe_evaluation(found: Evaluation) -> list[str]:
    n_folds, final = len(found.selections), found.selection
    mean_size = fmean(len(selection.features) for selection in found.selections)
    held_out, n_used = f"held-out {found.scoring}", len(found.names) - len(final.left_out)
    caveat = "optimistic" if math.isnan(found.rmse) else "of the search's votes"
    in_sample = f"in-sample {final.settings['criterion']} ({caveat})"
    scores = [
        [f"{held_out}, selected", f"{found.held_out_score:.4f}", f"{mean_size:.1f}"],
        [f"{held_out}, {found.judge} on all columns", f"{found.held_out_full_score:.4f}", str(n_used)],
        [in_sample, f"{found.in_sample_score:.4f}", str(len(final.features))],
    ]
    folds = f"{found.repeats} x " * (found.repeats > 1) + f"{n_folds // found.repeats} folds"
    lines = [format_table([folds, "score", "columns"], scores)]
    lines += describe_certainty(found) + describe_decisions(found) + describe_order(found)
    if found.judge.endswith("votes"):
        lines.append(
            "Votes do badly on many columns. To see what selecting gains for other models, give an estimator."
        )
    subset = ", ".join(printable(found.names[j]) for j in final.features[:MOST_SHOWN])
    subset += f" and {len(final.features) - MOST_SHOWN} more" * (len(final.features) > MOST_SHOWN)
    lines.append(
        f"Final subset: {subset or f'none, as no column predicts better than {final._words.baseline}'}"
    )
    if chosen := [j for j in np.argsort(-found.frequency, kind="stable") if found.frequency[j]]:
        shown = chosen[:MOST_SHOWN]
        often = [[found.names[j], f"{round(found.frequency[j] * n_folds)} of {n_folds}"] for j in shown]
        lines += ["", format_table(["column", "folds"], often)]
        lines += [f"and {len(chosen) - MOST_SHOWN} more"] * (len(chosen) > MOST_SHOWN)
        lines.append(f"Stability: two folds share {found.stability:.0%} of the columns that either chose.")
        lines.append(
            "The folds share most of their rows, so a column that they all chose may still be chance."
        )
    return lines


def describe_decisions(found: Evaluation) -> list[str]:
    if not math.isnan(found.rmse):
        errors = [("R²", found.r2, *found.r2_interval)] * (found.scoring != "R²")
        errors += ("RMSE", found.rmse, *found.rmse_interval), ("MAE", found.mae, *found.mae_interval)
        return [
            f"Held-out {name} {rounded(value)}"
            + f", with a 95% interval of {rounded(low)} to {rounded(high)}" * (not math.isnan(low))
            for name, value, low, high in errors
        ] + [
            f"The 90% prediction interval held {held:.0%} of the rows"
            for share, held in found.coverage
            if share == 0.9
        ]
    rates = Rates(found.sensitivity, found.specificity, found.log_loss)
    lines = [] if math.isnan(found.sensitivity) else [describe_rates(rates, found.pos_label)]
    lines += (
        []
        if math.isnan(found.brier_score)
        else [describe_calibration(found.brier_score, found.calibration_slope)]
    )
    return [f"Held-out {line}" for line in lines]


def describe_order(found: Evaluation) -> list[str]:
    if found.looks_ahead is None:
        return []
    if found.looks_ahead:
        return ["These scores are for later rows, predicted from earlier ones."]
    return [
        Message(
            "These scores are for stretches of rows, predicted from the rows before and after them. ",
            *("To score a forecast, give ", Option("order"), "; if the rows are independent, give "),
            *(Option("order", False), "."),
        )
    ]


def rounded(number: float) -> str:
    """To four digits, or to a whole number."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def describe_certainty(found: Evaluation) -> list[str]:
    (low, high), lines = found.interval, []
    if not math.isnan(low):
        lines.append(f"95% interval of the held-out {found.scoring}: {low:.3f} to {high:.3f}")
    if found.p_value is not None:
        n_shuffles = len(found.permutation_scores)
        lines.append(f"p = {found.p_value:.3g}, against {n_shuffles} shuffles of the target")
    return lines
