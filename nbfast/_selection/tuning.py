"""Chooses the radius, and the size of the subset, by held-out score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, TableLike
from nbfast._data.table import Table
from nbfast._radius.prediction import TrainingRows
from nbfast._selection.folds import Fold, Folds, FoldScore, HeldOutScore
from nbfast._selection.held_out import Predictions
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.search import TIE
from nbfast._selection.select import select_in, with_held_out
from nbfast._selection.soft_folds import N_FOLDS
from nbfast._selection.splits import split_rows

DEFAULT_RELATIVE_RADII = (0.02, 0.05, 0.1, 0.15)
DEFAULT_LONGEST = 30
MOST_POOLED_VOTES = 2**22  # with more, the radii take turns, though each then encodes the folds anew
SQUEEZED = 0.25  # of a column's range: if its middle nine tenths take less, ranks are tried as the scale


class Tuning(NamedTuple):
    """The held-out score of each setting."""

    settings: list[Options]
    sizes: Indices
    means: Floats
    by_fold: Floats  # [setting][fold]

    @classmethod
    def of(cls, folds: Folds, grid: Sequence[Options], longest: int | None) -> Self:
        """At each of these, every size up to the longest; or with None, the size that the options lead to."""
        is_large = len(grid) * (longest or 1) * folds.pooled_votes > MOST_POOLED_VOTES
        scores = list[HeldOutScore]()
        for _, alike in groupby(grid, lambda options: id(options) if is_large else options.scale):
            batch = list(alike)
            scores += map(folds.combine, zip(*folds.map(_score_paths, batch[0], batch, longest), strict=True))
        sizes = np.tile(np.arange(1, (longest or 1) + 1), len(grid))
        settings = [options for options in grid for _ in range(longest or 1)]
        return cls(settings, sizes, *map(np.array, zip(*scores, strict=True)))

    @property
    def best(self) -> int:
        return _smallest_near_best(self.means, self.by_fold, self.sizes)

    def report_on(self, selection: Selection) -> Selection:
        """The best setting's own score is the luckiest of many. Here each fold scores the others' choice."""
        if (n_folds := self.by_fold.shape[1]) < 2 or np.isnan(self.by_fold).any():
            return selection
        others = (np.delete(self.by_fold, k, axis=1) for k in range(n_folds))
        chosen = [_smallest_near_best(scores.mean(axis=1), scores, self.sizes) for scores in others]
        scores = self.by_fold[chosen, range(n_folds)]
        has_signal = scores.mean() - 2 * scores.std(ddof=1) / np.sqrt(n_folds) > 0.5
        return with_held_out(selection, float(scores.mean()), bool(has_signal))


def tune(X: TableLike, table: Table, options: Options, seed: Any, with_scale: bool) -> Options:
    """A model's relative radius; its size unless the options have a say in that; and perhaps its scale."""
    n_folds = max(2, min(N_FOLDS, len(np.unique(table.groups))))
    try:
        folds = Folds(X, table, split_rows(X, table, n_folds, None, seed))
    except ValueError:  # a class has too few rows or groups to be split, as the result will say
        return options
    scales = [options.scale, *["rank"] * (with_scale and _has_squeezed_column(table))]
    grid = [
        replace(options, progress=False, callback=None, scale=scale).with_radius("relative_radius", radius)
        for scale in scales
        for radius in DEFAULT_RELATIVE_RADII
    ]
    has_size = options.n_features_to_select or options.fixed_features or options.feature_groups
    tuning = Tuning.of(
        folds, grid, None if has_size else min(len(table.usable), options.max_features or DEFAULT_LONGEST)
    )
    size = options.n_features_to_select if has_size else int(tuning.sizes[tuning.best])
    return replace(
        tuning.settings[tuning.best],
        n_features_to_select=size,
        progress=options.progress,
        callback=options.callback,
    )


def _has_squeezed_column(table: Table) -> bool:
    """On values from 0 to 1. A column that is mostly one value is none."""
    numeric = np.flatnonzero(table.encoding.usable & ~table.encoding.categorical)
    low, high = np.nanquantile(table.points.columns[numeric], [0.05, 0.95], axis=1).reshape(2, -1)
    return bool(((low < high) & (high - low < SQUEEZED)).any())


def _score_paths(fold: Fold, first: Options, grid: Sequence[Options], longest: int | None) -> list[FoldScore]:
    """The grid has one scale. A forward search may run out of columns before the longest size."""
    table, first = fold.read(first)
    training = TrainingRows.of(table, first.workers())
    held_out, scores = fold.new_rows(training, first), []
    reference = None if fold.reference is None else fold.new_rows(training, first, fold.reference)
    for options in grid:
        size = max(1, min(longest, len(table.usable))) if longest else options.n_features_to_select
        path = select_in(table, replace(options, n_features_to_select=size)).selection.features
        for subset in [path[: k + 1] for k in range(longest)] if longest else [path]:
            made = Predictions.of_votes(fold.test, held_out.proba(options, subset))
            if reference:
                made = made.ranked_among(Predictions.of_votes(fold.test, reference.proba(options, subset)))
            made = made.among(fold.n_classes, fold.trained)
            scores.append(FoldScore(fold.truth.score(made), made if reference else None))
    return scores


def _smallest_near_best(means: Floats, by_fold: Floats, sizes: Indices) -> int:
    """The one-standard-error rule. Scores level off as a subset grows, so their very peak is mostly luck."""
    peak = by_fold[means.argmax()]
    has_spread = len(peak) > 1 and not np.isnan(peak).any()
    standard_error = peak.std(ddof=1) / np.sqrt(len(peak)) if has_spread else 0.0
    size = sizes[means >= means.max() - standard_error - TIE].min()
    of_that_size = np.where(sizes == size, means, -np.inf)
    return int(np.argmax(of_that_size >= of_that_size.max() - TIE))
