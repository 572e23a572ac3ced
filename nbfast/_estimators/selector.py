"""`select_features` as a transformer."""

from typing import Any, ClassVar, Self, Unpack

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.keywords import SelectorKeywords
from nbfast._estimators.base import Selector
from nbfast._methods.choice import prepare, takes_a_method


@takes_a_method()
class NeighborhoodSelector(Selector):
    """Keeps the columns that `select_features` chooses. After `fit`, `selection_` is its result.

    Where nothing beats chance it keeps one column, so that a pipeline runs, and `selection_` says so.
    """

    # Under metadata routing they arrive only on request, since the radius method would refuse them.
    __metadata_request__fit: ClassVar = {"sample_weight": False, "groups": False, "order": False}

    def __init__(self, **options: Unpack[SelectorKeywords]) -> None:
        super().__init__(**options)

    # Not in the signature, where scikit-learn would take them to work with either method.
    def fit(self, X: TableLike, y: LabelsLike, **per_row: Any) -> Self:
        """Run the search, and keep its result as `selection_`.

        The soft method takes the keywords `sample_weight`, `groups` and `order`, as `select_features` does.
        """
        if unknown := per_row.keys() - {"sample_weight", "groups", "order"}:
            raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}")
        options = self._options_of(NeighborhoodSelector) | per_row
        # Ensembles seed whatever has a seed.
        plan, table, splitter = prepare(X, y, options, shared=["random_state"])
        self._keep(X, table, plan.select(table, splitter, keep_one=True))
        return self
