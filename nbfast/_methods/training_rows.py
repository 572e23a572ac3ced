"""What a model's training rows say of a new row: how remote it is, and what its gaps may hide."""

from collections.abc import Iterator

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, scattered_rows
from nbfast._kernels.soft.block import CATEGORY_DISTANCE

N_SAMPLED = 512
USUAL = 0.99  # of the training rows, which lie within the usual distance of another
N_DONORS = 32
MOST_TERMS = 64  # of the known columns, which are the best ones, in the regression for an unknown one
PENALTIES = 10.0 ** np.arange(-8, 3)  # a row
MOST_PAIRS = 2**18  # at once


class TrainingRows:
    """Distances are taken on the numeric columns, in their standard deviations."""

    def __init__(self, values: Floats, categorical: Bools, fills: Floats) -> None:
        """`values` are encoded, [column][row]. A missing number lies at its column's fill."""
        self.values, self._categorical, self._fills = values, categorical, fills[:, None]
        filled = np.where(np.isnan(values), self._fills, values)
        self._low, self._high = filled.min(axis=1, keepdims=True), filled.max(axis=1, keepdims=True)
        self._ranges = np.where(self._low < self._high, self._high - self._low, 1)
        shares = (filled - self._low) / self._ranges  # so that no square overflows
        self._centers, spreads = shares.mean(axis=1, keepdims=True), shares.std(axis=1, keepdims=True)
        self._spreads = np.where(spreads > 0, spreads, 1)
        self.points, self._sampled = self._place(values), scattered_rows(values.shape[1], N_SAMPLED)

    def usual_distance(self, sample: Floats, groups: Indices) -> float:
        """From a sample's rows to their nearest in another group."""
        points = self._place(sample)[~self._categorical]
        squares = _squared_distances(points, points)
        squares[groups[:, None] == groups] = np.inf
        return float(np.sqrt(np.quantile(squares.min(axis=1).clip(0, 1e300), USUAL)))

    def distances_beyond(self, usual: float, values: Floats) -> Floats:
        """How much farther than that each row lies from the nearest training row, within their ranges."""
        points, known = self._place(values)[~self._categorical], self.points[~self._categorical]
        distances = _nearest(points, known[:, self._sampled])
        far = distances > usual  # only these few can gain from the rows that the sample lacks
        distances[far] = _nearest(points[:, far], known)
        return np.maximum(distances - usual, 0)

    def complete(self, values: Floats, unknown: Bools) -> Floats:
        """[column][row][donor]: each row, with the unknown values of each of its nearest training rows."""
        completed = values[:, :, None].repeat(min(N_DONORS, len(self._sampled)), axis=2)
        for rows in _by_pattern(unknown):
            lacking = unknown[:, rows[0]]
            completed[np.ix_(lacking, rows)] = self._donate(values[:, rows], lacking)
        return completed

    def _donate(self, values: Floats, lacking: Bools) -> Floats:
        """A donor's number is moved along the slopes of the known ones, as if it had the row's."""
        from scipy.spatial.distance import cdist

        points, sample = self._place(values), self.points[:, self._sampled]
        numbers, categories = ~lacking & ~self._categorical, ~lacking & self._categorical
        # Pair by pair, so that the other rows of the batch cannot tip a tie by rounding.
        distances = cdist(points[numbers].T, sample[numbers].T, "sqeuclidean")
        for own, known in zip(points[categories], sample[categories], strict=True):
            distances += CATEGORY_DISTANCE * (own[:, None] != known)
        donors = distances.argsort(axis=1, kind="stable")[:, :N_DONORS]

        terms = np.flatnonzero(numbers)[:MOST_TERMS]
        slopes, residuals = _regress(sample[terms], sample[lacking])
        moved = (slopes @ points[terms])[:, :, None] + residuals[:, donors]
        shares = (moved * self._spreads[lacking, None] + self._centers[lacking, None]).clip(0, 1)
        as_numbers = self._low[lacking, None] + self._ranges[lacking, None] * shares
        as_they_are = self.values[:, self._sampled][lacking][:, donors]
        return np.where(self._categorical[lacking, None, None], as_they_are, as_numbers)

    def _place(self, values: Floats) -> Floats:
        within = np.where(np.isnan(values), self._fills, values).clip(self._low, self._high)
        return np.asarray(((within - self._low) / self._ranges - self._centers) / self._spreads)


def _by_pattern(unknown: Bools) -> Iterator[Indices]:
    """The rows that lack the same columns."""
    order = np.lexsort(np.packbits(unknown, axis=0))
    yield from np.split(order, np.flatnonzero(np.diff(unknown[:, order]).any(axis=0)) + 1)


def _squared_distances(points: Floats, others: Floats) -> Floats:
    squares = (-2 * points.T) @ others
    squares += np.square(others).sum(axis=0)
    squares += np.square(points).sum(axis=0)[:, None]
    return np.asarray(squares)


def _nearest(points: Floats, others: Floats) -> Floats:
    squares, step = np.empty(points.shape[1]), max(64, MOST_PAIRS // others.shape[1])
    for start in range(0, len(squares), step):
        part = slice(start, start + step)
        squares[part] = _squared_distances(points[:, part], others).min(axis=1)
    return np.sqrt(np.maximum(squares, 0))


def _regress(terms: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """The best ridge regression's slopes[output][term], and leave-one-out residuals[output][row]."""
    sizes, directions = np.linalg.eigh(terms @ terms.T)
    turned = directions.T @ terms
    inverses = 1 / (sizes + PENALTIES[:, None] * terms.shape[1])  # [penalty][direction]
    slopes = (wanted @ turned.T) * inverses[:, None]
    leverages = inverses @ np.square(turned)
    residuals = (wanted - slopes @ turned) / np.maximum(1 - leverages, 1e-9)[:, None]
    best, outputs = np.square(residuals).sum(axis=2).argmin(axis=0), np.arange(len(wanted))
    return slopes[best, outputs] @ directions.T, residuals[best, outputs]
