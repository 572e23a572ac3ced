"""A predicted number and its interval, which comes from held-out errors on the model's scale."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np

from nbfast._base.arrays import Floats, Indices
from nbfast._base.messages import Message, Option

Coverage: TypeAlias = float | tuple[float, ...]  # of one interval or of several; 0 for none
N_QUANTILES, N_SPREADS, ROWS_A_SPREAD = 1001, 5, 80
N_TUNED = 6  # settings that the held-out rows chose; among few rows, that makes their errors too small
CHECKED = 0.2, 0.4, 0.6, 0.8, 0.9, 0.95
TINY = 1e-140
LARGEST_LOG = 340  # of a number whose square is finite


def describe_errors(values: Floats, predicted: Floats, weights: Floats, groups: Indices) -> dict[str, Floats]:
    """What a prediction interval is made of, from held-out rows.

    Errors often grow with the number, as those of prices do. So `spread` has the usual error at a few sizes
    of the prediction. `errors` has the quantiles of the errors in that unit, and then of those of the mean.
    """
    errors, order = values - predicted, predicted.argsort(kind="stable")
    parts = np.array_split(order, min(max(len(order) // ROWS_A_SPREAD, 1), N_SPREADS))
    spread = np.array([[predicted[rows].mean(), np.quantile(abs(errors[rows]), 0.8)] for rows in parts]).T
    spread[1] = np.maximum(spread[1], max(spread[1].max() / 100, TINY))
    errors /= np.interp(predicted, *spread)
    n_errors = _count_independent(errors, weights, groups)
    errors *= 1 + N_TUNED / n_errors
    both = [_quantiles(each, weights) for each in (errors, values - np.average(predicted, weights=weights))]
    return {
        "spread": np.ascontiguousarray(spread),
        "errors": np.array(both),
        "n_errors": np.array([n_errors]),
    }


def _count_independent(errors: Floats, weights: Floats, groups: Indices) -> float:
    """By Kish's design effect: rows of a group that err to the same side count as one."""
    sides = weights * np.where(errors > np.median(errors), 1, -1)
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], sides)
    return float(max(1, round(weights.sum() ** 2 / max(sides @ sides, by_group @ by_group))))


def _quantiles(values: Floats, weights: Floats) -> Floats:
    """A new row counts among the others, so that the coverage holds on average for new rows too.

    It lies past the largest of n errors, on one side or the other, once in n + 1 times.
    """
    order, one = values.argsort(), weights.mean()
    levels = (weights[order].cumsum() + (one - weights[order]) / 2) / (weights.sum() + one)
    outermost, largest = one / (weights.sum() + one) / 2, abs(values).max()
    levels, ordered = np.r_[outermost, levels, 1 - outermost], np.r_[-largest, values[order], largest]
    return np.asarray(np.interp(np.linspace(0, 1, N_QUANTILES), levels, ordered))


def find_numbers(
    arrays: Mapping[str, Any], versions: Floats, remoteness: Floats | None, coverage: Coverage
) -> Floats:
    """[row][the number, and the two ends of its interval at each coverage], from predictions[version][row].

    The interval adds up, as independent errors: those of held-out rows, the scatter of the versions, and the
    errors of the mean times the row's remoteness. With no remoteness, it is that of the mean.
    """
    bounds, is_log = arrays["bounds"], arrays.get("is_log", [False])[0]
    versions = versions if is_log else versions.clip(*bounds)
    predicted = np.minimum(from_scale(versions, is_log).mean(axis=0), arrays.get("ceiling", np.inf))
    found = [predicted]
    for share in np.atleast_1d(coverage).tolist() if coverage else ():
        low, high = _find_ends(arrays, versions, remoteness, share)
        found += np.minimum(low, predicted), np.maximum(high, predicted)
    return np.asarray(np.column_stack(found).clip(*bounds))


def _find_ends(
    arrays: Mapping[str, Any], versions: Floats, remoteness: Floats | None, coverage: float
) -> Floats:
    is_log = arrays.get("is_log", [False])[0]
    usual, of_mean = _reaches(arrays, coverage)
    middle, reaches = versions.mean(axis=0), of_mean
    if remoteness is not None:
        scatter = NormalDist().inv_cdf((1 + coverage) / 2) * versions.std(axis=0)
        reaches = np.hypot(usual * np.interp(middle, *arrays["spread"]), scatter)
        reaches = np.hypot(reaches, of_mean * (np.log1p(remoteness) if is_log else remoteness))
    return from_scale(middle + [[-1], [1]] * reaches, is_log)


def from_scale(made: Floats, is_log: bool) -> Floats:
    return np.exp(np.minimum(made, LARGEST_LOG)) if is_log else made


def can_cover(arrays: Mapping[str, Any], coverage: float) -> bool:
    return bool(arrays.get("n_errors", [math.inf])[0] >= _count_needed(coverage))


def checked_coverages(arrays: Mapping[str, Any]) -> tuple[float, ...]:
    """Those at which a model's intervals are held against new rows. A model of classes has none."""
    return tuple(share for share in CHECKED if "errors" in arrays and can_cover(arrays, share))


def _count_needed(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-6)


def _reaches(arrays: Mapping[str, Any], coverage: float) -> Floats:
    """[of the model or of the mean][down or up][1]"""
    if not can_cover(arrays, coverage):
        n_errors, n_needed = arrays["n_errors"][0], _count_needed(coverage)
        most = Option("interval", math.floor(n_errors / (n_errors + 1) * 1000) / 1000)
        lack = (
            f" needs the errors of {n_needed:,} independent held-out rows, and this model has {n_errors:,.0f}"
        )
        raise ValueError(Message(Option("interval", coverage), lack, "; fit on more rows, or give ", most))
    ends = np.quantile(arrays["errors"], [(1 - coverage) / 2, (1 + coverage) / 2], axis=1).T
    return np.asarray(np.maximum(ends * [-1, 1], 0)[:, :, None])
