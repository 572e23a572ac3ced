"""Runs kernels on threads that end with the call, so that a forked child inherits none."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

# Work is estimated in rough nanoseconds.
WORTH_A_THREAD = 150_000
LONGEST_CHUNK = 25_000_000  # Ctrl-C and the progress bar are served between chunks


@cache
def _container_quota() -> float:
    cgroup = Path("/sys/fs/cgroup")
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
            if quota > 0:
                return math.ceil(quota / period)
    return math.inf


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        cores = min(cores, int(outermost))
    return int(min(cores, _container_quota()))


def _start(pool: ThreadPoolExecutor, job: Callable[[], None]) -> Future[None]:
    try:
        return pool.submit(job)
    except RuntimeError as error:
        raise MemoryError("there is no room for another thread; use a smaller n_jobs") from error


class Workers:
    """The calling thread and its helpers. Within `with workers:`, the helpers wait between runs."""

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self.on_progress: Callable[[float], None] | None = None
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self.n_threads > 1:
            self._pool = ThreadPoolExecutor(self.n_threads - 1, "nbfast")
        return self

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown()

    def run(
        self, task: Callable[[int, int], object], n_items: int, item_work: float, progress: float = 0
    ) -> None:
        """Call task(start, stop) over all items, and report `progress` units along the way."""
        n_threads = max(1, min(self.n_threads, n_items, int(n_items * item_work / WORTH_A_THREAD)))
        longest = max(1, int(LONGEST_CHUNK / item_work))
        shortest = max(1, int(WORTH_A_THREAD / item_work))
        lock = threading.Lock()
        errors: list[BaseException] = []
        taken = reported = 0

        def take_chunk() -> bool:
            nonlocal taken
            with lock:
                start = taken
                if errors or start == n_items:
                    return False
                # Chunks shrink towards the end, so that the threads finish together.
                size = longest if n_threads == 1 else max(shortest, (n_items - start) // (3 * n_threads))
                stop = taken = min(n_items, start + min(size, longest))
            task(start, stop)
            return True

        def assist() -> None:
            try:
                while take_chunk():
                    pass
            except BaseException as error:
                errors.append(error)

        pool = self._pool or (ThreadPoolExecutor(n_threads - 1, "nbfast") if n_threads > 1 else None)
        helpers: list[Future[None]] = []
        try:
            if pool:
                helpers.extend(_start(pool, assist) for _ in range(n_threads - 1))
            while take_chunk():
                done = taken
                self.report(progress * (done - reported) / n_items)
                reported = done
        except BaseException as error:
            errors.insert(0, error)
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        if pool and pool is not self._pool:
            pool.shutdown()
        if errors:
            raise errors[0]
        if reported < n_items:
            self.report(progress * (n_items - reported) / n_items)

    def report(self, units: float) -> None:
        if units and self.on_progress:
            self.on_progress(units)
