"""What a fit leaves of the target, and how that might have come out by chance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from nbfast._base.arrays import Bytes, Floats, Indices, Singles, cells_of
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._kernels.relevance.coded import TREND, Coded, Context, padded
from nbfast._kinship.order import Order, cut
from nbfast._relevance.adjustment import Adjustment
from nbfast._targets.target import Target

N_OUTCOMES = 8  # of a number's residual
LEAST_CHANCE = 0.01  # of a class, as a part of its share
LEAST_SCALE = 0.25  # of a number's residual, as a part of the mean one
PENALTIES = 4.0 ** np.arange(-1, 9)  # of the ridge, in rows
N_WAVES = 4  # of a fit on the sure columns, whose misfit costs only power
N_SHORT, SHORTEST = 120, 5  # stretches, whose insides are taken to be independent; and the rows of one
NOTHING = 1e-8  # of the target's variance
Terms: TypeAlias = Callable[[slice], Singles]  # gives [term][row] for some rows


@dataclass(frozen=True)
class Unexplained:
    adjustment: Adjustment
    labels: Bytes
    scores: Floats  # [dimension][label]: of variance 1 over the rows
    has_classes: bool
    residuals: Floats  # [dimension][row]
    order: Order | None = None  # if the rows have a memory
    trust: Floats | None = None  # [column]: then, the share of its evidence that is left

    @classmethod
    def of(cls, target: Target, groups: Indices, workers: Workers) -> Self:
        """All of it. A number counts by its normal scores."""
        values, has_classes = target.as_column()
        labels, scores = _code(values, has_classes, workers)
        adjustment = Adjustment.of(groups, labels)
        return cls(adjustment, labels, scores, has_classes, adjustment.residuals(scores[:, labels]))

    def recoded(self, numbers: Floats, workers: Workers) -> Self:
        """With these in the place of a numeric target."""
        labels, scores = _code(numbers, False, workers)
        return replace(self, labels=labels, scores=scores).under(self.adjustment)

    def under(self, adjustment: Adjustment) -> Self:
        residuals = adjustment.residuals(self.scores[:, self.labels])
        return replace(self, adjustment=adjustment, residuals=residuals)

    @lazy
    def variance(self) -> float:
        return self._mean(self.residuals**2)

    @property
    def is_nothing(self) -> bool:
        return self.variance < NOTHING

    def moments(self, terms: Terms) -> tuple[Floats, Floats]:
        """Of what the fit leaves of the terms: their products with each other, and with the residuals."""
        adjustment, total = self.adjustment, np.zeros(())
        for rows in self._parts():
            scaled = adjustment.unit_means(terms(rows)) if adjustment.shares_target else terms(rows)
            scaled *= adjustment.scales[rows].astype(np.float32)
            others = self.residuals[:, rows] * adjustment.scales[rows], adjustment.basis[:, rows]
            total = total + np.hstack([scaled @ scaled.T, scaled @ np.vstack(others, dtype=np.float32).T])
        gram, parts, fitted = np.hsplit(total, [len(total), len(total) + len(self.residuals)])
        return gram - fitted @ fitted.T, parts

    def _parts(self) -> list[slice]:
        """Of the rows, so that the terms of a long table are never held at once. A group's mean needs all."""
        if self.adjustment.shares_target and self.adjustment.has_groups:
            return [slice(None)]
        return self.adjustment.parts

    def after(self, terms: Terms) -> Self:
        """Once a ridge regression on the terms is allowed for too."""
        adjustment, (gram, parts) = self.adjustment, self.moments(terms)
        sizes, directions = np.linalg.eigh(gram)
        sizes, parts = np.maximum(sizes, 0), directions.T @ parts
        total = self.variance * self.residuals.size

        def cross_validated(penalty: float) -> float:
            explained = ((sizes + 2 * penalty) / (sizes + penalty) ** 2) @ np.square(parts).sum(axis=1)
            n_free = adjustment.n_free - (sizes / (sizes + penalty)).sum()
            return float((total - explained) / n_free**2 if n_free > 1 else np.inf)

        penalty = min(PENALTIES[::-1], key=cross_validated)
        weights = (directions @ (parts / (sizes + penalty)[:, None])).T.astype(np.float32)
        gained = np.hstack([weights @ terms(rows) for rows in self._parts()], dtype=np.float64)
        gained = adjustment.residuals(adjustment.unit_means(gained) if adjustment.shares_target else gained)
        target = self.scores[:, self.labels]
        gained += target - self.residuals
        fit = adjustment.with_terms(adjustment.curves(gained, N_WAVES if self.has_classes else 0))
        return replace(self, residuals=fit.residuals(target))

    @lazy
    def views(self) -> list[Self]:
        """All of it; and what varies within groups, since the differences between them may drown that.

        Within short stretches of an order, two series that merely wander have no link.
        """
        adjustment = whole = self.adjustment
        if self.order:
            shares = self.order.places.argsort().argsort() / len(self.labels)
            stretches = cut(shares, max(1, min(N_SHORT, len(self.labels) // SHORTEST)))
            adjustment = Adjustment.of(cells_of(stretches, whole.units * whole.has_groups), self.labels)
            adjustment = adjustment.with_terms(whole.basis / whole.scales)
        if not adjustment.shares_target:
            residuals = adjustment.within_units(self.residuals)
            within = replace(self, adjustment=adjustment, residuals=residuals, trust=None)
            if NOTHING < within.variance < (1 - NOTHING) * self.variance:
                return [self, within]
        return [self]

    def context(self, partner: Singles, variances: Floats) -> Context:
        alone, whole = self.alone, padded(partner)
        return replace(
            alone, partner=np.multiply(whole, alone.partner, out=whole), partner_variances=variances
        )

    @lazy
    def alone(self) -> Context:
        adjustment = self.adjustment
        spreads = np.ones(len(self.labels)) if self.has_classes else self._find_spreads()
        residuals = self.residuals / spreads
        outcomes, chances = np.empty((0, len(residuals))), np.empty((0, adjustment.n_units))
        observed = self.labels[:0]
        if adjustment.shares_target:
            rows = np.empty(adjustment.n_units, np.intp)
            rows[adjustment.units] = np.arange(len(self.labels))
            outcomes, chances, observed = (
                self._classes(rows) if self.has_classes else _ranges(residuals[0, rows])
            )
            modelled = np.square(outcomes).sum(axis=1) @ chances - np.square(outcomes.T @ chances).sum(axis=0)
            spread = self.variance / self._mean(spreads[None] ** 2)
            # The fit has taken up a part of the residuals, and taken as much of each column.
            spread /= adjustment.left.of_units
            factor = spread * len(residuals) / max(modelled.mean(), NOTHING)
            # Covariates may put a column's variance in the very rows whose chances are not too high.
            outcomes = outcomes * np.sqrt(max(factor, len(adjustment.basis) > 1))
        return Context(
            row_scales=padded(adjustment.scales),
            covariates=padded(adjustment.basis[0 if adjustment.has_groups else 1 :]),  # features are centred
            units=adjustment.units if adjustment.has_groups else adjustment.units[:0],
            n_units=adjustment.n_units,
            partner=padded((adjustment.scales * spreads)[None]),
            partner_variances=np.ones(1),
            residuals=padded(residuals),
            outcomes=np.ascontiguousarray(outcomes, np.float32),
            chances=padded(chances),
            observed=observed,
            left=adjustment.left,
            trust=np.empty(0) if self.trust is None else self.trust,
        )

    def _mean(self, vectors: Floats) -> float:
        return float(vectors.mean(axis=0) @ self.adjustment.scales**2) / len(self.labels)

    def _find_spreads(self) -> Floats:
        """A batch may scatter both the target and a column more than another does."""
        sizes = abs(self.residuals)
        fitted = (sizes - self.adjustment.residuals(sizes))[0]
        # Halfway to the mean where the fit has as many terms as rows left, and so is mostly noise.
        trust = 1 / (1 + 4 * (len(self.adjustment.basis) - 1) / self.adjustment.n_free)
        return np.asarray(np.maximum(1 + trust * (fitted / fitted.mean() - 1), LEAST_SCALE))

    def _classes(self, rows: Indices) -> tuple[Floats, Floats, Bytes]:
        shares = np.bincount(self.labels) / len(self.labels)
        scores = self.scores[:, : len(shares)]
        fitted = scores[:, self.labels[rows]] - self.residuals[:, rows]
        chances = shares[:, None] * np.maximum(1 + scores.T @ fitted, LEAST_CHANCE)
        return scores.T, chances / chances.sum(axis=0), self.labels[rows]


def _code(values: Floats, has_classes: bool, workers: Workers) -> tuple[Bytes, Floats]:
    coded = Coded.of(values[None], np.array([has_classes]), workers)
    return coded.codes[0], coded.features[slice(None) if has_classes else [TREND]].astype(np.float64)


def _ranges(residuals: Floats) -> tuple[Floats, Floats, Bytes]:
    """Of equal width, so that a long tail has its own."""
    places = ((residuals - residuals.min()) * (0.999 * N_OUTCOMES / (np.ptp(residuals) or 1))).astype(np.intp)
    places = ((np.bincount(places) > 0).cumsum() - 1)[places]  # without the empty ones
    counts = np.bincount(places)
    chances = np.repeat(counts[:, None] / len(residuals), len(residuals), axis=1)
    return (np.bincount(places, residuals) / counts)[:, None], chances, places.astype(np.uint8)
