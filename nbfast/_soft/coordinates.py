"""Turns encoded columns into the coordinates that soft votes measure distances in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbfast._base.arrays import Bools, Floats

CLIP = 3.0  # standard deviations
ROUNDS = 3  # of clipping: one leaves a column with a wild value as little more than a mark on that row
LEAST_SPREAD = 0.5  # of that before the last clipping, or a rare value would end up far out again


@dataclass(frozen=True)
class Standardiser:
    """Each array is [column][1]. A category's code is only doubled."""

    fill: Floats  # for a missing number
    low: Floats
    high: Floats
    center: Floats
    spread: Floats

    @classmethod
    def fit(cls, values: Floats, categorical: Bools) -> Self:
        """From [column][row]."""
        origin = np.nan_to_num(np.fmin.reduce(values, axis=1, keepdims=True))
        unit = np.fmax.reduce(values, axis=1, keepdims=True) - origin
        unit[~(unit > 0)] = 1
        x = (values - origin) / unit  # so that no square overflows or vanishes
        fill = np.zeros_like(unit)
        for j in np.flatnonzero(np.isnan(x.sum(axis=1))):
            missing = np.isnan(x[j])
            x[j, missing] = fill[j] = 0 if missing.all() else np.median(x[j, ~missing])
        low, high, (center, spread) = np.full_like(unit, -np.inf), np.full_like(unit, np.inf), _moments(x)
        for _ in range(ROUNDS):
            low, high = np.maximum(low, center - CLIP * spread), np.minimum(high, center + CLIP * spread)
            least = LEAST_SPREAD * spread
            center, spread = _moments(np.clip(x, low, high, out=x))
        spread = np.maximum(spread, least) * unit
        spread[spread == 0] = 1
        with np.errstate(over="ignore"):
            fill, low, high, center = (origin + unit * value for value in (fill, low, high, center))
        low[categorical], high[categorical], center[categorical], spread[categorical] = (
            -np.inf,
            np.inf,
            0,
            0.5,
        )
        return cls(fill, low, high, center, spread)

    def apply(self, values: Floats) -> Floats:
        x = np.clip(values, self.low, self.high)
        np.copyto(x, np.clip(self.fill, self.low, self.high), where=np.isnan(x))
        x -= self.center
        x /= self.spread
        return x


def _moments(x: Floats) -> tuple[Floats, Floats]:
    center = x.mean(axis=1, keepdims=True)
    deviations = x - center
    return center, np.sqrt(np.einsum("ij,ij->i", deviations, deviations)[:, None] / x.shape[1])
