"""The backend for any search over subsets of attributes."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.checks import ColumnKey, ColumnList, Subset, find_columns
from nbfast._base.docstrings import with_options_of
from nbfast._radius.criteria import Criterion
from nbfast._radius.engine import without
from nbfast._selection.options import Options

Item: TypeAlias = ColumnKey | Sequence[ColumnKey]


@with_options_of(Options)
class SubsetScorer:
    """Holds a table and a current subset, and scores changes to that subset.

    A column is given by its index or its name. A constant column adds nothing to a subset. A scorer serves
    one thread at a time, and its pickle is for this release only.
    """

    def __init__(
        self,
        X: TableLike,
        y: LabelsLike,
        *,
        criterion: Criterion = "auc",
        on_empty: str = "prior",
        radius: float | None = None,
        relative_radius: float | None = None,
        metric: str = "euclidean",
        scale: str | None = "minmax",
        categorical_features: ColumnList | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        options = Options.of(locals())
        self._engine = options.engine(options.read(X, y))
        self._table = self._engine.table
        self._selected: Subset = ()

    @property
    def selected(self) -> tuple[int, ...]:
        """The current subset, in the order its columns were added."""
        return self._selected

    def add(self, j: Item) -> None:
        """Add a column, or a tuple of columns, to the current subset."""
        self._selected += self._find("add", j, selected=False)

    def remove(self, j: Item) -> None:
        """Take a column, or a tuple of columns, out of the current subset."""
        self._selected = without(self._selected, self._find("remove", j, selected=True))

    def score(self, subset: ColumnList | None = None) -> float:
        """The score of the current subset, or of any other, which does not become current."""
        columns = self._selected if subset is None else find_columns("subset", subset, self._table.names)
        return self._engine.score(columns)

    def score_candidates(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after adding each item, a column or a tuple of columns, to the current subset.

        With None there is one score for each column of X: NaN for a selected or a constant one.
        """
        if candidates is None:
            items = [(j,) for j in sorted(set(self._table.usable).difference(self._selected))]
            return self._table.by_column(items, self._engine.score_additions(self._selected, items))
        return self._engine.score_additions(self._selected, self._find_all(candidates, selected=False))

    def score_removals(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after removing each item from the current subset.

        With None there is one score for each column of X: NaN for one that is not selected.
        """
        if candidates is None:
            items = [(j,) for j in self._selected]
            return self._table.by_column(items, self._engine.score_removals(self._selected, items))
        return self._engine.score_removals(self._selected, self._find_all(candidates, selected=True))

    def _find(self, option: str, item: Item, selected: bool) -> Subset:
        columns = find_columns(option, [None] if item is None else item, self._table.names)
        for j in columns:
            if (j in self._selected) != selected:
                state = "not" if selected else "already"
                raise ValueError(f"{option}: column {j} ({self._table.names[j]}) is {state} selected")
        return columns

    def _find_all(self, items: Iterable[Item], selected: bool) -> list[Subset]:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise TypeError(f"candidates must be a list of columns, or of tuples of columns, not {items!r}")
        return [self._find("candidates", item, selected) for item in items]
