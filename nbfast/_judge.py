"""Scores subsets of one table: counts first, then the criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from nbfast._arrays import Floats, Ints, Longs
from nbfast._counting import Additions, Counts, count_subset
from nbfast._criteria import CRITERIA, Criterion, Tallies, call_criterion, check_criterion, heeds_on_empty
from nbfast._kernels._twins import Twins
from nbfast._kernels._votes import add_up
from nbfast._kernels.index import Rule
from nbfast._kernels.threads import Workers
from nbfast._table import Table

Subset = tuple[int, ...]


class Verdict(NamedTuple):
    score: float
    empty_share: float  # of rows with no neighbor
    crowded_share: float  # of rows with more than half of all rows as neighbors


class Bench(Protocol):
    """Where subsets are scored: in this process, or on a cluster. No subset holds a constant column."""

    def additions(self, selected: Subset, candidates: Sequence[int]) -> list[Verdict]: ...

    def subsets(self, subsets: Sequence[Subset]) -> list[Verdict]: ...

    def without_growth(self) -> "Bench":
        """The same, but empty neighborhoods stay empty, and only the shares of its verdicts are of use."""


def occupancy(totals: Ints, n_rows: int) -> tuple[Floats, Floats]:
    """The empty share and the crowded share, along the last axis."""
    return (totals == 0).mean(axis=-1), (totals > n_rows // 2).mean(axis=-1)


def refuse_empty(n_empty: int, n_rows: int, where: str = "") -> None:
    if n_empty:
        raise ValueError(
            f'{n_empty} of {n_rows} rows have no neighbor{where}, and on_empty="error". '
            'Use a larger radius, relative_radius, or on_empty="prior" or "nearest"'
        )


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


@dataclass(frozen=True)
class Judge:
    table: Table
    rule: Rule
    criterion: Criterion
    on_empty: str
    workers: Workers

    @classmethod
    def of(cls, table: Table, rule: Rule, criterion: Criterion, on_empty: str, workers: Workers) -> "Judge":
        check_criterion(criterion)
        if not heeds_on_empty(criterion):
            rule, on_empty = replace(rule, reach_nearest=False), "prior"
        return cls(table, rule, criterion, on_empty, workers)

    def __getstate__(self) -> dict[str, object]:
        """Without the caches, which hold compiled objects."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def counter(self) -> Additions:
        return Additions(self.table, self.rule, self.workers)

    @cached_property
    def _twin_finder(self) -> TwinFinder:
        return TwinFinder(self.table)

    def additions(self, selected: Subset, candidates: Sequence[int]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for counts in self.counter.count(selected, candidates):
            batch = candidates[len(verdicts) : len(verdicts) + len(counts.by_class)]
            verdicts += self.weigh_additions(counts, selected, batch)
            del counts  # or two batches would be held while the next is counted
        return verdicts

    def subsets(self, subsets: Sequence[Subset]) -> list[Verdict]:
        return [
            self.weigh_subset(count_subset(self.table, self.rule, subset, self.workers), subset)
            for subset in subsets
        ]

    def without_growth(self) -> "Judge":
        return replace(self, rule=replace(self.rule, reach_nearest=False), criterion="dependency")

    def twins(self, subset: Subset) -> Twins | None:
        return self._twin_finder.find(subset) if self.criterion == "auc" else None

    def weigh_additions(self, counts: Counts, selected: Subset, candidates: Sequence[int]) -> list[Verdict]:
        twins = self.twins(selected)
        columns, picked = self.table.points.columns, np.array(candidates, np.intp)
        return self._weigh(
            counts,
            lambda i: (*selected, candidates[i]),
            lambda chunk: twins.pairs_after(columns, picked[chunk]) if twins else 0,
        )

    def weigh_subset(self, counts: Counts, subset: Subset) -> Verdict:
        twins = self.twins(subset)
        return self._weigh(counts, lambda _: subset, lambda _: twins.pairs() if twins else 0)[0]

    def _weigh(
        self, counts: Counts, subset_at: Callable[[int], Subset], twin_pairs: Callable[[slice], Longs | int]
    ) -> list[Verdict]:
        table, criterion = self.table, self.criterion
        scores, empty, crowded = np.empty((3, len(counts.by_class)))

        def weigh(start: int, stop: int) -> None:
            chunk = slice(start, stop)
            totals = add_up(counts.by_class[chunk], table.n_rows)
            empty[chunk], crowded[chunk] = occupancy(totals, table.n_rows)
            if isinstance(criterion, str):
                labels = table.labels.take(counts.rows[chunk] if len(counts.rows) > 1 else counts.rows)
                tallies = Tallies(
                    counts.by_class[chunk], totals, labels, table.class_sizes, twin_pairs(chunk)
                )
                scores[chunk] = CRITERIA[criterion](tallies)

        self.workers.run(weigh, len(scores), table.n_rows * (20 + 2 * table.n_classes))
        if self.on_empty == "error" and empty.any():
            first = int(np.argmax(empty > 0))
            names = [table.names[j] for j in subset_at(first)]
            where = f" on {', '.join(names)}" if len(names) <= 10 else f" on {len(names)} attributes"
            refuse_empty(round(empty[first] * table.n_rows), table.n_rows, where)
        if callable(criterion):  # on the caller's thread, since it need not be thread-safe
            scores[:] = [
                call_criterion(criterion, counts.in_row_order(i), table.labels) for i in range(len(scores))
            ]
        return list(map(Verdict, scores.tolist(), empty.tolist(), crowded.tolist()))
