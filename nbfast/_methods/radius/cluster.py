"""Scores subsets on the workers of a Dask cluster, with the same result as in this process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, Subset, without
from nbfast._base.cluster import sizeof
from nbfast._kernels.tree.build import count_blocks
from nbfast._methods.radius.backend import LocalBackend, join
from nbfast._methods.radius.counter import Batch, batches
from nbfast._methods.radius.counting import Counts, count_in_index, share

TASKS_PER_THREAD = 3  # workers differ in speed, and more tasks even that out
PARTS_PER_THREAD = 10  # a part of the rows costs little extra, since a worker keeps its tree

# Dask places a task near its largest inputs, and spills to disk, by the sizes that it knows.
sizeof.register(Counts, lambda counts: counts.by_class.nbytes + counts.rows.nbytes)  # type: ignore[no-untyped-call]


def _ask(local: LocalBackend, question: str, *arguments: Any) -> Any:
    """Its counter answers by timing, which only a worker can do for the workers."""
    return getattr(local.counter, question)(*arguments)


def _count_additions(
    local: LocalBackend, selected: Subset, batch: list[int], part: tuple[int, int]
) -> Counts:
    return count_in_index(local.counter.kept_index(selected, batch), None, part)


def _count_subset(local: LocalBackend, subset: Subset, _: object, part: tuple[int, int]) -> Counts:
    return _count_additions(local, subset, [], part)


def _score(local: LocalBackend, selected: Subset, batch: list[int], *parts: Counts) -> Floats:
    by_class = np.concatenate([part.by_class for part in parts], axis=2)
    counts = Counts(by_class, np.concatenate([part.rows for part in parts], axis=1))
    if batch:
        return local.score_additions(selected, Batch(np.array(batch, np.intp), counts))
    return local.score_subset(selected, counts)


class ClusterBackend:
    """Splits counting by rows, so that any number of workers has work however few the candidates are."""

    def __init__(self, local: LocalBackend) -> None:
        # The ranks serve only to scale new rows, and can be twice the size of the table.
        self.table = replace(local.table, encoding=replace(local.table.encoding, ranks={}))
        self.local = local
        self.host = local.workers.host(LocalBackend(self.table, local.scoring, local.workers))

    def additions(self, selected: Subset, candidates: Indices) -> Floats:
        if not selected or self.local.counter.tests_every_pair(selected, len(candidates)):
            return self._spread(LocalBackend.additions, candidates, selected)
        runs = [run.tolist() for run in batches(self.table, candidates)]
        if self.host.submit(0, _ask, "prefers_apart", selected, runs[0]).result():
            return self.subsets([(*selected, j) for j in candidates.tolist()])
        n_parts = self._count_parts(len(runs))
        return join(self.host.collect([self._submit_in_parts(selected, run, n_parts) for run in runs]))

    def removals(self, selected: Subset, candidates: Indices) -> Floats:
        are_many = len(candidates) >= self._n_threads()
        if are_many and self.host.submit(0, _ask, "subtracts", selected, candidates).result():
            return self._spread(LocalBackend.removals, candidates, selected, tasks_per_thread=1)
        return self.subsets([without(selected, [j]) for j in candidates.tolist()])

    def subsets(self, subsets: Sequence[Subset]) -> Floats:
        if (n_parts := self._count_parts(len(subsets))) == 1:
            return self._spread(LocalBackend.subsets, subsets)
        return join(self.host.collect([self._submit_in_parts(subset, [], n_parts) for subset in subsets]))

    def _n_threads(self) -> int:
        return max(1, int(sum(self.local.workers.client.nthreads().values())))

    def _count_parts(self, n_jobs: int) -> int:
        n_threads = self._n_threads()
        n_parts = 1 if n_jobs >= TASKS_PER_THREAD * n_threads else PARTS_PER_THREAD * n_threads // n_jobs
        return min(n_parts, count_blocks(self.table.n_rows))

    def _spread(
        self, task: Callable[..., Floats], items: Any, *first: Any, tasks_per_thread: int = TASKS_PER_THREAD
    ) -> Floats:
        """Each task takes whole items."""
        n_runs = min(len(items), tasks_per_thread * self._n_threads())
        runs = [items[share(len(items), (i, n_runs))] for i in range(n_runs)]
        return join(self.host.collect([self.host.submit(len(run), task, *first, run) for run in runs]))

    def _submit_in_parts(self, subset: Subset, batch: list[int], n_parts: int) -> Any:
        """With each candidate of the batch added to the subset; or else the subset as it is."""
        if not batch and len(subset) < 2:  # a sort, which is not split
            return self.host.submit(1, LocalBackend.subsets, [subset])
        count, progress = (_count_additions, len(batch) / n_parts) if batch else (_count_subset, 1 / n_parts)
        counted = [self.host.submit(progress, count, subset, batch, (i, n_parts)) for i in range(n_parts)]
        return self.host.submit(0, _score, subset, batch, *counted)
