"""Scores subsets on the workers of a Dask cluster, with the same result as in this process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices
from nbfast._base.checks import Subset
from nbfast._base.cluster import Cluster, sizeof
from nbfast._base.threads import Workers
from nbfast._kernels.tree.build import count_blocks
from nbfast._radius.backend import LocalBackend, join, without_one
from nbfast._radius.counter import Batch, batches
from nbfast._radius.counting import WHOLE, Counts, count_in_index, share
from nbfast._radius.neighborhood import Neighborhood

TASKS_PER_THREAD = 3  # workers differ in speed, and more tasks even that out
PARTS_PER_THREAD = 10  # a part of the rows costs little extra, since a worker keeps its tree
Part = tuple[int, int]


def _size_in_bytes(counts: Counts) -> int:
    return counts.by_class.nbytes + counts.rows.nbytes


# Dask places a task near its largest inputs, and spills to disk, by the sizes that it knows.
sizeof.register(Counts, _size_in_bytes)  # type: ignore[no-untyped-call]


def _counts_apart(local: LocalBackend, selected: Subset, batch: Sequence[int]) -> bool:
    return local.counter.prefers_apart(selected, batch)


def _subtracts(local: LocalBackend, selected: Subset, candidates: Indices) -> bool:
    return local.counter.subtracts(selected, candidates)


def _count_additions(local: LocalBackend, selected: Subset, batch: Sequence[int], part: Part) -> Counts:
    return count_in_index(local.counter.kept_index(selected, batch), None, part)


def _count_subset(local: LocalBackend, subset: Subset, part: Part) -> Counts:
    return _count_additions(local, subset, (), part)


def _count_empty(local: LocalBackend, subset: Subset, part: Part) -> list[int]:
    return [local.count_empty(subset, part)]


def _join(parts: Sequence[Counts]) -> Counts:
    return Counts(
        np.concatenate([part.by_class for part in parts], axis=2),
        np.concatenate([part.rows for part in parts], axis=1),
    )


def _score_additions(local: LocalBackend, selected: Subset, batch: Sequence[int], *parts: Counts) -> Floats:
    return local.score_additions(selected, Batch(np.array(batch, np.intp), _join(parts)))


def _score_subset(local: LocalBackend, subset: Subset, *parts: Counts) -> Floats:
    return local.score_subset(subset, _join(parts))


class ClusterBackend(Cluster):
    """Splits counting by rows, so that any number of workers has work however few the candidates are."""

    def __init__(self, client: Any, local: LocalBackend) -> None:
        # The ranks serve only to scale new rows, and can be twice the size of the table.
        self.table = replace(local.table, encoding=replace(local.table.encoding, ranks={}))
        # Dask runs one task on each of a worker's threads. The rest of a search's options stay behind.
        neighborhood = Neighborhood.of({**vars(local.neighborhood), "categorical_features": None})
        held = LocalBackend(self.table, neighborhood, local.criterion, Workers(1))
        self.tests_every_pair = held.counter.tests_every_pair
        super().__init__(client, held, local.workers.progress)

    def additions(self, selected: Subset, candidates: Indices) -> Floats:
        if not selected or self.tests_every_pair(selected):
            return self._spread(LocalBackend.additions, candidates, selected)
        runs = [run.tolist() for run in batches(self.table, candidates)]
        if self.submit(0, _counts_apart, selected, runs[0]).result():
            return self.subsets([(*selected, j) for j in candidates.tolist()])
        parts = self._parts(len(runs))
        return self._collect_scores(
            [
                self._count_and_score(_count_additions, _score_additions, parts, len(run), selected, run)
                for run in runs
            ]
        )

    def removals(self, selected: Subset, candidates: Indices) -> Floats:
        if len(candidates) >= self._n_threads() and self.submit(0, _subtracts, selected, candidates).result():
            return self._spread(LocalBackend.removals, candidates, selected, tasks_per_thread=1)
        return self.subsets([without_one(selected, j) for j in candidates.tolist()])

    def subsets(self, subsets: Sequence[Subset]) -> Floats:
        if not subsets:
            return join([])
        parts = self._parts(len(subsets))
        if len(parts) == 1:
            return self._spread(LocalBackend.subsets, subsets)
        return self._collect_scores(
            [
                self._count_and_score(_count_subset, _score_subset, parts, 1, subset)
                if len(subset) > 1
                else self.submit(1, LocalBackend.subsets, [subset])
                for subset in subsets
            ]
        )

    def count_empty(self, subset: Subset) -> int:
        parts = self._parts(1) if len(subset) > 1 else [WHOLE]
        return sum(self.collect([self.submit(1 / len(parts), _count_empty, subset, p) for p in parts]))

    def _collect_scores(self, results: list[Any]) -> Floats:
        return np.array(self.collect(results))

    def _n_threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def _parts(self, n_jobs: int) -> list[Part]:
        n_threads = self._n_threads()
        n_parts = 1 if n_jobs >= TASKS_PER_THREAD * n_threads else PARTS_PER_THREAD * n_threads // n_jobs
        n_parts = min(n_parts, count_blocks(self.table.n_rows))
        return [(i, n_parts) for i in range(n_parts)]

    def _spread(
        self, task: Callable[..., Floats], items: Any, *first: Any, tasks_per_thread: int = TASKS_PER_THREAD
    ) -> Floats:
        n_runs = min(len(items), tasks_per_thread * self._n_threads())
        runs = [items[share(len(items), (i, n_runs))] for i in range(n_runs)]
        return self._collect_scores([self.submit(len(run), task, *first, run) for run in runs])

    def _count_and_score(
        self,
        count: Callable[..., Counts],
        score: Callable[..., Any],
        parts: list[Part],
        progress: int,
        *what: Any,
    ) -> Any:
        counted = [self.submit(progress / len(parts), count, *what, part) for part in parts]
        return self.submit(0, score, *what, *counted)
