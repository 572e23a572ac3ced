"""`select_features` as a transformer."""

from collections.abc import Callable, Iterable
from typing import Self

from nbfast._arrays import LabelsLike, TableLike
from nbfast._criteria import Criterion
from nbfast._estimators.base import Selector
from nbfast._options import ColumnList
from nbfast._selection.result import Step
from nbfast._selection.select import select_features


class NeighborhoodSelector(Selector):
    """Keeps the attributes that `select_features` chooses, and takes its options but for `client`."""

    __module__ = "nbfast"  # pickles name the public path

    def __init__(
        self,
        *,
        criterion: Criterion = "auc",
        stop: str = "no_gain",
        tol: float = 0.0,
        n_features_to_select: int | None = None,
        max_features: int | None = None,
        direction: str = "forward",
        floating: bool = False,
        patience: int = 0,
        prune: bool = False,
        fixed_features: ColumnList | None = None,
        feature_groups: Iterable[ColumnList] | None = None,
        on_empty: str = "prior",
        radius: float | None = None,
        relative_radius: float | None = None,
        metric: str = "euclidean",
        scale: str | None = "minmax",
        categorical_features: ColumnList | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
        callback: Callable[[Step], object] | None = None,
    ) -> None:
        self.criterion = criterion
        self.stop = stop
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.max_features = max_features
        self.direction = direction
        self.floating = floating
        self.patience = patience
        self.prune = prune
        self.fixed_features = fixed_features
        self.feature_groups = feature_groups
        self.on_empty = on_empty
        self.radius = radius
        self.relative_radius = relative_radius
        self.metric = metric
        self.scale = scale
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.progress = progress
        self.callback = callback

    def fit(self, X: TableLike, y: LabelsLike) -> Self:
        """Run the search, and keep its result as `selection_`."""
        self._keep(X, select_features(X, y, **self.get_params(deep=False)))
        return self
