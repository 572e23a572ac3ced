"""How held-out rows judge a model, and weigh its parts.

A model's *lifts*, [output][row], are what it adds to the answer that needs no column.
Its *gain* is the log likelihood of the held-out rows, less that of this answer, summed over independent rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Floats, Indices, Ints
from nbfast._base.lazy import lazy

MOST_STEPS, SETTLED = 30, 0.01  # of Newton's method; and the gain that is not worth another


class Weighted(NamedTuple):
    rows: Indices
    weights: Floats

    @classmethod
    def evenly(cls, rows: Indices) -> Self:
        return cls(rows, np.ones(len(rows)))


class HeldOut(NamedTuple):
    """The rows that folds hold out, fold after fold."""

    rows: Indices
    weights: Floats
    folds: Indices
    groups: Indices
    circles: Indices  # the groups, or the stretches of an order
    is_known: Bools  # whether the row's stratum is among its fold's training rows
    training: list[Weighted]  # of each fold, or a sample of them

    @classmethod
    def of(
        cls,
        splits: Sequence[tuple[Weighted, Weighted]],
        strata: Ints,
        groups: Indices,
        circles: Indices | None = None,
    ) -> Self:
        training, tests = zip(*splits, strict=True)
        rows, weights = map(np.concatenate, zip(*tests, strict=True))
        folds = np.repeat(range(len(tests)), [len(test.rows) for test in tests])
        is_known = np.concatenate([np.isin(strata[test.rows], strata[train.rows]) for train, test in splits])
        circles = groups if circles is None else circles
        return cls(rows, weights, folds, groups[rows], circles[rows], is_known, list(training))


class Votes(NamedTuple):
    """Of each fold's training rows on its held-out ones."""

    by_width: NDArray[Any]  # [width][class, or the two sums of a mean][row]
    of_voters: Floats  # [output][row]: the class shares, or the mean, of all the row's voters

    @classmethod
    def join(cls, by_fold: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*by_fold, strict=True)))


class TunedVotes(NamedTuple):
    width: int  # its place among those that were tried
    prior: float
    power: float  # the factor that suits their lifts, if they stand alone
    lifts: Floats


class Blend(NamedTuple):
    """A weighted sum of lifts."""

    parts: Floats  # [part][output][row]
    weights: Floats
    lifts: Floats
    gain: float


class Finish(NamedTuple):
    """What turns a model's lifts into its answers."""

    place: int  # of the loss that won
    arrays: dict[str, Any]  # to be stored with the model
    factor: float = 1.0  # of the lifts
    notes: tuple[str, ...] = ()


class Loss(ABC):
    """On the held-out rows of one set of folds, for any subset of the columns."""

    n_outputs: int
    evidence: Floats  # each row's weight, so that all add up to the independent rows that they are worth
    most_gain: float  # of a perfect model
    least_power = 1e-9  # of the votes
    slope_reach: float | None = None  # how far past a column's range a slope may be followed, in such ranges

    def __init__(self, held_out: HeldOut, strata: Ints) -> None:
        """The strata are the whole table's."""
        self.held_out, self.strata = held_out, strata[held_out.rows]

    @abstractmethod
    def responses(self, rows: Indices) -> Floats:
        """[output][row]: what regressions on these rows of the table are fitted to, so as to give lifts."""

    @abstractmethod
    def tune(self, votes: Votes, priors: Sequence[float]) -> TunedVotes:
        """Their best width and prior."""

    @abstractmethod
    def predict(self, lifts: Floats) -> Floats:
        """[output][row]"""

    @abstractmethod
    def gain(self, lifts: Floats) -> float: ...

    @abstractmethod
    def derivatives(self, lifts: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """The gain's slope, and minus its curvature, by the weights of parts[part][output][row]."""

    @abstractmethod
    def score(self, lifts: Floats) -> float:
        """In the target's own measure."""

    def recalls(self, lifts: Floats) -> dict[int, float]:
        """Of more than two classes: the share of each one's held-out rows for which it is the likeliest."""
        return {}

    @lazy
    def baselines(self) -> Floats:
        """[output][fold]: the mean response of its training rows.

        A fold's lifts start there. A drift from fold to fold would otherwise pass for a signal.
        """
        means = [self.responses(rows) @ weights / weights.sum() for rows, weights in self.held_out.training]
        return np.column_stack(means)

    @lazy
    def wanted(self) -> Floats:
        """[output][held-out row]: the lifts of a perfect regression."""
        return self.responses(self.held_out.rows) - self.baselines[:, self.held_out.folds]

    def variants(self, lifts: Floats) -> Sequence["Loss"]:
        """The losses that a final model tries, given what a rough one has predicted."""
        return [self]

    def finish(self, variants: Sequence[Any], lifts: Sequence[Floats]) -> Finish:
        """From the final model's lifts under each of them."""
        return Finish(0, {})

    def weigh(self, parts: Floats, power: float) -> Blend:
        """The weights, none negative, with the most gain. The votes come first, and start at their power.

        Half of each weight's square is a penalty, or those of a perfect model would never end.
        """

        def blend(weights: Floats) -> Blend:
            lifts = np.einsum("p,poi->oi", weights, parts)
            return Blend(parts, weights, lifts, self.gain(lifts))

        def worth(one: Blend) -> float:
            return float(one.gain - one.weights @ one.weights / 2)

        least, identity = np.zeros(len(parts)), np.eye(len(parts))
        least[0] = self.least_power
        best = blend(power * identity[0])
        for _ in range(MOST_STEPS):
            slope, curvature = self.derivatives(best.lifts, parts)
            slope, curvature = slope - best.weights, curvature + identity
            step = _best_step(slope, curvature, least - best.weights)
            if slope @ step < 2 * SETTLED:
                break
            tries = (blend(best.weights + step / 2**halvings) for halvings in range(10))
            if (better := next((one for one in tries if worth(one) > worth(best)), None)) is None:
                break
            best = better
        return best


def _best_step(slope: Floats, curvature: Floats, least: Floats) -> Floats:
    """To the top of this quadratic, with no entry under `least`. Each may be free, or held there."""
    are_free = np.arange(2 ** len(slope))[:, None] >> np.arange(len(slope)) & 1 == 1
    systems = np.where(are_free[:, :, None], curvature, np.eye(len(slope)))
    steps = np.linalg.solve(systems, np.where(are_free, slope, least)[:, :, None])[:, :, 0].clip(min=least)
    return np.asarray(steps[(steps @ slope - ((steps @ curvature) * steps).sum(axis=1) / 2).argmax()])


def as_evidence(strata: Ints, weights: Floats, groups: Indices) -> Floats:
    """The weights, scaled to add up to the number of independent rows that these are worth.

    It is Kish's design effect, for the strata: rows of one group that share theirs count as one.
    """
    if not weights.any():
        return weights
    weights = weights / weights.max()
    shares = np.bincount(strata, weights) / weights.sum()
    misfit = 1 - 2 * shares[strata] + shares @ shares  # the squared distance of a stratum from the shares
    apart = weights**2 @ misfit
    codes = np.unique(groups, return_inverse=True)[1]
    cells = np.bincount(np.unique(codes * len(shares) + strata, return_inverse=True)[1], weights)
    totals, expected = np.bincount(codes, weights), np.bincount(codes, weights * shares[strata])
    together = cells @ cells - 2 * totals @ expected + (totals @ totals) * (shares @ shares)
    return np.asarray(weights * (weights @ misfit) / max(apart, together, 1e-300))
