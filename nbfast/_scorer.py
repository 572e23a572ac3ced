"""The backend for any search over subsets of attributes."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from nbfast._arrays import Floats, LabelsLike, TableLike
from nbfast._criteria import VOTE_BASED, Criterion
from nbfast._diagnosis import diagnose
from nbfast._judge import Bench, Judge, Subset, Verdict
from nbfast._options import Column, ColumnList, find_columns, make_rule, make_workers
from nbfast._table import read_table

Item: TypeAlias = Column | Sequence[Column]
REMEMBERED_COLUMNS = 1_000_000  # in the keys of the remembered verdicts


class SubsetScorer:
    """Holds a table and a current subset, and scores changes to that subset.

    A column is given by its index or its name. A constant column adds nothing to a subset.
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
        rule, workers = make_rule(radius, relative_radius, metric, on_empty), make_workers(n_jobs)
        table = read_table(X, y, rule.metric, scale, categorical_features)
        self._judge = Judge.of(table, rule, criterion, on_empty, workers)
        self._bench: Bench = self._judge
        self._names = table.names
        self._usable = frozenset(table.usable)
        self._selected: Subset = ()
        self._verdicts: dict[Subset, Verdict] = {}
        self._remembered = 0
        self._empty_shares: dict[Subset, float] = {}

    @property
    def selected(self) -> tuple[int, ...]:
        """The current subset, in the order its columns were added."""
        return self._selected

    def add(self, j: Item) -> None:
        """Add a column, or a tuple of columns, to the current subset."""
        self._selected = self._with(self._find("add", j, selected=False))

    def remove(self, j: Item) -> None:
        """Take a column, or a tuple of columns, out of the current subset."""
        self._selected = self._without(self._find("remove", j, selected=True))

    def score(self, subset: ColumnList | None = None) -> float:
        """The score of the current subset, or of any other, which does not become current."""
        columns = self._selected if subset is None else find_columns("subset", subset, self._names)
        return self._verdict(columns).score

    def score_candidates(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after adding each item, a column or a tuple of columns, to the current subset.

        With None there is one score for each column of X: NaN for a selected or a constant one.
        """
        if candidates is None:
            columns = sorted(self._usable.difference(self._selected))
            return self._by_column(columns, self._score_additions([(j,) for j in columns]))
        return self._score_additions(self._find_all(candidates, selected=False))

    def score_removals(self, candidates: Iterable[Item] | None = None) -> Floats:
        """The score after removing each item from the current subset.

        With None there is one score for each column of X: NaN for one that is not selected.
        """
        if candidates is None:
            return self._by_column(self._selected, self._score_removals([(j,) for j in self._selected]))
        return self._score_removals(self._find_all(candidates, selected=True))

    def _find(self, option: str, item: Item, selected: bool) -> Subset:
        columns = find_columns(option, [None] if item is None else item, self._names)
        for j in columns:
            if (j in self._selected) != selected:
                state = "not" if selected else "already"
                raise ValueError(f"{option}: column {j} ({self._names[j]}) is {state} selected")
        return columns

    def _find_all(self, items: Iterable[Item], selected: bool) -> list[Subset]:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise TypeError(f"candidates must be a list of columns, or of tuples of columns, not {items!r}")
        return [self._find("candidates", item, selected) for item in items]

    def _with(self, columns: Subset) -> Subset:
        return self._selected + columns

    def _without(self, columns: Subset) -> Subset:
        return tuple(j for j in self._selected if j not in columns)

    def _effective(self, subset: Subset) -> Subset:
        return subset if self._usable.issuperset(subset) else tuple(j for j in subset if j in self._usable)

    def _by_column(self, columns: Sequence[int], scores: Floats) -> Floats:
        by_column = np.full(len(self._names), np.nan)
        by_column[list(columns)] = scores
        return by_column

    def _score_additions(self, items: Sequence[Subset]) -> Floats:
        base = self._effective(self._selected)
        effective = [self._effective(item) for item in items]
        singles = list(dict.fromkeys(item[0] for item in effective if len(item) == 1))
        shared = self._bench.additions(base, singles) if singles else []
        known = dict(zip(((*base, j) for j in singles), shared, strict=True))
        return np.array(
            [verdict.score for verdict in self._look_up([base + item for item in effective], known)]
        )

    def _score_removals(self, items: Sequence[Subset]) -> Floats:
        return self._score_subsets([self._without(item) for item in items])

    def _score_subsets(self, subsets: Sequence[Subset]) -> Floats:
        return np.array([verdict.score for verdict in self._look_up(list(map(self._effective, subsets)), {})])

    def _verdict(self, subset: Subset) -> Verdict:
        return self._look_up([self._effective(subset)], {})[0]

    def _look_up(self, subsets: list[Subset], known: dict[Subset, Verdict]) -> list[Verdict]:
        """Verdicts are remembered for a while: a search asks again about the subsets it has chosen."""
        missing = [subset for subset in subsets if subset not in known and subset not in self._verdicts]
        known.update(zip(missing, self._bench.subsets(missing), strict=True))
        verdicts = [known.get(subset) or self._verdicts[subset] for subset in subsets]
        if self._remembered > REMEMBERED_COLUMNS:
            self._verdicts, self._remembered = {}, 0
        self._verdicts.update(known)
        self._remembered += sum(map(len, known)) + 10 * len(known)
        return verdicts

    def _empty_share(self, subset: Subset) -> float:
        """Before `on_empty="nearest"` fills the empty neighborhoods."""
        if not self._judge.rule.reach_nearest:
            return self._verdict(subset).empty_share
        if subset not in self._empty_shares:
            (verdict,) = self._bench.without_growth().subsets([self._effective(subset)])
            self._empty_shares[subset] = verdict.empty_share
        return self._empty_shares[subset]

    def _diagnose(self, subset: Subset) -> str | None:
        judge = self._judge
        if judge.criterion not in VOTE_BASED:
            return None
        shares = self._empty_share(subset), self._verdict(subset).crowded_share
        return diagnose(judge.table, judge.rule, self._effective(subset), *shares, judge.workers)
