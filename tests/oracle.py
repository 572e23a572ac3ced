"""The definitions of docs/reference/radius.md, slowly and plainly. It shares no code with nbfast.

X is a float array with NaN for missing values; `categorical` lists the columns that hold category codes.
"""

import numpy as np
from scipy.stats import rankdata

MARGIN = 1 + 1e-9
ROUGH = [
    *("dependency", "mutual_information", "conditional_entropy", "discrimination", "self_information"),
    *("recognition_rate", "fuzzy_dependency"),
]


def usable_columns(X):
    return [j for j, column in enumerate(X.T) if len(np.unique(column[~np.isnan(column)])) > 1]


def rescale(train, new, scale, categorical):
    new = new.astype(float)
    for j in usable_columns(train):
        if j in categorical or scale is None:
            continue
        known = np.sort(train[~np.isnan(train[:, j]), j])
        if scale == "rank":
            ranks = rankdata(known)
            new[:, j] = np.interp(new[:, j], known, (ranks - ranks[0]) / (ranks[-1] - ranks[0]))
        else:
            new[:, j] = (new[:, j] - known[0]) / (known[-1] - known[0])
    return new


def distances(A, B, subset, metric="euclidean", categorical=()):
    total = np.zeros((len(A), len(B)))
    for j in subset:
        difference = np.abs(A[:, j, None] - B[None, :, j])
        if j in categorical:
            difference = (difference != 0).astype(float)
        difference[np.isnan(difference)] = 1
        if metric == "chebyshev":
            total = np.maximum(total, difference)
        else:
            total += difference * difference if metric == "euclidean" else difference
    return np.sqrt(total) if metric == "euclidean" else total


def counts(
    X,
    y,
    subset=None,
    *,
    queries=None,
    radius=None,
    relative_radius=0.1,
    n_neighbors=None,
    on_empty="prior",
    metric="euclidean",
    scale="minmax",
    categorical_features=(),
):
    """Neighbors by class of the queries, or of each row of X among the others."""
    usable = usable_columns(X)
    subset = usable if subset is None else [j for j in subset if j in usable]
    train = rescale(X, X, scale, categorical_features)
    asked = train if queries is None else rescale(X, queries, scale, categorical_features)
    d = distances(asked, train, subset, metric, categorical_features)
    if queries is None:
        np.fill_diagonal(d, np.nan)
    near, far = np.nanmin(d, axis=1), np.nanmax(d, axis=1)
    if n_neighbors:
        reach = np.sort(d, axis=1)[:, min(n_neighbors, len(X) - (queries is None)) - 1]
    elif radius is None:
        reach = near + relative_radius * (far - near)
    else:
        reach = np.where((near > radius * MARGIN) & (on_empty == "nearest"), near, radius)
    inside = d <= reach[:, None] * MARGIN
    return np.column_stack([inside[:, y == label].sum(axis=1) for label in np.unique(y)])


def proba(votes, y):
    prior = np.unique(y, return_counts=True)[1] / len(y)
    return np.array([row / row.sum() if row.sum() else prior for row in votes])


def auc(scores, labels, twins=None):
    result = 0.0
    for label in np.unique(labels):
        own = labels == label
        a, b = scores[own, label][:, None], scores[~own, label][None, :]
        wins = (a > b) + 0.5 * (a == b)
        if twins is not None:
            wins[twins[np.ix_(own, ~own)]] = 0.5
        result += own.mean() * wins.mean()
    return result


def fuzzy_dependency(
    X, y, subset, *, radius=1, metric="euclidean", scale="minmax", categorical_features=(), **_
):
    """The infimum of Lukasiewicz's implication from likeness to being of a row's class."""
    train = rescale(X, X, scale, categorical_features)
    d = distances(train, train, subset, metric, categorical_features)
    with np.errstate(over="ignore"):
        likeness = np.maximum(0, 1 - d / radius) if radius else d == 0
    return np.minimum(1, 1 - likeness + (y[:, None] == y)).min(axis=1).mean()


def score(X, y, subset=None, *, criterion="auc", beta=1, **options):
    usable = usable_columns(X)
    subset = usable if subset is None else [j for j in subset if j in usable]
    labels = np.unique(y, return_inverse=True)[1]
    if criterion == "fuzzy_dependency":
        return fuzzy_dependency(X, y, subset, **options)
    if criterion in ROUGH:
        options["on_empty"] = "prior"
    votes = counts(X, y, subset, **options)
    if callable(criterion):
        return criterion(votes, labels)
    if criterion == "auc":
        twins = (X[:, None, subset] == X[None, :, subset]).all(axis=2)
        return auc(proba(votes, y), labels, twins)
    if criterion == "pooled_auc":
        return auc(proba(votes, y), labels)
    own, total = votes[np.arange(len(y)), labels] + 1, votes.sum(axis=1) + 1
    shares = (votes + np.eye(votes.shape[1])[labels]) / total[:, None]
    lower, upper = (shares == 1).sum(axis=0), (shares > 0).sum(axis=0)
    commonest = [np.flatnonzero(row == row.max()).tolist() for row in shares]
    return {
        "recognition_rate": np.mean(
            [top.count(k) / len(top) for k, top in zip(labels, commonest, strict=True)]
        ),
        "accuracy": np.mean(proba(votes, y).argmax(axis=1) == labels),
        "dependency": np.mean((shares >= beta).any(axis=1)),
        "conditional_entropy": np.mean(np.log2(own / total)),
        "self_information": np.sum((1 - lower / upper) * np.log((lower + 1e-5) / (upper + 1e-5))),
        "mutual_information": np.mean(np.log2(len(y) * own / (total * np.bincount(labels)[labels]))),
        "discrimination": np.log2(own.sum() / total.sum()),
    }[criterion]
