"""`select_features` as a transformer."""

from collections.abc import Callable, Iterable
from typing import Self

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList
from nbfast._base.docstrings import with_options_of
from nbfast._estimators.base import Selector
from nbfast._radius.criteria import Criterion
from nbfast._selection.options import Options
from nbfast._selection.result import Step


@with_options_of(Options)
class NeighborhoodSelector(Selector):
    """Keeps the attributes that `select_features` chooses. After `fit`, `selection_` is its result."""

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
        self._store_options(locals())

    def fit(self, X: TableLike, y: LabelsLike) -> Self:
        """Run the search, and keep its result as `selection_`."""
        options = Options(**self._options_of(NeighborhoodSelector))
        self._select(X, options.read(X, y), options)
        return self
