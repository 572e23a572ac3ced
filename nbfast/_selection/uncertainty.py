"""How far a held-out score can be trusted: an interval for it, and labels to test it against."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from nbfast._base.arrays import Indices, Ints
from nbfast._selection.folds import Folds
from nbfast._selection.held_out import Predictions, Truth

LEVEL = 0.95


def has_one_label_each(groups: Indices, labels: Ints) -> bool:
    by_group = np.empty(groups.max() + 1, labels.dtype)
    by_group[groups] = labels
    return bool((by_group[groups] == labels).all())


def shuffle_labels(labels: Ints, groups: Indices, random: np.random.Generator) -> Ints:
    """Whole groups trade labels if each has one; otherwise the rows within each group do."""
    if has_one_label_each(groups, labels):
        _, firsts, positions = np.unique(groups, return_index=True, return_inverse=True)
        return np.asarray(random.permutation(labels[firsts])[positions])
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(groups, kind="stable")] = labels[np.lexsort((random.random(len(labels)), groups))]
    return shuffled


def pseudo_values(truth: Truth, made: Sequence[Predictions]) -> list[float]:
    """Tukey's, from leaving each fold out of the pooled score. They vary as the folds' own scores would."""
    pooled, fold_of = Predictions.join(made), np.repeat(range(len(made)), [len(one.rows) for one in made])
    whole, n = truth.score(pooled), len(made)
    return [n * whole - (n - 1) * truth.score(pooled.take(fold_of != i)) for i in range(n)]


def find_interval(
    score: float,
    repeats: Sequence[Folds],
    made: Sequence[Sequence[Predictions]],
    groups: Indices,
    is_share: bool,
) -> tuple[float, float]:
    """From the predictions by repeat and fold.

    The variance is Nadeau and Bengio's (2003), which allows for training sets that overlap. For a share, such
    as an AUC, it gives an effective number of rows, as in Korn and Graubard (1998). Wilson's interval for so
    many stays within [0, 1], and has a width even at 1.
    """
    truth, values = repeats[0].truth, list[float]()
    for folds, by_fold in zip(repeats, made, strict=True):
        values += pseudo_values(truth, by_fold) if folds.pooled else map(truth.score, by_fold)
    known = np.array(values)[~np.isnan(values)]
    if len(known) <= len(repeats):  # one fold shows no spread
        return math.nan, math.nan
    test_ratio = np.mean([len(fold.test) / len(fold.train) for fold in repeats[0].folds])
    spread = math.sqrt((1 / len(known) + test_ratio) * known.var(ddof=1))
    margin = float(stats.t.ppf((1 + LEVEL) / 2, len(known) - 1)) * spread
    if not is_share:
        return score - margin, score + margin
    z = float(stats.norm.ppf((1 + LEVEL) / 2))
    by_margin = score * (1 - score) * (z / margin) ** 2 if margin > 1e-9 else math.inf
    rows = Predictions.join(made[0]).rows
    rows = rows if truth.weights is None else rows[truth.weights[rows] > 0]
    # It never counts on more than the independent rows, or groups, that were held out.
    size = min(by_margin, len(np.unique(groups[rows] if has_one_label_each(groups, truth.labels) else rows)))
    pull = z * z / max(size, 1e-9)
    middle, reach = score + pull / 2, math.sqrt(max(0, pull * score * (1 - score)) + pull * pull / 4)
    return max(0.0, (middle - reach) / (1 + pull)), min(1.0, (middle + reach) / (1 + pull))
