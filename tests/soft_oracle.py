"""The soft method of docs/how/soft.md in plain float64, with every pair held at once."""

import numpy as np
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

from nbfast._methods.soft.alone import chi_square_tail  # which is tested against SciPy's

ZOOMS = (0.25, 0.5, 1, 2)


def fill_for(column, y):
    """The median, or a place beyond the values if the gaps depend on the class."""
    gaps, known = np.isnan(column), np.sort(column[~np.isnan(column)])
    if not len(known):
        return 0
    least, low, median, high, most = (known[int(q * len(known))] for q in (0.01, 0.1, 0.5, 0.9, 0.99))
    if not gaps.any():
        return median
    test = chi2_contingency(crosstab(gaps, y).count, correction=False)
    signs, labels = np.sign(column - median)[~gaps], y[~gaps]
    of_values = sum((signs[labels == label].mean() - signs.mean()) ** 2 for label in labels)
    if (chi_square_tail(test.statistic, test.dof) >= 0.001 or test.statistic <= 3 * of_values) and np.ptp(
        known
    ):
        return median
    width = high - low or np.ptp(known) or max(abs(median), 1)
    excess = np.array([gaps[y == label].mean() - gaps.mean() for label in y])
    return most + width if np.nansum(np.sign(column - median) * excess) >= -1e-9 else least - width


def coordinates(column, y, new=None):
    """A numeric column standardised, or new values on its scale."""
    fill = fill_for(column, y)
    x, new = (np.where(np.isnan(values), fill, values) for values in (column, column if new is None else new))
    if np.ptp(x) == 0:
        return 0 * new
    x, new = (x - x.min()) / np.ptp(x), (new - x.min()) / np.ptp(x)
    rounds = [(-np.inf, np.inf, x)]
    while len(rounds) < 4 or 1e-12 < x.std() < 0.75 * rounds[-2][2].std():
        low, high, _ = rounds[-1]
        low, high = max(low, x.mean() - 3 * x.std()), min(high, x.mean() + 3 * x.std())
        rounds.append((low, high, x := x.clip(low, high)))
    (*_, before), (low, high, x) = rounds[-2:] if x.std() > 1e-12 else rounds[2:4]
    return (new.clip(low, high) - x.mean()) / max(x.std(), before.std() / 2)


def terms(X, y, categorical, new=None):
    """Squared differences, [column][new row or row][row]."""
    found = []
    for j, (column, other) in enumerate(zip(X.T, (X if new is None else new).T, strict=True)):
        if j in categorical:
            found.append(3.0 * ~np.isclose(other[:, None], column, rtol=0, atol=0, equal_nan=True))
        else:
            found.append((coordinates(column, y, other)[:, None] - coordinates(column, y)) ** 2)
    return np.array(found)


def shares(distances, y, weights, width, prior, barred=False):
    """[row][class]; or, where y holds floats, each row's mean of them."""
    weights, distances = weights / weights.mean(), np.where(barred, 1e300, distances)
    votes = np.maximum(1 - (distances - distances.min(axis=1, keepdims=True)) / width, 0) ** 2
    votes = np.where(barred, 0, votes) * weights + prior * weights / len(y)
    return votes / votes.sum(axis=1, keepdims=True) @ (y if y.dtype == float else np.eye(y.max() + 1)[y])


def log_score(proba, y, weights):
    """Or R², for numbers."""
    if y.dtype == float:
        return 1 - weights @ (y - proba) ** 2 / (weights @ (y - np.average(y, weights=weights)) ** 2)
    own, class_shares = proba[np.arange(len(y)), y], np.bincount(y, weights) / weights.sum()
    return 1 - (weights @ np.log(own)) / (weights @ np.log(class_shares[y]))


def loo_shares(distances, size, y, weights, groups, zoom):
    prior = 250 / len(y)
    return shares(distances, y, weights, zoom * 2 * np.sqrt(size * prior), prior, groups[:, None] == groups)


def score(all_terms, subset, y, weights, groups, zooms=ZOOMS):
    distances = all_terms[list(subset)].sum(axis=0)
    return max(
        log_score(loo_shares(distances, len(subset), y, weights, groups, z), y, weights) for z in zooms
    )


def gaussian_widths(distances, weights, groups, width_share, least):
    near = np.where(groups[:, None] == groups, np.inf, distances).min(axis=1)
    return np.maximum(width_share * (np.average(distances, axis=1, weights=weights) - near), least)


def gaussian_score(distances, y, weights, groups, widths, floor):
    """What the ranking climbs."""
    distances = np.where(groups[:, None] == groups, np.inf, distances)
    votes = weights * np.exp((distances.min(axis=1, keepdims=True) - distances) / widths[:, None])
    own = (votes * np.maximum(1 - abs(y[:, None] - y), 0)).sum(axis=1) / votes.sum(axis=1)
    return (weights / weights.mean()) @ np.log(own + floor)


def similarities(rows, landmarks, caps, reaches):
    """[landmark][row]"""
    differences = np.minimum(abs(landmarks[:, None] - rows).astype(float), caps)
    euclidean, manhattan = (
        np.sqrt((differences**2).sum(axis=2)) / reaches[0],
        differences.sum(axis=2) / reaches[1],
    )
    return 1 + (1 + euclidean / 8) ** -8 + euclidean * (1 + euclidean / 8) ** -9 + (1 + manhattan / 8) ** -8
