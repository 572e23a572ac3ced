"""The soft method's model: held-out rows set its three parts and weigh them, and all rows then fit them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Subset
from nbfast._base.workers import Workers
from nbfast._methods.predictor import Predictor
from nbfast._methods.soft.predictor import PRIORS, ZOOMS, SoftPredictor, most_voters, usual_width
from nbfast._methods.soft.sampling import RARE, Population
from nbfast._methods.soft.training import Effort, Parts, Training
from nbfast._tables.table import Table
from nbfast._targets.loss import Blend, Finish, Loss, Votes

MOST_STRATA = 128  # with more classes, the regressions would take too much memory, and the votes stand alone
MOST_LANDMARKS, MOST_IN_FOLDS = 1024, 384
CURVED_PENALTIES = np.array([0.003, 0.03, 0.3, 3])
LINEAR_PENALTIES = 10.0 ** np.arange(-8, 1.1, 0.5)  # a row
ROUGH_LANDMARKS, ROUGH_ROWS = 96, (2048, 16_384)  # the second are the least and the most


def rough_effort(everyone: Population, n_sampled: int) -> Effort:
    """Enough to compare subsets, which a search found on a sample of so many rows."""
    n_rows = max(int(np.clip(n_sampled // 8, *ROUGH_ROWS)), RARE * len(everyone.members))
    n_rows, n_landmarks = min(n_rows, everyone.limit(n_rows)), ROUGH_LANDMARKS * _can_regress(everyone)
    return Effort(n_rows, n_rows, n_landmarks, CURVED_PENALTIES[1:], LINEAR_PENALTIES[2::3], False)


def full_effort(everyone: Population, n_columns: int) -> Effort:
    n_voters, n_landmarks = most_voters(everyone, n_columns), MOST_LANDMARKS * _can_regress(everyone)
    return Effort(n_voters, everyone.limit(), n_landmarks, CURVED_PENALTIES, LINEAR_PENALTIES, True)


def checking_effort(everyone: Population, n_columns: int) -> Effort:
    """Of the folds that set the final model's parts."""
    effort = full_effort(everyone, n_columns)
    return effort._replace(n_landmarks=min(effort.n_landmarks, MOST_IN_FOLDS))


def _can_regress(everyone: Population) -> bool:
    return len(everyone.members) <= MOST_STRATA


class Setting(NamedTuple):
    """Of each part, and their blend on held-out rows."""

    loss: Loss
    blend: Blend  # of the votes; then of the curved and the linear regression, if they take part
    zoom: float = 1.0
    prior: float = 1.0
    curved_penalty: float = 0.0
    linear_penalty: float = 0.0
    slope_reach: float | None = None

    @staticmethod
    def best_of(settings: Sequence["Setting"]) -> tuple["Setting", Finish]:
        """They are one for each variant of the loss."""
        losses, lifts = [one.loss for one in settings], [one.blend.lifts for one in settings]
        finish = losses[0].finish(losses, lifts)
        return settings[finish.place], finish


def find_setting(loss: Loss, by_fold: Sequence[Parts], effort: Effort) -> Setting:
    """Each regression takes the penalty with the least squared error."""
    votes = loss.tune(Votes.join([parts.votes for parts in by_fold]), PRIORS)
    if not effort.n_landmarks:
        return Setting(loss, loss.weigh(votes.lifts[None], votes.power), ZOOMS[votes.width], votes.prior)

    def best_of(by_fold: list[Floats]) -> tuple[int, Floats]:
        made = np.concatenate(by_fold, axis=-1)
        best = int((np.square(made - loss.wanted).sum(axis=1) @ loss.held_out.weights).argmin())
        return best, made[best]

    i, curved = best_of([parts.curved for parts in by_fold])
    k, linear = best_of([parts.linear for parts in by_fold])
    has_tails = k < len(by_fold[0].linear) - len(effort.linear_penalties)
    blend = loss.weigh(np.array([votes.lifts, curved, linear]), votes.power)
    penalties = effort.curved_penalties[i], effort.linear_penalties[k % len(effort.linear_penalties)]
    return Setting(
        loss, blend, ZOOMS[votes.width], votes.prior, *penalties, loss.slope_reach if has_tails else None
    )


def unchecked_settings(loss: Loss) -> list[Setting]:
    """With no column or no folds, the votes stand alone, and the errors are those of knowing nothing."""
    nothing = np.zeros((loss.n_outputs, len(loss.strata)))
    return [
        Setting(variant, Blend(nothing[None], np.ones(1), nothing, 0.0)) for variant in loss.variants(nothing)
    ]


def make_predictor(
    table: Table, subset: Subset, everyone: Population, settings: Sequence[Setting], workers: Workers
) -> tuple[Predictor, Setting, Finish]:
    """With the best of these settings."""
    (setting, finish), encoding = Setting.best_of(settings), table.encoding.take(subset)
    if not subset:
        arrays = {"shares": everyone.shares} | finish.arrays
        return Predictor(encoding, arrays, setting.loss.n_outputs), setting, finish
    training = Training(table, subset, everyone, full_effort(everyone, len(subset)), workers)
    power, *weights = finish.factor * setting.blend.weights
    smoothing = np.array([setting.zoom * usual_width(len(subset)), setting.prior])
    arrays = finish.arrays | training.voters.to_arrays() | {"smoothing": smoothing}
    numbers, are_classes = table.target.as_column(training.voter_rows)
    arrays |= {"rows": training.voter_rows.astype(np.intc)} | ({} if are_classes else {"numbers": numbers})
    arrays["clipped"] = training.clipped_cells()
    if any(weights):
        arrays |= _fit_regressions(training, setting, *weights)
    return SoftPredictor(encoding, arrays, setting.loss.n_outputs, float(power)), setting, finish


def _fit_regressions(
    training: Training, setting: Setting, of_curved: float, of_linear: float
) -> dict[str, Any]:
    """Given their weights. That of the curved one stays apart, as it may be too large for float32."""
    every, responses = np.arange(len(training.columns)), setting.loss.responses(training.rows)
    linear = training.linear(every, responses, setting.slope_reach)
    arrays: dict[str, Any] = {"slopes": of_linear * linear.slopes(np.array([setting.linear_penalty]))}
    arrays["levels"] = training.levels(every)
    if setting.slope_reach:
        arrays["slope_bounds"] = training.bounds(setting.slope_reach)
    if of_curved:
        curved = training.curved(every, responses)
        arrays |= {
            "curves": training.curves,
            "landmarks": training.landmarks.values,
            "reaches": curved.basis.reaches,
            "coefficients": curved.coefficients(np.array([setting.curved_penalty])),
            "factor": np.array([of_curved]),
        }
    return arrays
