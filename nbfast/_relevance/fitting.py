"""Fits the covariates: each by its main effect, and by as much more as the rows allow or the data demand."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Floats, Singles
from nbfast._base.limits import require_memory
from nbfast._base.messages import Message
from nbfast._relevance.adjustment import MOST_CURVED, Adjustment, waves
from nbfast._relevance.covariates import COVARIATES, Covariates
from nbfast._relevance.unexplained import Unexplained

MOST_TERMS = 2000
MOST_WAVES, WIDEST_BLOCK = 24, 256
UNITS_A_TERM = 10  # with fewer, a term costs too much power to be fitted on suspicion
LEVEL = 0.05  # of the test whether a block of terms explains the target, or any column
FEWEST_LEFT = 4  # degrees of freedom


def fit_covariates(plain: Unexplained, covariates: Covariates, watched: Singles) -> Unexplained:
    """`watched` has the trends of some columns, [column][row]."""
    fit, target = plain.adjustment, plain.scores[:, plain.labels]
    mains = list(_main_effects(covariates))
    fit = _with(fit, np.vstack(mains))
    if fit.n_free < FEWEST_LEFT:
        rows = "groups" if fit.has_groups and fit.shares_target else "rows"
        raise ValueError(Message(COVARIATES, f" have too many values for so few {rows}; give fewer"))

    def tried(fit: Adjustment, block: NDArray[Any]) -> Adjustment:
        wider = _with(fit, block)
        if len(wider.basis) <= min(fit.n_units / UNITS_A_TERM, WIDEST_BLOCK):
            return wider
        can_afford = wider.n_free >= FEWEST_LEFT and len(wider.basis) <= MOST_TERMS
        return wider if can_afford and any(_explains(fit, wider, some) for some in (target, watched)) else fit

    chances = _chances(plain.under(fit)) if plain.has_classes else None
    n_waves = min(round(fit.n_units ** (1 / 3)), MOST_WAVES)  # more rows show a finer misfit
    for block in _further_terms(covariates, mains, fit.n_units, n_waves):
        fit = tried(fit, block)
    if chances is not None:
        fit = tried(fit, chances)
        if len(slopes := np.vstack(mains)) * len(chances) <= WIDEST_BLOCK:  # for the error of their weights
            fit = tried(fit, ((chances * (1 - chances))[:, None] * slopes).reshape(-1, slopes.shape[1]))
    left = plain.under(tried(fit, fit.curves(target - fit.residuals(target), n_waves)))
    if left.is_nothing:
        raise ValueError(Message(COVARIATES, " decide the target, so no column could add to them"))
    return left


def _with(fit: Adjustment, terms: NDArray[Any]) -> Adjustment:
    require_memory(48 * (len(fit.basis) + len(terms)) * terms.shape[1], "the covariates", "give fewer")
    terms = terms.astype(np.float64)
    if fit.has_groups and fit.shares_target:  # so that what is left of the target is shared too
        terms = np.vstack([terms, fit.unit_means(terms)])
    return fit.with_terms(terms)


def _explains(fit: Adjustment, wider: Adjustment, vectors: NDArray[Any]) -> bool:
    """By an F test, with Bonferroni's correction."""
    from scipy.special import betainc

    if fit.shares_target:
        vectors = fit.unit_means(vectors)
    before, after = (np.square(one.residuals(vectors)) @ fit.scales**2 + 1e-6 for one in (fit, wider))
    n_added = fit.n_free - wider.n_free
    share_left, level = min(1, (after / before).min()), LEVEL / len(vectors)
    return bool(n_added > 0.5 and betainc(wider.n_free / 2, n_added / 2, share_left) < level)


def _main_effects(covariates: Covariates) -> Iterator[NDArray[Any]]:
    from scipy.special import ndtri

    n_terms = 0
    for values, is_category in zip(covariates.values, covariates.categorical, strict=True):
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if (n_terms := n_terms + (len(counts) - 1 if is_category else 1)) > MOST_TERMS:
            raise ValueError(Message(COVARIATES, f" have over {MOST_TERMS:,} categories, which is the limit"))
        require_memory(48 * n_terms * len(values), "the covariates", "give fewer, or fewer categories")
        scores = ndtri((counts.cumsum() - counts / 2) / len(values))
        yield codes == np.arange(1, len(counts))[:, None] if is_category else scores[None, codes]


def _further_terms(
    covariates: Covariates, mains: list[NDArray[Any]], n_units: int, n_waves: int
) -> Iterator[NDArray[Any]]:
    """In blocks, the likeliest first."""
    coded = (np.unique(values, return_inverse=True) for values in covariates.values[~covariates.categorical])
    numbers = [(levels, codes) for levels, codes in coded if len(levels) > 2]
    for levels, codes in numbers:
        if len(levels) <= min(n_units / 3, WIDEST_BLOCK):  # they may be the codes of batches
            yield codes == np.arange(1, len(levels))[:, None]
        yield np.vstack([(levels[codes] - levels[0]) / np.ptp(levels), waves(codes, 2)])
    for first, second in combinations(mains, 2):
        if 0 < len(first) * len(second) <= WIDEST_BLOCK:
            yield (first[:, None] * second).reshape(-1, first.shape[1])
    yield from (waves(codes, n_waves) for _, codes in numbers)


def _chances(linear: Unexplained) -> Floats:
    """Of the rarest classes, by a logistic curve on their linear fit. No wave follows its steep end."""
    from scipy.special import expit

    fitted, found = linear.scores[:, linear.labels] - linear.residuals, []
    for label in range(linear.labels.max(), 0, -1)[:MOST_CURVED]:
        index = linear.scores[:, label] @ fitted
        terms, weights = np.array([index / (index.std() + 1e-9), np.ones(len(index))]), np.zeros(2)
        for _ in range(12):  # Newton's steps, with a penalty for classes that the fit separates
            chances = expit(weights @ terms)
            slope = terms @ ((linear.labels == label) - chances) - 0.1 * weights
            weights += np.linalg.solve((terms * chances * (1 - chances)) @ terms.T + 0.1 * np.eye(2), slope)
        found.append(chances)
    return np.array(found)
