"""`select_features` as a transformer."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList
from nbfast._base.docstrings import with_options_of
from nbfast._estimators.base import Selector
from nbfast._radius.criteria import Criterion
from nbfast._selection.options import Auto, Options, method_of
from nbfast._selection.result import Step
from nbfast._selection.select import select_in


@with_options_of(Options)
class NeighborhoodSelector(Selector):
    """Keeps the attributes that `select_features` chooses. After `fit`, `selection_` is its result.

    Where nothing beats chance it keeps one column, so that a pipeline runs, and `selection_` says so.
    """

    __module__ = "nbfast"  # pickles name the public path
    # Under metadata routing they arrive only on request, since the radius method would refuse them.
    __metadata_request__fit: ClassVar = {"sample_weight": False, "groups": False}

    def __init__(
        self,
        *,
        method: str | None = None,
        criterion: Criterion | None = None,
        stop: str = "auto",
        tol: float | Auto = "auto",
        n_features_to_select: int | None = None,
        max_features: int | None = None,
        direction: str = "auto",
        floating: bool | Auto = "auto",
        patience: int | Auto = "auto",
        prune: bool | Auto = "auto",
        fixed_features: ColumnList | None = None,
        feature_groups: Iterable[ColumnList] | None = None,
        on_empty: str = "auto",
        radius: float | Auto | None = "auto",
        relative_radius: float | Auto | None = "auto",
        metric: str = "auto",
        scale: str | None = "auto",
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
        if method_of(given) == "radius":  # ensembles seed every estimator that has the option
            del given["random_state"]
        options = Options.of(given | per_row)
        table = options.read_guarded(X, y, None, for_folds=False)
        self._keep(X, table, select_in(table, options, keep_one=True).selection)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"method": "radius", **state})  # the first release had no other
