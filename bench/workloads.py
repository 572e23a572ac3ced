"""The jobs that the speed benchmarks time."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from baselines import Counter, min_max
from datasets import checkerboard, csv_files, gaussian, load_sets

import nbfast

STEPS = 8
RADII = {"radius": 0.15, "relative_radius": 0.1}
SAMPLED_ROWS = 300
Table = tuple[np.ndarray, np.ndarray]


def seconds_of(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


@cache
def tables(folder: Path | None, named: frozenset[str]) -> dict[str, Table]:
    """The named sets if the folder has them, or else all. The baselines take only complete numbers."""
    names = sorted(named) if folder and named <= set(csv_files(folder)) else None
    found = {
        name: (X.to_numpy(float), y)
        for name, (X, y) in load_sets(folder, names).items()
        if X.shape == X.select_dtypes("number").dropna().shape and X.shape[1] > STEPS
    }
    found["synthetic"] = gaussian(10_000, 64)
    if folder is None:
        X, y = gaussian(20_000, 16, n_classes=26)
        found["gridded"] = np.round(2 * X).clip(-7, 8), y
        X, y = gaussian(10_000, 24, n_classes=2)
        found["skewed"] = np.exp(X), y
        found["checkerboard"] = checkerboard(2000, 500)
        found["wide"] = gaussian(60, 2000, n_classes=2)
    return found


def select(X: np.ndarray, y: np.ndarray, **options: Any) -> nbfast.Selection:
    usual = {"n_features_to_select": STEPS, "n_jobs": 1, "method": "radius"}
    return nbfast.select_features(X, y, **usual | options)


class SampledSearch:
    """The counting of a whole selection by a baseline, on a sample of the query rows.

    It is spared the scaling, the sorting and the ranking, which nbfast's time includes.
    """

    def __init__(
        self, counter: Counter, X: np.ndarray, y: np.ndarray, kind: str, features: tuple[int, ...]
    ) -> None:
        order = np.argsort(y, kind="stable")
        self.counter, self.kind, self.X, self.y = counter, kind, X[order], y[order]
        self.columns = np.ascontiguousarray(min_max(self.X).T)
        self.step = max(1, len(y) // SAMPLED_ROWS)
        usable = np.flatnonzero(np.ptp(X, axis=0)).tolist()
        self.rounds = [(features[:k], [j for j in usable if j not in features[:k]]) for k in range(STEPS)]
        self.rounds.append((tuple(usable[:-1]), usable[-1:]))  # all attributes

    def _job(self, selected: tuple[int, ...], candidates: list[int]) -> Callable[[], np.ndarray]:
        columns = self.columns[[*selected, *candidates]]
        relative = self.kind == "relative_radius"
        return lambda: self.counter(columns, len(selected), self.y, RADII[self.kind], relative, self.step)

    def check(self) -> None:
        """The first candidate of three steps must get nbfast's counts."""
        for selected, candidates in self.rounds[0:STEPS:3]:
            subset = [*selected, candidates[0]]
            expected = nbfast.neighbor_counts(self.X[:, subset], self.y, **{self.kind: RADII[self.kind]})
            np.testing.assert_array_equal(self._job(selected, candidates[:1])()[0], expected[:: self.step])

    def seconds(self) -> float:
        sampled = sum(seconds_of(self._job(*round_)) for round_ in self.rounds)
        return sampled * len(self.y) / len(self.y[:: self.step])
