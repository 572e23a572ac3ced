"""The interval of a held-out score."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from nbfast._base.arrays import Floats, Indices
from nbfast._evaluation.scoring import BY_BOTH_SIDES, Kind, find_range
from nbfast._held_out.folds import Folds
from nbfast._targets.classes.shuffling import has_one_label_each
from nbfast._targets.scores import Predictions, Truth

LEVEL = 0.95
LARGEST_LOG = 20  # of a factor; a larger one says no more
POWERS = {"neg_mean_squared_error": 1, "neg_root_mean_squared_error": 0.5}  # of the mean squared error
N_IN_TAIL, STEEPEST_TAIL = 30, 3.0
TAIL_ERRORS = 4.5  # standard errors; fewer would do but for the tail that a sample lacks


def pseudo_values(truth: Truth, made: Sequence[Predictions]) -> list[float]:
    """Tukey's, from leaving each fold out of the pooled score. They vary as the folds' own scores would."""
    pooled, fold_of = Predictions.join(made), np.repeat(range(len(made)), [len(one.rows) for one in made])
    whole, n = truth.score(pooled), len(made)
    return [n * whole - (n - 1) * truth.score(pooled.take(fold_of != i)) for i in range(n)]


def find_interval(
    score: float, repeats: Sequence[Folds], made: Sequence[Sequence[Predictions]], truth: Truth
) -> tuple[float, float]:
    """From the predictions by repeat and fold."""
    name = truth.measure.name
    if math.isnan(margin := _find_margin(repeats, made, truth)):
        return math.nan, math.nan
    kind, lowest, highest = find_range(truth.measure, truth.n_outputs)
    if kind is Kind.SHARE:
        whole, width = repeats[0].folds[0].whole, highest - lowest
        most_cases = _most_cases(truth, Predictions.join(made[0]).rows, whole.groups, name)
        most_cases = min(most_cases, round(len(truth.strata) / whole.kinship.design_effect))
        low, high = interval_of_share((score - lowest) / width, margin / width, most_cases)
        return min(lowest + width * low, score), max(lowest + width * high, score)
    if kind is Kind.LOSS and (loss := highest - score) > 0:
        for_tail = POWERS.get(name, 0) and POWERS[name] * tail_margin(truth.errors(Predictions.join(made[0])))
        low, high = interval_of_loss(loss, margin, for_tail)
        return highest - high, highest - low
    return score - margin, min(score + margin, highest)


def interval_of_loss(loss: float, margin: float, for_tail: float) -> tuple[float, float]:
    """A few large errors decide a mean loss, and a sample mostly lacks them. So it is off by a factor."""
    if not loss > 0 or math.isnan(margin):
        return math.nan, math.nan
    log_factor = min(margin / loss, LARGEST_LOG)
    return loss / math.exp(log_factor), loss * math.exp(max(log_factor, for_tail))


def _find_margin(repeats: Sequence[Folds], made: Sequence[Sequence[Predictions]], truth: Truth) -> float:
    """With Nadeau and Bengio's (2003) variance, which allows for training sets that overlap."""
    values = list[float]()
    for folds, by_fold in zip(repeats, made, strict=True):
        values += pseudo_values(truth, by_fold) if folds.pooled else map(truth.score, by_fold)
    known = np.array(values)[~np.isnan(values)]
    if len(known) <= len(repeats):  # one fold shows no spread
        return math.nan
    test_ratio = np.mean([len(fold.test) / len(fold.train) for fold in repeats[0].folds])
    spread = math.sqrt((1 / len(known) + test_ratio) * known.var(ddof=1))
    return float(stats.t.ppf((1 + LEVEL) / 2, len(known) - 1)) * spread


def tail_margin(errors: Floats) -> float:
    """On the log of the mean squared error, had the errors the log-normal tail that their largest suggest.

    Where no large error was drawn, all folds agree on too low a mean. The variance is Cox's (Land 1972).
    """
    logs = 2 * np.log(np.sort(errors[errors > 0]))
    if (n_largest := min(N_IN_TAIL, len(logs) // 2)) < 2:
        return 0.0
    normal_scores = stats.norm.isf((np.arange(n_largest, 0, -1) - 0.5) / len(logs))
    spread = min(np.polyfit(normal_scores, logs[-n_largest:], 1)[0], STEEPEST_TAIL)
    return TAIL_ERRORS * math.sqrt((spread**2 + spread**4 / 2) / len(logs))


def interval_of_share(share: float, margin: float, most_cases: int) -> tuple[float, float]:
    """The margin gives an effective number of rows, as in Korn and Graubard (1998).

    Wilson's interval for so many stays within [0, 1], and has a width even at 1.
    """
    z = float(stats.norm.ppf((1 + LEVEL) / 2))
    by_margin = share * (1 - share) * (z / margin) ** 2 if margin > 1e-9 else math.inf
    pull = z * z / max(min(by_margin, most_cases), 1e-9)
    middle, reach = share + pull / 2, math.sqrt(max(0, pull * share * (1 - share)) + pull * pull / 4)
    return max(0.0, (middle - reach) / (1 + pull)), min(1.0, (middle + reach) / (1 + pull))


def widen_to(interval: tuple[float, float], score: float | None) -> tuple[float, float]:
    """Near the gate, the folds' models may be empty where that of all rows is not, or the reverse."""
    if score is None or math.isnan(interval[0]):
        return interval
    return min(interval[0], score), max(interval[1], score)


def _most_cases(truth: Truth, rows: Indices, groups: Indices, name: str) -> int:
    """The independent rows, or groups, that a share can rest on. Most rest on those of the rarer classes."""
    rows = np.unique(rows if (weights := truth.weights_of(rows)) is None else rows[weights > 0])
    if has_one_label_each(groups, truth.strata):
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    rarer = len(rows) - int(np.bincount(truth.strata[rows]).max())
    if name.startswith("accuracy"):
        return len(rows)
    return min(len(rows), rarer * (1 + name.startswith(BY_BOTH_SIDES)))
