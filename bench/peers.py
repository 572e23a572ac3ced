"""The quality benchmark's other selectors. Each returns its first `size` attributes, best first."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedKFold

NEIGHBORS = 5


class Encoded(NamedTuple):
    """Numbers in [0, 1], and categories as indicators that put two different ones at distance 1."""

    values: np.ndarray
    owners: np.ndarray  # for each column of values, its attribute
    categorical: np.ndarray  # for each attribute

    def take(self, attributes) -> np.ndarray:
        return self.values[:, np.isin(self.owners, attributes)]

    def squared_differences(self, attribute: int) -> np.ndarray:
        first, *others = ((column[:, None] - column) ** 2 for column in self.take(attribute).T)
        return sum(others, first)

    @property
    def n_attributes(self) -> int:
        return len(self.categorical)


def encode(X: pd.DataFrame, train: np.ndarray, test: np.ndarray) -> tuple[Encoded, Encoded]:
    """Only the training rows give the ranges, the categories, and the median or mode that fills a gap."""
    categorical = np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in X.dtypes])
    blocks = []
    for (_, column), is_categorical in zip(X.items(), categorical, strict=True):
        if is_categorical:
            known = column.iloc[train].dropna()
            filled = column.fillna(known.mode()[0]).to_numpy(object)
            blocks.append((filled[:, None] == np.unique(known.to_numpy(object))) / np.sqrt(2))
        else:
            values = column.to_numpy(float)
            filled = np.where(np.isnan(values), np.nanmedian(values[train]), values)
            blocks.append((filled[:, None] - filled[train].min()) / (np.ptp(filled[train]) or np.inf))
    values, owners = np.hstack(blocks), np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])
    return Encoded(values[train], owners, categorical), Encoded(values[test], owners, categorical)


def f_test(X: Encoded, y: np.ndarray, size: int) -> list[int]:
    """ANOVA F. A categorical attribute scores as its best indicator."""
    varies = np.ptp(X.values, axis=0) > 0
    scores = np.zeros(X.n_attributes)
    with np.errstate(divide="ignore"):  # F is infinite for a column that is constant within each class
        np.maximum.at(scores, X.owners[varies], f_classif(X.values[:, varies], y)[0])
    return _highest(scores, size)


def mrmr(X: Encoded, y: np.ndarray, size: int) -> list[int]:
    """Peng, Long and Ding 2005: information about y, less the mean information about those chosen."""
    states = np.array([_states(X, j) for j in range(X.n_attributes)])
    relevance, redundancy = _mutual_information(states, y), np.zeros(X.n_attributes)
    relevance[np.ptp(states, axis=1) == 0] = -1e9  # else a constant, never redundant, would come early
    chosen: list[int] = []
    while len(chosen) < size:
        merit = relevance - redundancy / max(1, len(chosen))
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        redundancy += _mutual_information(states, states[chosen[-1]])
    return chosen


def relieff(X: Encoded, y: np.ndarray, size: int, n_neighbors: int = 10) -> list[int]:
    """Kononenko 1994, from every row: misses are weighted by the share of their class."""
    # A category that differs does so on two indicators, which must add up to 1.
    values = X.values * np.where(X.categorical[X.owners], np.sqrt(0.5), 1)
    shares, weights = np.bincount(y) / len(y), np.zeros(values.shape[1])
    for i, row in enumerate(values):
        differences = np.abs(values - row)
        order = np.argsort(differences.sum(axis=1), kind="stable")
        order = order[order != i]
        for label in np.unique(y[order]):
            nearest = order[y[order] == label][:n_neighbors]
            factor = -1 if label == y[i] else shares[label] / (1 - shares[y[i]])
            weights += factor * differences[nearest].mean(axis=0)
    return _highest(np.bincount(X.owners, weights), size)


def forward_folds(y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))


def forward(X: Encoded, y: np.ndarray, size: int) -> list[int]:
    """SequentialFeatureSelector(KNeighborsClassifier(), cv=forward_folds(y)), on one table of distances."""
    tests = [test for _, test in forward_folds(y)]
    distances, ballots = np.zeros((len(y), len(y))), np.eye(y.max() + 1)[y]
    for test in tests:
        distances[np.ix_(test, test)] = np.inf  # a row's neighbors come from the other folds

    def accuracy(attribute: int) -> float:
        nearest = np.argpartition(distances + X.squared_differences(attribute), NEIGHBORS - 1)[:, :NEIGHBORS]
        right = ballots[nearest].sum(axis=1).argmax(axis=1) == y
        return np.mean([right[test].mean() for test in tests])

    chosen: list[int] = []
    while len(chosen) < size:
        chosen.append(max((j for j in range(X.n_attributes) if j not in chosen), key=accuracy))
        distances += X.squared_differences(chosen[-1])
    return chosen


def _highest(scores: np.ndarray, size: int) -> list[int]:
    return np.argsort(-scores, kind="stable")[:size].tolist()


def _states(X: Encoded, attribute: int) -> np.ndarray:
    """Categories as they are; numbers cut at one standard deviation either side of the mean."""
    block = X.take(attribute)
    if X.categorical[attribute]:
        return block.argmax(axis=1)
    levels, codes = np.unique(block[:, 0], return_inverse=True)
    if len(levels) <= 3:
        return codes
    return np.digitize(block[:, 0], [block.mean() - block.std(), block.mean() + block.std()])


def _mutual_information(states: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row of states with `other`."""
    joint = np.zeros((len(states), states.max() + 1, other.max() + 1))
    np.add.at(joint, (np.arange(len(states))[:, None], states, other), 1 / len(other))
    independent = joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return (joint * np.log(ratio)).sum(axis=(1, 2))


PEERS = {"F test": f_test, "mRMR": mrmr, "ReliefF": relieff, "forward": forward}
