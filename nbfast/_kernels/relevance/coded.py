"""Columns as small codes with a few features each, and what the kernels test them against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Bytes, Floats, Indices, Ints, Singles, aligned_empty
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.relevance._coding import count_codes, fill_features, fill_ranges, fill_values
from nbfast._kernels.relevance.sparse_codes import SparseCodes
from nbfast._kernels.sparse.values import SparseValues

LANES = 16
GAP = N_RANGES = 32
MIDDLES = (np.arange(N_RANGES) + 0.5) / N_RANGES
SCORES = np.array([NormalDist().inv_cdf(middle) for middle in MIDDLES])
# The features of a number, [feature][code]: being missing, a trend, a bend and a wave.
CURVES = np.pad(
    [0 * SCORES, SCORES, np.cos(2 * np.pi * MIDDLES), np.cos(3 * np.pi * MIDDLES)], [(0, 0), (0, 1)]
)
CURVES[0, GAP] = 1
VARIANCES = np.array([0, 1, 0.75, 0.25])  # that of being missing goes by how many are
TREND = 1
FEWEST_ROWS = 3  # of a category; the rarer ones count as one
MOST_SORTED = 2**20  # cells at once


def code_categories(values: NDArray[Any]) -> Bytes:
    """The commonest first. Of too many, the later half of the codes are each shared by several."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    ranks = np.minimum(ranks, max(1, int((counts >= FEWEST_ROWS).sum())))
    half = N_RANGES // 2
    return np.asarray(np.where(ranks < half, ranks, half + ranks % half), np.uint8)[places]


