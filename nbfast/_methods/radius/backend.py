"""Scores subsets in this process. A result has a row for each, with the fields of a `SubsetScore`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Indices, Longs, Subset, without
from nbfast._base.messages import Column, Message
from nbfast._base.workers import LONGEST_CHUNK, Workers
from nbfast._kernels import dispatch
from nbfast._kernels.dense.rows import MOST_ROWS_RANKED, PANEL, Changes, count_panels
from nbfast._kernels.scores._twins import Twins
from nbfast._kernels.scores._votes import add_up, occupancy
from nbfast._methods.radius.counter import Batch, NeighborCounter
from nbfast._methods.radius.counting import Counts, count_subset
from nbfast._methods.radius.criteria import CRITERIA, call_criterion
from nbfast._methods.radius.criteria.counted import CandidateCounts
from nbfast._methods.radius.criteria.votes import auc_of_wins
from nbfast._methods.radius.scoring import Scoring
from nbfast._tables.table import Table

N_FIELDS = 3
LEAST_PART = 700_000  # of a short step, in rough nanoseconds; on smaller ones, threads wait for the GIL


def join(parts: Iterable[Floats]) -> Floats:
    return np.concatenate([np.empty((0, N_FIELDS)), *parts])


class Subsets(NamedTuple):
    """Those that are scored together."""

    at: Callable[[int], Subset]
    twin_pairs: Callable[[slice], Longs | int]


class TwinFinder:
    """Remembers the last subset's twins, since a search mostly asks next for a subset that extends it."""

    def __init__(self, table: Table) -> None:
        self.columns = table.points.columns
        self.everyone = Twins.everyone(table.classes.labels, table.classes.count)
        self.last: tuple[Subset, Twins] = (), self.everyone

    def find(self, subset: Subset) -> Twins:
        known, twins = self.last
        if subset[: len(known)] != known:
            known, twins = (), self.everyone
        for j in subset[len(known) :]:
            if not twins.n_groups:
                break
            twins = twins.split(self.columns[j])
        self.last = subset, twins
        return twins


