"""Small generated tables for the tests of this folder."""

import numpy as np
import pandas as pd


def graded(n_rows=60, n_columns=7, n_classes=2, seed=0):
    """Every column says a little about the class, and they overlap, so greedy steps are often regretted."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    causes = rng.normal(size=(n_rows, 3)) + 0.8 * rng.normal(size=(n_classes, 3))[y]
    return causes @ rng.normal(size=(3, n_columns)) + rng.normal(size=(n_rows, n_columns)), y


def xor(n_rows=300, n_columns=6, pair=(1, 4), seed=0):
    """Two columns decide the class together, and say nothing alone. The rest are noise."""
    X = np.random.default_rng(seed).random((n_rows, n_columns))
    return X, (X[:, pair[0]] > 0.5) ^ (X[:, pair[1]] > 0.5)


def mixed(n_rows=90, seed=0):
    """A DataFrame with every kind of column and missing cells; the same as float codes; and text labels."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    agrees = rng.random((n_rows, 2)) < 0.6
    codes = np.column_stack(
        [
            (y + rng.normal(size=n_rows)).round(2),
            np.where(agrees[:, 0], y, rng.integers(3, size=n_rows)),
            np.where(agrees[:, 1], y, rng.integers(3, size=n_rows)),
            rng.integers(2, size=n_rows),
            rng.integers(20, size=n_rows) + 4 * y,
            np.ones(n_rows),
        ]
    )
    for j in (0, 1, 2, 4):
        codes[rng.choice(n_rows, 4, replace=False), j] = np.nan

    def words(j, *choices):
        return [None if np.isnan(code) else choices[int(code)] for code in codes[:, j]]

    frame = pd.DataFrame(
        {
            "length": codes[:, 0],
            "color": words(1, "red", "green", "blue"),
            "grade": pd.Categorical(words(2, "low", "mid", "high")),
            "flag": codes[:, 3] == 1,
            "count": pd.array(codes[:, 4], dtype="Int64"),
            "same": codes[:, 5],
        }
    )
    return frame, codes, np.array(["ash", "elm", "oak"])[y]


MIXED_CATEGORICAL = (1, 2, 3)
