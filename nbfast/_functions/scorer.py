"""The backend for any search over subsets of columns."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, Unpack

import numpy as np

from nbfast._base.arrays import ColumnKey, ColumnList, Floats, LabelsLike, Subset, TableLike, without
from nbfast._base.checks import ColumnFinder
from nbfast._base.keywords import ScoringKeywords
from nbfast._base.options import takes
from nbfast._base.workers import Threads
from nbfast._methods.radius.engine import Engine
from nbfast._methods.radius.scoring import Scoring
from nbfast._search.units import Units
from nbfast._tables.table import Input

Item: TypeAlias = ColumnKey | Sequence[ColumnKey]


@takes(Scoring, Input, Threads)
class SubsetScorer:
    """Holds a table and a current subset, and scores changes to that subset.

    A column is given by its index or its name. A constant column adds nothing to a subset. A scorer serves
    one thread at a time, and its pickle is for this release only.
    """

    def __init__(self, X: TableLike, y: LabelsLike, **options: Unpack[ScoringKeywords]) -> None:
        scoring = Scoring.of(options)
        self._table, workers = scoring.read(X, y, options)
        self._engine = Engine(self._table, scoring, workers)
        self._finder = ColumnFinder(self._table.names)
        self._selected: dict[int, None] = {}  # in order, and quick to look in

    @property
    def selected(self) -> tuple[int, ...]:
        """The current subset, in the order its columns were added."""
        return tuple(self._selected)

    def add(self, j: Item) -> None:
        """Add a column, or a tuple of columns, to the current subset."""
        self._selected = self._selected | dict.fromkeys(self._find("add", j, selected=False))

    def remove(self, j: Item) -> None:
        """Take a column, or a tuple of columns, out of the current subset."""
        self._selected = dict.fromkeys(without(self.selected, self._find("remove", j, selected=True)))

    def score(self, subset: ColumnList | None = None) -> float:
        """The score of the current subset, or of any other, which does not become current."""
        columns = self.selected if subset is None else self._finder.find("subset", subset)
        return self._engine.score(columns)

    def score_candidates(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after adding each item, a column or a tuple of columns, to the current subset.

        With None there is one score for each column of X: NaN for a selected or a constant one.
        """
        if candidates is None:
            units = Units.each(np.flatnonzero(self._table.encoding.usable)).outside(self.selected)
            return units.by_column(self._engine.score_additions(self.selected, units), len(self._table.names))
        return self._engine.score_additions(self.selected, self._find_all(candidates, selected=False))

    def score_removals(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after removing each item from the current subset.

        With None there is one score for each column of X: NaN for one that is not selected.
        """
        if candidates is None:
            units = Units.each(np.array(self.selected, np.intp))
            return units.by_column(self._engine.score_removals(self.selected, units), len(self._table.names))
        return self._engine.score_removals(self.selected, self._find_all(candidates, selected=True))

    def _find(self, option: str, item: Item, selected: bool) -> Subset:
        columns = self._finder.find(option, [None] if item is None else item)
        for j in columns:
            if (j in self._selected) != selected:
                state = "not" if selected else "already"
                raise ValueError(f"{option}: column {j} ({self._table.names[j]}) is {state} selected")
        return columns

    def _find_all(self, items: Iterable[Item], selected: bool) -> Units:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise TypeError(f"candidates must be a list of columns, or of tuples of columns, not {items!r}")
        return Units.of([self._find("candidates", item, selected) for item in items])
