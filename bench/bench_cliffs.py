"""Tables that are hard on the kernels, against a clean one at the same options."""

import numpy as np
import pandas as pd
import pytest
from baselines import min_max
from datasets import gaussian
from workloads import RADII, seconds_of, select

import nbfast

X, Y = gaussian(6000, 32)
X = min_max(X)
random = np.random.default_rng(0)
CODES = random.integers(3000, size=X.shape)
WITH_ID = pd.DataFrame(X).assign(id=[f"row {i}" for i in range(len(X))])
TABLES = {
    "5% missing": (np.where(random.random(X.shape) < 0.05, np.nan, X), {}),
    "20% missing": (np.where(random.random(X.shape) < 0.2, np.nan, X), {}),
    "50% missing": (np.where(random.random(X.shape) < 0.5, np.nan, X), {}),
    "categories of 3 values": (np.digitize(X, [0.43, 0.57]), {"categorical_features": range(32)}),
    "8 categories of 3,000 values": (np.c_[CODES[:, :8], X[:, 8:]], {"categorical_features": range(8)}),
    "32 categories of 3,000 values": (CODES, {"categorical_features": range(32)}),
    "a text id, in fixed_features": (WITH_ID, {"fixed_features": ["id"]}),
    "1.7e9 added to one column": (X + 1.7e9 * (np.arange(32) == 0), {"scale": None}),
    "1.7e9 added to all": (X + 1.7e9, {"scale": None}),
    "values near 1e-21": (X * 1e-21, {"scale": None}),
    "manhattan": (X, {"metric": "manhattan"}),
    "chebyshev": (X, {"metric": "chebyshev"}),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("kind", RADII)
def test_against_a_clean_table(race, kind, name):
    table, options = TABLES[name]
    radius = RADII[kind] * (1e-21 if kind == "radius" and "1e-21" in name else 1)
    race(
        f"{kind}={RADII[kind]}, against clean numbers, 6,000 x 32",
        name,
        lambda: select(table, Y, **{kind: radius}, **options),
        lambda: seconds_of(lambda: select(X, Y, **{kind: RADII[kind]})),
        rounds=2,
    )


@pytest.mark.parametrize("n_columns", [20_000, 80_000])
def test_columns_by_name(race, n_columns):
    table, y = gaussian(20, n_columns)
    names = [f"gene {j}" for j in range(n_columns)]
    scorer = nbfast.SubsetScorer(pd.DataFrame(table, columns=names), y, n_jobs=1)
    race(
        "scoring all columns by name, against by position",
        f"{n_columns:,} columns",
        lambda: scorer.score_candidates(names),
        lambda: seconds_of(lambda: scorer.score_candidates(range(n_columns))),
    )
