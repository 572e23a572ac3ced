"""`select_features` as a transformer."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self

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
    # Under metadata routing they arrive only on request, since the default method would refuse them.
    __metadata_request__fit: ClassVar = {"sample_weight": False, "groups": False}

    def __init__(
        self,
        *,
        method: str = "radius",
        criterion: Criterion | None = None,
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
        class_weight: str | Mapping[Any, float] | None = None,
        max_rows: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
        callback: Callable[[Step], object] | None = None,
    ) -> None:
        self._store_options(locals())

    # Not in the signature, where scikit-learn would take them to work with either method.
    def fit(self, X: TableLike, y: LabelsLike, **per_row: Any) -> Self:
        """Run the search, and keep its result as `selection_`.

        The soft method takes the keywords `sample_weight` and `groups`, as `select_features` does.
        """
        if unknown := per_row.keys() - {"sample_weight", "groups"}:
            raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}")
        given = self._options_of(NeighborhoodSelector)
        if given["method"] == "radius":  # ensembles seed every estimator that has the option
            del given["random_state"]
        options = Options(**given, **per_row)
        self._select(X, options.read(X, y), options)
        return self
