"""A quick look at all columns at once, which tells those that a test could find.

It takes each column's pair sum as a shuffle's deviate. Their tail is heavier than a normal one, so a normal
bound lets pass all that a test would.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._base.workers import Workers
from nbfast._kernels.relevance.coded import LANES, Coded
from nbfast._relevance.unexplained import Unexplained


class Screen(NamedTuple):
    coded: Coded
    tested: Indices
    workers: Workers

    def alone(self, left: Unexplained) -> Floats:
        """The deviate of each tested column, for what the covariates leave of it."""
        dimensions, adjustment = np.arange(len(left.residuals)), left.adjustment
        sums, energies = zip(*self._pair_sums(left, None, dimensions), strict=True)
        terms, n_rows = adjustment.basis[1:] * adjustment.scales, len(left.labels)
        parts = (
            self.coded.pair_sums(terms[i : i + LANES], self.workers) for i in range(0, len(terms), LANES)
        )
        explained = sum((part.sum(axis=1) for part in parts), np.zeros(len(self.coded.codes))) / n_rows
        rest = np.maximum(1 - explained / (self.coded.moments[0] + 1e-30), 0.01)
        return self._deviates(sum(sums) / rest[self.tested], np.array(energies))

    def beside(self, left: Unexplained, features: Indices) -> Iterator[tuple[int, Floats]]:
        """For each partner with these features, the deviate of each tested column."""
        n_dimensions, features = len(left.residuals), np.sort(features)
        dimensions = np.tile(range(n_dimensions), len(features))
        found = self._pair_sums(left, features.repeat(n_dimensions), dimensions)
        for owner, count in zip(*np.unique(self.coded.owners[features], return_counts=True), strict=True):
            sums, energies = np.zeros(len(self.tested), np.float32), []
            for _ in range(count * n_dimensions):
                own_sums, energy = next(found)
                sums += own_sums
                energies.append(energy)
            yield (
                int(owner),
                np.where(self.tested == owner, -np.inf, self._deviates(sums, np.array(energies))),
            )

    def _deviates(self, sums: Floats | Singles, energies: Floats) -> Floats:
        means, half_variances = self.coded.moments[:, self.tested]
        spreads = np.sqrt(2 * (energies @ energies) * half_variances + 1e-30)
        return np.asarray((sums - energies.sum() * means) / spreads)

    def _pair_sums(
        self, left: Unexplained, features: Indices | None, dimensions: Indices
    ) -> Iterator[tuple[Singles, float]]:
        """For each dimension of the residuals, times any feature: the tested columns' sums; its energy."""
        residuals = left.residuals.astype(np.float32)
        for first in range(0, len(dimensions), LANES):
            responses = residuals[dimensions[first : first + LANES]]
            if features is not None:
                responses *= self.coded.by_row(features[first : first + LANES])
            left.adjustment.take_out(responses)
            responses *= left.adjustment.scales.astype(np.float32) ** 2
            sums = self.coded.pair_sums(responses, self.workers).T[:, self.tested]
            yield from zip(sums, [float(one @ one) for one in responses], strict=True)


def log_normal_bound(deviates: Floats) -> Floats:
    """A little under the logarithm of the normal tail, by Birnbaum's bound."""
    positive = np.maximum(deviates, 0)
    return np.asarray(
        np.log(2 / (positive + np.sqrt(positive**2 + 4))) - (positive**2 + math.log(2 * math.pi)) / 2
    )


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's. Importing those of SciPy would take longer than most tables do."""
    order, found = np.argsort(-p_values), np.empty(len(p_values))
    found[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return found
