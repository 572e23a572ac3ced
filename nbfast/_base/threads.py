"""Runs kernels on threads that end with the call, so that a forked child inherits none."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral

from nbfast._base._chunks import run_chunks
from nbfast._base.cgroups import cpu_quota
from nbfast._base.messages import Message, Option
from nbfast._base.progress import SILENT, Progress

# Work is estimated in rough nanoseconds.
WORTH_A_THREAD = 150_000
LONGEST_CHUNK = 25_000_000  # Ctrl-C and the progress bar are served between chunks

_container_quota = cache(cpu_quota)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        cores = min(cores, int(outermost))
    return int(min(cores, _container_quota()))


def count_threads(n_jobs: object) -> int:
    """As in scikit-learn: None is joblib's setting or 1, and a negative number counts back from the cores."""
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral | None):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs is None and (joblib := sys.modules.get("joblib.parallel")):  # else nothing has configured it
        n_jobs = joblib.get_active_backend()[1]
    count = 1 if n_jobs is None else int(n_jobs)
    if count == 0:
        raise ValueError(Message(Option("n_jobs"), " must not be 0; -1 uses every core"))
    return count if count > 0 else max(1, usable_cores() + 1 + count)


@dataclass(frozen=True)
class Workers:
    """The calling thread and its helpers."""

    n_threads: int
    progress: Progress = SILENT

    def run(
        self, task: Callable[[int, int], object], n_items: int, item_work: float, progress: float = 0
    ) -> None:
        """Call task(start, stop) over all items, and report `progress` units along the way."""
        if n_items * item_work < 2 * WORTH_A_THREAD and n_items and not progress:
            task(0, n_items)  # short tables make hundreds of such calls
            return
        n_threads = max(1, min(self.n_threads, n_items, int(n_items * item_work / WORTH_A_THREAD)))
        longest = max(1, int(LONGEST_CHUNK / item_work))
        shortest = longest if n_threads == 1 else max(1, int(WORTH_A_THREAD / item_work))
        chunks, stop, reported = [], 0, 0
        while (start := stop) < n_items:
            # Chunks shrink towards the end, so that the threads finish together.
            stop = min(n_items, start + min(longest, max(shortest, (n_items - start) // (3 * n_threads))))
            chunks.append((start, stop))
        chunks.reverse()

        def report() -> None:
            nonlocal reported
            # A slice, since another thread may take the last chunk at any moment.
            taken = max((start for start, _ in chunks[-1:]), default=n_items)
            if progress and taken > reported:
                self.progress.advance(progress * (taken - reported) / n_items)
                reported = taken

        run_chunks(task, chunks, n_threads - 1, report)
        report()