class LocalBackend:
    """Counts first, then applies the criterion. No subset holds a constant column."""

    def __init__(self, table: Table, scoring: Scoring, workers: Workers) -> None:
        self.table, self.scoring, self.rule, self.workers = table, scoring, scoring.counting, workers
        self.counter = NeighborCounter(table, self.rule, workers)
        self._twin_finder = TwinFinder(table) if scoring.criterion == "auc" else None

    def __reduce__(self) -> tuple[object, ...]:
        """Without the caches, which hold compiled objects."""
        return LocalBackend, (self.table, self.scoring, self.workers)

    def additions(self, selected: Subset, candidates: Indices) -> Floats:
        if self._is_short(selected) and self.counter.tests_every_pair(selected, len(candidates)):
            return self._score_short(self._additions(selected, candidates), Changes(selected, candidates))
        found = np.empty((len(candidates), N_FIELDS))
        for kind in self.counter.kinds(selected, candidates):
            batches = self.counter.additions(selected, candidates[kind])
            found[kind] = join(map(partial(self.score_additions, selected), batches))
        return found

    def removals(self, selected: Subset, candidates: Indices) -> Floats:
        if not self.counter.subtracts(selected, candidates):
            return self.subsets([without(selected, [j]) for j in candidates.tolist()])
        if self._is_short(selected):
            changes = Changes(selected, candidates, removes=True)
            return self._score_short(self._removals(selected, candidates), changes)
        batches = self.counter.removals(selected, candidates)
        return join(self._score(self._removals(selected, some), counts) for some, counts in batches)

    def subsets(self, subsets: Sequence[Subset]) -> Floats:
        return join(
            self.additions(subset[:-1], np.array(subset[-1:]))
            if subset and self._is_short(subset) and self.counter.tests_every_pair(subset[:-1], 1)
            else self.score_subset(subset, self.counter.subset(subset))
            for subset in subsets
        )

    def count_empty(self, subset: Subset) -> int:
        """The rows with no neighbor, before `on_empty="nearest"` gives them one. Never on a cluster."""
        counts = count_subset(self.table, replace(self.rule, reach_nearest=False), subset, self.workers)
        return int((add_up(counts.by_class, self.table.n_rows) == 0).sum())

    def score_additions(self, selected: Subset, batch: Batch) -> Floats:
        return self._score(self._additions(selected, batch.candidates), batch.counts)

    def score_subset(self, subset: Subset, counts: Counts) -> Floats:
        twins = self._twin_finder and self._twin_finder.find(subset)
        return self._score(Subsets(lambda _: subset, lambda _: twins.pairs() if twins else 0), counts)

    def _additions(self, selected: Subset, candidates: Indices) -> Subsets:
        twins, columns = self._twin_finder and self._twin_finder.find(selected), self.table.points.columns
        return Subsets(
            lambda i: (*selected, int(candidates[i])),
            lambda chunk: twins.pairs_after(columns, candidates[chunk]) if twins and twins.n_groups else 0,
        )

    def _removals(self, selected: Subset, candidates: Indices) -> Subsets:
        finder, removed = self._twin_finder, candidates.tolist()
        pairs = np.array([finder.find(without(selected, [j])).pairs() if finder else [0] for j in removed])
        return Subsets(lambda i: without(selected, [removed[i]]), pairs.__getitem__)

    def _is_short(self, shared: Subset) -> bool:
        """Whether the dense kernels can score a step in one call. It must not keep Ctrl-C waiting."""
        n_rows = self.table.n_rows
        is_ranked = self.scoring.criterion in ("auc", "pooled_auc") and n_rows <= MOST_ROWS_RANKED
        return is_ranked and n_rows**2 * len(shared) < 10 * LONGEST_CHUNK

    def _score_short(self, subsets: Subsets, changes: Changes) -> Floats:
        rows, sizes, n_rows = self.counter.dense, self.table.target.sizes, self.table.n_rows
        shared, candidates, removes = changes
        found, n_panels = np.empty((N_FIELDS, len(candidates))), count_panels(candidates)
        work = n_panels * n_rows * (n_rows + 25 * len(sizes)) * (2 if self.rule.needs_near else 1)
        n_parts = min(max(1, work // LEAST_PART), n_panels)

        def score(start: int, stop: int) -> None:
            chunk = slice(n_panels * start // n_parts * PANEL, n_panels * stop // n_parts * PANEL)
            wins, found[1:, chunk] = rows.score(Changes(shared, candidates[chunk], removes))
            found[0, chunk] = auc_of_wins(wins, subsets.twin_pairs(chunk), sizes, n_rows)

        try:
            self.workers.run(score, n_parts, work / n_parts, progress=len(candidates))
        except dispatch.dense.DoubtsError:
            self.counter.keep_to_trees()
            return (self.removals if removes else self.additions)(tuple(shared), candidates)
        self._check_empty(subsets, found[1])
        return found.T

    def _score(self, subsets: Subsets, counts: Counts) -> Floats:
        table, criterion, beta = self.table, self.scoring.criterion, self.scoring.beta
        scores, empty, crowded = found = np.empty((N_FIELDS, len(counts.by_class)))

        def score(start: int, stop: int) -> None:
            chunk = slice(start, stop)
            by_class = counts.by_class[chunk]
            totals = add_up(by_class, table.n_rows)
            empty[chunk], crowded[chunk] = occupancy(totals, table.n_rows)
            if isinstance(criterion, str):
                labels = table.classes.labels.take(
                    counts.rows[chunk] if len(counts.rows) > 1 else counts.rows
                )
                pairs = subsets.twin_pairs(chunk)
                counted = CandidateCounts(by_class, totals, labels, table.target.sizes, pairs, beta)
                scores[chunk] = CRITERIA[criterion](counted)

        self.workers.run(score, len(scores), table.n_rows * (20 + 2 * table.classes.count))
        empty *= not self.rule.is_fuzzy
        self._check_empty(subsets, empty)
        if callable(criterion):  # on the caller's thread, since it need not be thread-safe
            scores[:] = [
                call_criterion(criterion, counts.in_row_order(i), table.classes.labels)
                for i in range(len(scores))
            ]
        return found.T

    def _check_empty(self, subsets: Subsets, shares: Floats) -> None:
        if self.scoring.on_empty == "error" and self.scoring.heeds_on_empty and shares.any():
            first, n_rows = int(np.argmax(shares > 0)), self.table.n_rows
            self.scoring.check_empty(round(shares[first] * n_rows), n_rows, self._describe(subsets.at(first)))

    def _describe(self, subset: Subset) -> str:
        if len(subset) > 10:
            return f" on {len(subset)} columns"
        return Message(" on ", *[part for j in subset for part in (", ", Column(j, self.table.names[j]))][1:])
