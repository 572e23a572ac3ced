"""Scores subsets on the workers of a Dask cluster, with the same result as in this process."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from nbfast._counting import Counts, batches, count_in_index, share
from nbfast._judge import Judge, Subset, Verdict
from nbfast._kernels.threads import Workers
from nbfast._kernels.tree import count_blocks

try:
    from dask.sizeof import sizeof
    from distributed import Client, Future, WorkerPlugin, as_completed, get_worker
except ImportError as error:
    raise ImportError('client needs Dask; in a checkout of nbfast, run: pip install ".[dask]"') from error

TASKS_PER_THREAD = 3  # workers differ in speed, and more tasks even that out
PARTS_PER_THREAD = 10  # a part of the rows costs little extra, since a worker keeps its tree
Part = tuple[int, int]


def _size_in_bytes(counts: Counts) -> int:
    return counts.by_class.nbytes + counts.rows.nbytes


# Dask places a task near its largest inputs, and spills to disk, by the sizes that it knows.
sizeof.register(Counts, _size_in_bytes)  # type: ignore[no-untyped-call]


class TablePlugin(WorkerPlugin):
    """Holds the table on each worker. Unlike scattered data, it also reaches one that joins or restarts."""

    def __init__(self, judge: Judge) -> None:
        # The ranks serve only to scale new rows, and can be twice the size of the table.
        table = replace(judge.table, encoding=replace(judge.table.encoding, ranks={}))
        # Dask runs one task on each of a worker's threads.
        self.judge = replace(judge, table=table, workers=Workers(1))


def _on_worker(plugin_name: str, grows: bool, task: Callable[..., Any], *arguments: Any) -> Any:
    plugin: Any = get_worker().plugins[plugin_name]
    return task(plugin.judge if grows else plugin.judge.without_growth(), *arguments)


def _counts_apart(judge: Judge, selected: Subset, batch: Sequence[int]) -> bool:
    return judge.counter.prefers_apart(selected, batch)


def _count_additions(judge: Judge, selected: Subset, batch: Sequence[int], part: Part) -> Counts:
    return count_in_index(judge.counter.kept_index(selected, batch), None, part)


def _count_subset(judge: Judge, subset: Subset, part: Part) -> Counts:
    return _count_additions(judge, subset, (), part)


def _join(parts: Sequence[Counts]) -> Counts:
    return Counts(
        np.concatenate([part.by_class for part in parts], axis=2),
        np.concatenate([part.rows for part in parts], axis=1),
    )


def _weigh_additions(judge: Judge, selected: Subset, batch: Sequence[int], *parts: Counts) -> list[Verdict]:
    return judge.weigh_additions(_join(parts), selected, batch)


def _weigh_subset(judge: Judge, subset: Subset, *parts: Counts) -> list[Verdict]:
    return [judge.weigh_subset(_join(parts), subset)]


class ClusterBench:
    """Splits counting by rows, so that any number of workers has work however few the candidates are."""

    def __init__(self, client: Client, judge: Judge) -> None:
        if not isinstance(client, Client) or client.asynchronous:
            raise TypeError(f"client must be a synchronous dask.distributed.Client, not {client!r}")
        self.client: Any = client  # most of its methods have no annotations
        self.judge = judge
        self.grows = True
        self.name = f"nbfast-{uuid.uuid4().hex}"
        self.pending: dict[Future[Any], float] = {}  # each task, and the candidates' worth of progress it is
        self.awaited: list[Future[Any]] = []  # after an error, its traceback would keep these alive

    def __enter__(self) -> Self:
        self.client.register_plugin(TablePlugin(self.judge), name=self.name)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, RuntimeError):  # a cluster that has gone holds nothing
            self.client.cancel([*self.pending, *self.awaited])
            self.client.unregister_worker_plugin(self.name)

    def additions(self, selected: Subset, candidates: Sequence[int]) -> list[Verdict]:
        if not selected:
            return self._spread(Judge.additions, candidates, selected)
        runs = batches(self.judge.table, candidates)
        if self._submit(0, _counts_apart, selected, runs[0]).result():
            return self.subsets([(*selected, j) for j in candidates])
        parts = self._parts(len(runs))
        return self._collect(
            [
                self._count_and_weigh(_count_additions, _weigh_additions, parts, len(run), selected, run)
                for run in runs
            ]
        )

    def subsets(self, subsets: Sequence[Subset]) -> list[Verdict]:
        if not subsets:
            return []
        parts = self._parts(len(subsets))
        if len(parts) == 1:
            return self._spread(Judge.subsets, subsets)
        return self._collect(
            [
                self._count_and_weigh(_count_subset, _weigh_subset, parts, 1, subset)
                if len(subset) > 1
                else self._submit(1, Judge.subsets, [subset])
                for subset in subsets
            ]
        )

    def without_growth(self) -> Self:
        bench = copy(self)  # it shares the plugin, and the lists of tasks to cancel
        bench.grows = False
        return bench

    def _n_threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def _parts(self, n_jobs: int) -> list[Part]:
        n_threads = self._n_threads()
        n_parts = 1 if n_jobs >= TASKS_PER_THREAD * n_threads else PARTS_PER_THREAD * n_threads // n_jobs
        n_parts = min(n_parts, count_blocks(self.judge.table.n_rows))
        return [(i, n_parts) for i in range(n_parts)]

    def _spread(self, task: Callable[..., list[Verdict]], items: Sequence[Any], *first: Any) -> list[Verdict]:
        n_runs = min(len(items), TASKS_PER_THREAD * self._n_threads())
        runs = [items[share(len(items), (i, n_runs))] for i in range(n_runs)]
        return self._collect([self._submit(len(run), task, *first, run) for run in runs])

    def _count_and_weigh(
        self,
        count: Callable[..., Counts],
        weigh: Callable[..., Any],
        parts: list[Part],
        progress: int,
        *what: Any,
    ) -> "Future[Any]":
        counted = [self._submit(progress / len(parts), count, *what, part) for part in parts]
        return self._submit(0, weigh, *what, *counted)

    def _submit(self, progress: float, task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        key = f"nbfast{task.__name__}-{uuid.uuid4().hex}"
        future: Future[Any] = self.client.submit(_on_worker, self.name, self.grows, task, *arguments, key=key)
        self.pending[future] = progress
        return future

    def _collect(self, results: "list[Future[Any]]") -> list[Verdict]:
        self.awaited[:] = results
        # Each future is let go as it ends, so that the workers can drop the counts once they are weighed.
        for future in as_completed(list(self.pending), loop=self.client.loop):  # type: ignore[no-untyped-call]
            self.judge.workers.report(self.pending.pop(future))
        return [verdict for future in results for verdict in future.result()]
