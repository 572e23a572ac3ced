"""How a model's lifts become its answers. A stored model with one output is of a number."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Floats
from nbfast._targets.numbers.intervals import N_QUANTILES, find_numbers
from nbfast._targets.numbers.intervals import Coverage as Coverage

Layout: TypeAlias = dict[str, tuple[tuple[int, ...], str]]  # each array's shape and type
TINY_SHARE = 1e-12  # for a class that weighs nothing


def probabilities(lifts: Floats, shares: Floats) -> Floats:
    """The class shares, each times the exponential of its lifts[...][class][row], normalised."""
    logs = lifts + np.log(np.maximum(shares, TINY_SHARE))[:, None]
    odds = np.exp(logs - logs.max(axis=-2, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-2, keepdims=True))


class Probabilities:
    """A lift is added to the log of a class's share."""

    label_type = "i4"

    @staticmethod
    def layout(arrays: Mapping[str, Any]) -> Layout:
        return {}

    @staticmethod
    def lifts(votes: NDArray[Any], shares: Floats, prior: float | Floats) -> Floats:
        """The log of each class's share of votes[...][class][row], over its share of the voters."""
        totals = votes.sum(axis=-2, dtype=np.float64, keepdims=True)
        return np.asarray(np.log((votes / np.maximum(shares, TINY_SHARE) + prior) / (totals + prior)))

    @staticmethod
    def answer(
        arrays: Mapping[str, Any],
        lifts: Floats,
        remoteness: Floats | None,
        n_columns: int,
        coverage: Coverage,
    ) -> Floats:
        """[row][class], from lifts[version][class][row]."""
        if remoteness is not None:  # the more columns there are, the less a single one decides
            lifts = lifts / (1 + remoteness**2 / (2 * max(n_columns, 1)))
        proba = probabilities(lifts, arrays["shares"]).mean(axis=0).T
        return np.asarray((proba + TINY_SHARE) / (1 + TINY_SHARE * proba.shape[1]), order="C")


class Estimates:
    """A lift is added to the mean, which is stored as "shares"."""

    label_type = "f4"

    @staticmethod
    def layout(arrays: Mapping[str, Any]) -> Layout:
        shapes = (1,), (2,), (2, arrays["spread"].shape[-1]), (2, N_QUANTILES)
        names = "shares", "bounds", "spread", "errors"
        return {name: (shape, "f8") for name, shape in zip(names, shapes, strict=True)}

    @staticmethod
    def lifts(votes: NDArray[Any], means: Floats, prior: float | Floats) -> Floats:
        """How far the mean of votes[...][their sum, or that times the numbers][row] is above the voters'."""
        totals, weighted = votes[..., :1, :].astype(np.float64), votes[..., 1:, :]
        return np.asarray((weighted - totals * means) / (totals + prior))

    @staticmethod
    def answer(
        arrays: Mapping[str, Any],
        lifts: Floats,
        remoteness: Floats | None,
        n_columns: int,
        coverage: Coverage,
    ) -> Floats:
        """[row][the number, and given a coverage, the two ends of its interval]"""
        return find_numbers(arrays, arrays["shares"] + lifts[:, 0], remoteness, coverage)


def answers_for(n_outputs: int) -> type[Probabilities] | type[Estimates]:
    return Estimates if n_outputs == 1 else Probabilities
