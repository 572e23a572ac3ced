"""What a back end does for the scoring engine, and the one that works in this process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from nbfast._base.arrays import Longs
from nbfast._base.checks import Subset
from nbfast._base.messages import Column, Message
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._kernels.scores._twins import Twins
from nbfast._kernels.scores._votes import add_up
from nbfast._radius.counting import WHOLE, AdditionCounter, Counts, count_in_index, count_subset, occupancy
from nbfast._radius.criteria import CRITERIA, CandidateCounts, Criterion, call_criterion, heeds_on_empty
from nbfast._radius.neighborhood import Neighborhood


class SubsetScore(NamedTuple):
    score: float
    empty_share: float  # of rows with no neighbor
    crowded_share: float  # of rows with more than half of all rows as neighbors


class Backend(Protocol):
    """Where subsets are scored: in this process, or on a cluster. No subset holds a constant column."""

    def additions(self, selected: Subset, candidates: Sequence[int]) -> list[SubsetScore]: ...

    def subsets(self, subsets: Sequence[Subset]) -> list[SubsetScore]: ...

    def count_empty(self, subset: Subset) -> int:
        """The rows with no neighbor, before `on_empty="nearest"` gives them one."""


class TwinFinder:
    """Remembers the last subset's twins, since a search mostly asks next for a subset that extends it."""

    def __init__(self, table: Table) -> None:
        self.columns = table.points.columns
        self.everyone = Twins.everyone(table.labels, table.n_classes)
        self.last: tuple[Subset, Twins] = (), self.everyone

    def find(self, subset: Subset) -> Twins:
        known, twins = self.last
        if subset[: len(known)] != known:
            known, twins = (), self.everyone
        for j in subset[len(known) :]:
            twins = twins.split(self.columns[j])
        self.last = subset, twins
        return twins


class LocalBackend:
    """Counts first, then applies the criterion."""

    def __init__(
        self, table: Table, neighborhood: Neighborhood, criterion: Criterion, workers: Workers
    ) -> None:
        if not heeds_on_empty(criterion):
            neighborhood = replace(neighborhood, on_empty="prior")
        self.table, self.neighborhood, self.criterion, self.workers = table, neighborhood, criterion, workers
        self.rule = neighborhood.rule
        self.counter = AdditionCounter(table, self.rule, workers)
        self._plain_counter = AdditionCounter(table, replace(self.rule, reach_nearest=False), workers)
        self._twin_finder = TwinFinder(table) if criterion == "auc" else None

    def __reduce__(self) -> tuple[object, ...]:
        """Without the caches, which hold compiled objects."""
        return LocalBackend, (self.table, self.neighborhood, self.criterion, self.workers)

    def additions(self, selected: Subset, candidates: Sequence[int]) -> list[SubsetScore]:
        scores: list[SubsetScore] = []
        for counts in self.counter.count(selected, candidates):
            batch = candidates[len(scores) : len(scores) + len(counts.by_class)]
            scores += self.score_additions(counts, selected, batch)
            del counts  # or two batches would be held while the next is counted
        return scores

    def subsets(self, subsets: Sequence[Subset]) -> list[SubsetScore]:
        counted = (count_subset(self.table, self.rule, subset, self.workers) for subset in subsets)
        return list(map(self.score_subset, counted, subsets))

    def count_empty(self, subset: Subset, part: tuple[int, int] = WHOLE) -> int:
        if part == WHOLE:
            counts = count_subset(self.table, self._plain_counter.rule, subset, self.workers)
        else:
            counts = count_in_index(self._plain_counter.kept_index(subset, ()), None, part)
        return int((add_up(counts.by_class, counts.rows.shape[1]) == 0).sum())

    def score_additions(self, counts: Counts, selected: Subset, batch: Sequence[int]) -> list[SubsetScore]:
        twins = self._twin_finder and self._twin_finder.find(selected)
        columns, picked = self.table.points.columns, np.array(batch, np.intp)
        return self._score(
            counts,
            lambda i: (*selected, batch[i]),
            lambda chunk: twins.pairs_after(columns, picked[chunk]) if twins else 0,
        )

    def score_subset(self, counts: Counts, subset: Subset) -> SubsetScore:
        twins = self._twin_finder and self._twin_finder.find(subset)
        return self._score(counts, lambda _: subset, lambda _: twins.pairs() if twins else 0)[0]

    def _score(
        self, counts: Counts, subset_at: Callable[[int], Subset], twin_pairs: Callable[[slice], Longs | int]
    ) -> list[SubsetScore]:
        table, criterion = self.table, self.criterion
        scores, empty, crowded = np.empty((3, len(counts.by_class)))

        def score(start: int, stop: int) -> None:
            chunk = slice(start, stop)
            by_class = counts.by_class[chunk]
            totals = add_up(by_class, table.n_rows)
            empty[chunk], crowded[chunk] = occupancy(totals, table.n_rows)
            if isinstance(criterion, str):
                labels = table.labels.take(counts.rows[chunk] if len(counts.rows) > 1 else counts.rows)
                counted = CandidateCounts(by_class, totals, labels, table.class_sizes, twin_pairs(chunk))
                scores[chunk] = CRITERIA[criterion](counted)

        self.workers.run(score, len(scores), table.n_rows * (20 + 2 * table.n_classes))
        if empty.any():
            first = int(np.argmax(empty > 0))
            where = self._describe(subset_at(first))
            self.neighborhood.check_empty(round(empty[first] * table.n_rows), table.n_rows, where)
        if callable(criterion):  # on the caller's thread, since it need not be thread-safe
            scores[:] = [
                call_criterion(criterion, counts.in_row_order(i), table.labels) for i in range(len(scores))
            ]
        return list(map(SubsetScore, scores.tolist(), empty.tolist(), crowded.tolist()))

    def _describe(self, subset: Subset) -> str:
        if len(subset) > 10:
            return f" on {len(subset)} attributes"
        return Message(" on ", *[part for j in subset for part in (", ", Column(j, self.table.names[j]))][1:])