def _code(values: Floats, categorical: Bools, workers: Workers) -> Any:
    if isinstance(values, SparseValues):
        return SparseCodes.of(values.matrix, categorical, code_categories, workers)
    codes, n_rows = np.empty(values.shape, np.uint8), values.shape[1]

    def code_numbers(start: int, stop: int) -> None:
        for first in range(start, stop, step := max(1, MOST_SORTED // n_rows)):
            part = np.ascontiguousarray(values[first : min(stop, first + step)], np.float64)
            fill_ranges(part, np.sort(part), codes[first : first + len(part)])

    workers.run(code_numbers, len(codes), 20 * n_rows, progress=1)
    for j in np.flatnonzero(categorical):
        codes[j] = code_categories(values[j])
    return codes


def _count(codes: Any) -> Ints:
    """[column][code]"""
    (n_columns, n_rows), counts = codes.shape, np.zeros((len(codes), GAP + 1), np.intc)
    if isinstance(codes, SparseCodes):
        count_codes(codes.starts, codes.filled, counts)
        counts[range(n_columns), codes.zeros] += n_rows - np.diff(codes.starts)
    else:
        count_codes(n_rows * np.arange(n_columns + 1), codes.ravel(), counts)
    return counts


def padded(vectors: NDArray[Any]) -> Singles:
    """As the kernels read them: with zeros up to a multiple of the lanes."""
    *others, length = vectors.shape
    whole = np.zeros((*others, length + -length % LANES), np.float32)
    whole[..., :length] = vectors
    return whole


class Left(NamedTuple):
    """The mean squares that the covariates leave of a feature whose variance is 1."""

    of_rows: float  # if it is drawn for each row
    of_units: float  # if it is drawn for each unit
    within: float  # the part of the first that lies within the units


@dataclass(frozen=True)
class Context:
    """What a column is tested against. An array's last axis is `padded` where it is one of rows or units.

    The units are what is independent: groups, or else rows.
    """

    row_scales: Singles  # [row]: times a column's features
    covariates: Singles  # [vector][row]: orthonormal; they are taken out of the scaled features
    units: Indices  # [row]; empty where each row is one
    n_units: int
    partner: Singles  # [feature][row]: times the residuals, these are the responses
    partner_variances: Floats
    residuals: Singles  # [dimension][row]
    # How a unit's residual might have come out instead. There are no outcomes if a group's rows differ in it.
    outcomes: Singles  # [outcome][dimension]
    chances: Singles  # [outcome][unit]
    observed: Bytes  # [unit]: the outcome that it had
    left: Left
    trust: Floats  # [column]: the factor of its statistic; empty where all are 1


@dataclass(frozen=True)
class Coded:
    codes: Any  # [column][row], or `SparseCodes`: the range that a number's rank lies in, or a category
    categorical: Bools
    starts: Indices  # of each column's features, and their end
    features: Singles  # [feature][code]
    variances: Floats  # [feature]

    @classmethod
    def of(cls, values: Floats, categorical: Bools, workers: Workers, more: Floats | None = None) -> Self:
        """From values[column][row], and any `more` columns after those."""
        codes: Any = _code(values, categorical[: len(values)], workers)
        if more is not None:
            added = _code(more, categorical[len(values) :], workers)
            codes = codes.followed_by(added) if isinstance(codes, SparseCodes) else np.vstack([codes, added])
        counts = _count(codes)
        highest = GAP - (counts[:, ::-1] > 0).argmax(axis=1)
        sizes = np.where(categorical, np.maximum(highest, 1), len(CURVES))
        starts = np.r_[0, sizes.cumsum(dtype=np.intp)]
        variances = np.ones(starts[-1])
        variances[np.repeat(~categorical, sizes)] = np.tile(VARIANCES, np.count_nonzero(~categorical))
        gaps = counts[~categorical, GAP] / codes.shape[1]
        variances[starts[:-1][~categorical]] = 4 * gaps * (1 - gaps)
        features = np.empty((starts[-1], GAP + 1), np.float32)
        task = partial(fill_features, counts, categorical.view(np.uint8), CURVES, starts, features, variances)
        workers.run(task, len(codes), 1000)
        return cls(codes, categorical, starts, features, variances)

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.codes, SparseCodes)

    @lazy
    def moments(self) -> Floats:
        """[1 or 2][column]: the sum of its features' variances, and of their squares."""
        return np.add.reduceat([self.variances, self.variances**2], self.starts[:-1], axis=1)

    @lazy
    def owners(self) -> Indices:
        """Each feature's column."""
        return np.repeat(np.arange(len(self.codes)), np.diff(self.starts))

    def own(self, columns: Sequence[int], only_first: bool = False) -> Indices:
        """Their features that vary. The first is the trend of a number, or the commonest category."""
        features: Indices = np.concatenate([np.arange(self.starts[j], self.starts[j + 1]) for j in columns])
        features = features[np.argsort(-self.variances[features], kind="stable")]
        features = features[self.variances[features] > 0]
        return features[np.unique(self.owners[features], return_index=True)[1]] if only_first else features

    def by_row(self, features: Indices, rows: slice = slice(None)) -> Singles:
        """[feature][row]"""
        codes, owners = self.codes, self.owners[features]
        if self.is_sparse:
            needed, owners = np.unique(owners, return_inverse=True)
            codes = np.array([codes[j] for j in needed], np.uint8).reshape(-1, codes.shape[1])
        codes = codes[:, rows]
        found = np.empty((len(features), codes.shape[1]), np.float32)
        fill_values(codes, self.features[features], owners, found)
        return found

    def pair_sums(self, responses: NDArray[Any], workers: Workers) -> Singles:
        """[column][response], of responses[response][row], which are at most `LANES`."""
        sums = np.empty((len(self.codes), LANES), np.float32)
        if self.is_sparse:
            lanes = aligned_empty((responses.shape[1], LANES), np.float32)
            lanes[:, : len(responses)], lanes[:, len(responses) :] = responses.T, 0
            task = partial(dispatch.relevance.sparse_pair_sums, self, lanes, lanes.sum(0, np.float64), sums)
        else:
            task = partial(
                dispatch.relevance.pair_sums, self, np.ascontiguousarray(responses, np.float32), sums
            )
        workers.run(task, len(sums), 200 + self.codes.size / len(sums) / 2)
        return sums[:, : len(responses)]

    def log_p_values(self, context: Context, tested: Indices, workers: Workers) -> Floats:
        logs, n_responses = np.empty(len(tested)), len(context.partner) * len(context.residuals)
        work = self.codes.shape[1] * (8 + len(context.covariates) + n_responses + 2 * len(context.outcomes))
        workers.run(partial(dispatch.relevance.log_p_values, self, context, tested, logs), len(tested), work)
        return logs
