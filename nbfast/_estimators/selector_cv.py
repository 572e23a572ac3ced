"""A selector that chooses its radius and its size by held-out score."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList, check_count, check_number
from nbfast._base.docstrings import with_options_of
from nbfast._estimators.base import Selector
from nbfast._radius.criteria import Criterion
from nbfast._selection.evaluation import evaluate
from nbfast._selection.folds import Folds
from nbfast._selection.options import Options
from nbfast._selection.select import select_in
from nbfast._selection.splits import as_seed, split_rows
from nbfast._selection.tuning import DEFAULT_RELATIVE_RADII, Tuning


@with_options_of(evaluate, Options)
class NeighborhoodSelectorCV(Selector):
    """Runs a forward search in each fold at each radius, and scores every prefix on the held-out rows.

    It takes the smallest size that scores within one standard error of the best, and that size's best
    radius, and then selects on all rows. After `fit`, see `selection_`, `best_params_` and `cv_results_`.

    Parameters
    ----------
    relative_radii
        The values of `relative_radius` to try. With neither grid: 0.02, 0.05, 0.1 and 0.15.
    radii
        The values of `radius` to try instead.
    max_features
        The largest size tried; None tries all.
    """

    __module__ = "nbfast"  # pickles name the public path

    def __init__(
        self,
        *,
        relative_radii: Iterable[float] | None = None,
        radii: Iterable[float] | None = None,
        max_features: int | None = 30,
        cv: Any = 5,
        random_state: Any = 0,
        criterion: Criterion = "auc",
        on_empty: str = "prior",
        metric: str = "euclidean",
        scale: str | None = "minmax",
        categorical_features: ColumnList | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self._store_options(locals())

    def fit(self, X: TableLike, y: LabelsLike, groups: LabelsLike | None = None) -> Self:
        """Rows with the same label in `groups` stay in the same fold."""
        option, grid = self._grid()
        options = Options.of(
            {**self._options_of(NeighborhoodSelectorCV), "max_features": None, "random_state": 0}
        )
        table = options.read_guarded(X, y, groups, for_folds=True)
        longest = max(1, len(table.usable))  # with none, the search says why
        if self.max_features is not None:
            longest = min(longest, check_count("max_features", self.max_features, 1))
        folds = Folds(X, table, split_rows(X, table, self.cv, groups, as_seed(self.random_state)))
        tuning = Tuning.of(folds, [options.with_radius(option, radius) for radius in grid], longest)
        index = self.best_index_ = tuning.best
        best = replace(tuning.settings[index], n_features_to_select=int(tuning.sizes[index]))
        self._keep(X, table, tuning.report_on(select_in(table, best).selection))
        self.cv_results_ = {
            option: np.repeat(grid, longest),
            "n_features": tuning.sizes,
            "mean_test_score": tuning.means,
            "std_test_score": tuning.by_fold.std(axis=1),
            **{f"split{i}_test_score": column for i, column in enumerate(tuning.by_fold.T)},
        }
        self.best_score_ = float(tuning.means[index])
        self.best_params_ = {name: getattr(best, name) for name in (option, "n_features_to_select")}
        return self

    def get_metadata_routing(self) -> Any:
        """It asks for `groups` as its splitter does, unless `set_fit_request` has decided."""
        request = super().get_metadata_routing()
        if request.fit.requests.get("groups") is None and hasattr(self.cv, "split"):
            alias = get_routing_for_object(self.cv).split.requests.get("groups")
            request.fit.add_request(param="groups", alias=alias or None)
        return request

    def _grid(self) -> tuple[str, list[float]]:
        if self.radii is not None and self.relative_radii is not None:
            raise ValueError("give radii or relative_radii, not both")
        relative = self.radii is None
        name, values = ("relative_radii", self.relative_radii) if relative else ("radii", self.radii)
        values = DEFAULT_RELATIVE_RADII if values is None else values
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"{name} must be a list of numbers, not {values!r}")
        grid = [check_number(f"each of {name}", value, 1 if relative else np.inf) for value in values]
        if not grid:
            raise ValueError(f"{name} is empty")
        return "relative_radius" if relative else "radius", grid
