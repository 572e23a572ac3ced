"""Chooses the radius, and the size of the subset, by held-out score."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, LabelsLike, TableLike
from nbfast._data.labels import read_groups
from nbfast._data.table import Table
from nbfast._selection.folds import Folds, Trial
from nbfast._selection.options import Options
from nbfast._selection.search import TIE

DEFAULT_RELATIVE_RADII = (0.02, 0.05, 0.1, 0.15)
DEFAULT_LONGEST = 30
N_FOLDS = 5


def tune_radius_and_size(
    folds: Folds, options: Options, option: str, grid: Sequence[float], longest: int
) -> tuple[Options, dict[str, Any], int]:
    """The best options, the results of each radius and size, and the position of the best among them."""
    scores = folds.score_paths([options.with_radius(option, radius) for radius in grid], longest)
    means, by_fold = np.array([score.mean for score in scores]), np.array([score.by_fold for score in scores])
    radius_at, size_at = np.repeat(grid, longest), np.tile(np.arange(1, longest + 1), len(grid))
    results = {
        option: radius_at,
        "n_features": size_at,
        "mean_test_score": means,
        "std_test_score": by_fold.std(axis=1),
        **{f"split{i}_test_score": column for i, column in enumerate(by_fold.T)},
    }
    best = _smallest_near_best(means, by_fold, size_at)
    options = options.with_radius(option, float(radius_at[best]))
    return replace(options, n_features_to_select=int(size_at[best])), results, best


def tune(X: TableLike, table: Table, options: Options, groups: LabelsLike | None, seed: Any) -> Options:
    """A model's relative radius, and its size unless the options have a say in that."""
    n_groups = len(np.unique(read_groups(groups, table.n_rows)))
    folds = Folds(X, table, max(2, min(N_FOLDS, n_groups)), groups, seed)
    quiet = replace(options, progress=False)
    if options.n_features_to_select or options.fixed_features or options.feature_groups:
        grid = [quiet.with_radius("relative_radius", radius) for radius in DEFAULT_RELATIVE_RADII]
        scores = [folds.score(folds.run(Trial(one, with_all_attributes=False))[1]).mean for one in grid]
        best = grid[int(np.argmax(scores))]
    else:
        longest = min(len(table.usable), options.max_features or DEFAULT_LONGEST)
        best = tune_radius_and_size(folds, quiet, "relative_radius", DEFAULT_RELATIVE_RADII, longest)[0]
    return replace(best, progress=options.progress)


def _smallest_near_best(means: Floats, by_fold: Floats, sizes: Indices) -> int:
    """The one-standard-error rule. Scores level off as a subset grows, so their very peak is mostly luck."""
    peak = by_fold[means.argmax()]
    has_spread = len(peak) > 1 and not np.isnan(peak).any()
    standard_error = peak.std(ddof=1) / np.sqrt(len(peak)) if has_spread else 0.0
    size = sizes[means >= means.max() - standard_error - TIE].min()
    of_that_size = np.where(sizes == size, means, -np.inf)
    return int(np.argmax(of_that_size >= of_that_size.max() - TIE))
