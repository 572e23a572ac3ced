"""The fitted part of a model: two ridge regressions, which follow the slopes that a local mean misses.

One is linear in the columns. The other is on each row's similarity to some of the rows, the *landmarks*.
"""

import math
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Singles, doubled_ranks, evenly_spaced
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.soft.block import CATEGORY_DISTANCE, PANEL_ROWS, from_panels

MOST_LANDMARKS = 1024
PENALTIES = np.array([1e-3, 0.01, 0.05, 0.2, 1, 5, 30])
LINEAR_PENALTIES = 10.0 ** np.arange(-8, 1.1, 0.5)  # a row
ROUNDING = 1e-3  # more than float32 can take from an eigenvalue of the landmarks' similarities
N_KNOTS, CHUNK_PANELS = 33, 256


def count_landmarks(n_rows: int) -> int:
    """One costs `predict` more than a voter does, and five rows in eight fit as well as all."""
    return min(n_rows, 128 + 5 * n_rows // 8, MOST_LANDMARKS)


class Basis(NamedTuple):
    """What the similarities are taken to."""

    curves: Singles  # [column][value or place][knot]; a number lies halfway to its rank, so tails are short
    landmarks: Singles  # [landmark][column], on those curves
    reaches: Floats  # of the two kernels, from the mean distances

    @classmethod
    def of(cls, values: Singles, chosen: Indices, categorical: Bools) -> Self:
        """From standardised values[column][row], of which the chosen rows are the landmarks."""
        curves = np.array(list(map(_halfway_to_ranks, values)), np.float32)
        places = [np.interp(column[chosen], *curve) for column, curve in zip(values, curves, strict=True)]
        landmarks = np.where(categorical, values[:, chosen].T, np.column_stack(places))
        landmarks = np.ascontiguousarray(landmarks, np.float32)
        pairs = np.random.default_rng(0).integers(len(chosen), size=(2, 2000))
        differences = np.minimum(abs(landmarks[pairs[0]] - landmarks[pairs[1]]), _caps(categorical))
        means = math.sqrt((differences**2).sum(axis=1).mean() / 6), differences.sum(axis=1).mean()
        return cls(curves, landmarks, np.maximum(means, 1e-3, dtype=np.float64))

    def similarities(
        self, panels: Singles, categorical: Bools, workers: Workers, sums: Any = None
    ) -> Singles:
        """[landmark][place]; or, given coefficients as sums[output][landmark], [output][place]."""
        found = np.empty((len(self.landmarks if sums is None else sums), len(panels) * PANEL_ROWS), "f4")
        given = panels, self.curves, self.landmarks, _caps(categorical), self.reaches
        task = partial(dispatch.soft.similarities, *given, sums, found)
        workers.run(task, len(panels), len(self.landmarks) * (12 + len(categorical)))
        return found


class Ridge:
    """The normal equations of both regressions, which can then be solved at any penalty."""

    def __init__(
        self, panels: Singles, responses: Floats, weights: Floats, categorical: Bools, workers: Workers
    ) -> None:
        """For standardised rows that are sorted by class, and their responses[output][row]."""
        n_rows, weights = len(weights), weights / weights.mean()
        values, self.categorical, self.workers = from_panels(panels, n_rows), categorical, workers
        self.n_rows, self.means = n_rows, responses @ weights / n_rows
        chosen = evenly_spaced(n_rows, count_landmarks(n_rows))
        self.basis = Basis.of(values, chosen, categorical)
        weighted = (responses.T - self.means) * weights[:, None]

        self.centers = values @ weights / n_rows
        centered = (values - self.centers[:, None]) * ~categorical[:, None]  # a code is no quantity
        self._linear = (centered * weights) @ centered.T, centered @ weighted

        self._among, self._gram = np.eye(len(chosen)) * ROUNDING, np.zeros((len(chosen),) * 2)
        self._moments = np.zeros((len(chosen), len(responses)))
        for first in range(0, len(panels), CHUNK_PANELS):
            rows = np.arange(first * PANEL_ROWS, min(n_rows, (first + CHUNK_PANELS) * PANEL_ROWS))
            found = self.basis.similarities(panels[first : first + CHUNK_PANELS], categorical, workers)
            here = (rows[0] <= chosen) & (chosen <= rows[-1])
            self._among[here] += found[:, chosen[here] - rows[0]].T
            self._moments += found[:, : len(rows)] @ weighted[rows]
            scaled = found[:, : len(rows)] * np.sqrt(weights[rows])
            self._gram += scaled @ scaled.T

    def coefficients(self, penalty: float) -> Singles:
        """[output][landmark]"""
        from scipy.linalg import cho_factor, cho_solve

        system = self._gram + penalty * self._among
        system.flat[:: len(system) + 1] *= 1 + 1e-12  # equal rows would leave it singular but for rounding
        factor = cho_factor(system, overwrite_a=True, check_finite=False)
        return np.ascontiguousarray(cho_solve(factor, self._moments, check_finite=False).T, np.float32)

    def slopes(self, penalty: float) -> Floats:
        """[output][column, and then the intercept]"""
        gram, moments = self._linear
        slopes = np.linalg.solve(gram + penalty * self.n_rows * np.eye(len(gram)), moments).T
        return np.column_stack([slopes, -slopes @ self.centers])

    def at_every_penalty(self, panels: Singles, n_rows: int) -> tuple[Floats, Floats]:
        """What each regression predicts for these rows, less the means: [penalty][output][row]."""
        sums = np.vstack(list(map(self.coefficients, PENALTIES)))
        curved = self.basis.similarities(panels, self.categorical, self.workers, sums).astype(np.float64)
        linear = along_slopes(np.vstack(list(map(self.slopes, LINEAR_PENALTIES))), panels)
        shape = -1, len(self.means), n_rows
        return curved[:, :n_rows].reshape(shape), linear[:, :n_rows].reshape(shape)


def along_slopes(slopes: Floats, panels: Singles) -> Floats:
    """[output][place]"""
    values = from_panels(panels, panels.size)
    return np.asarray(np.einsum("oj,ji->oi", slopes[:, :-1], values) + slopes[:, -1:])


def _halfway_to_ranks(column: Singles) -> Floats:
    ordered = np.sort(column).astype(np.float64)
    knots = ordered[evenly_spaced(len(ordered), N_KNOTS)]
    ranks = doubled_ranks(ordered, knots)
    return np.array([knots, (knots + ranks / (np.interp(ordered, knots, ranks).std() or 1)) / 2])


def _caps(categorical: Bools) -> Singles:
    return np.where(categorical, math.sqrt(CATEGORY_DISTANCE), np.inf).astype(np.float32)
