"""Strategies for tables that are hard on the kernels."""

import numpy as np
from hypothesis import strategies as st

# Around the widths of a vector, a block, a tile, and of the first outer blocks.
SIZES = [2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 64, 65, 127, 128, 129, 130, 255, 257, 300, 513, 530]
METRICS = st.sampled_from(["euclidean", "manhattan", "chebyshev"])
THREADS = st.sampled_from([1, 2, 5])
SEEDS = st.integers(0, 2**32 - 1)

COLUMNS = {
    "normal": lambda random, n: random.normal(size=n),
    "grid": lambda random, n: random.integers(0, 11, n) / 10,
    "binary": lambda random, n: random.integers(0, 2, n) * 1.0,
    "sparse": lambda random, n: random.exponential(size=n) * (random.random(n) < 0.1),
    "outliers": lambda random, n: random.standard_cauchy(n),
    "almost on the grid": lambda random, n: random.integers(0, 11, n) / 10 + random.normal(0, 1e-9, n),
    "signed zeros": lambda random, n: random.choice([0.0, -0.0, 1.0], n),
    "constant": lambda random, n: np.full(n, 3.0),
}
# Offsets and sizes at which float32 loses the differences, underflows or overflows.
UNITS = [(0, 1), (0, 1), (1e9, 1), (1000, 1), (0, 1e-22), (0, 1e-160), (0, 1e14), (0, 1e40)]


def make_rows(random, n_rows, kinds):
    X = np.column_stack([COLUMNS[kind](random, n_rows) for kind in kinds])
    return X[random.integers(0, n_rows // 3 + 1, n_rows)] if random.random() < 0.2 else X


@st.composite
def numeric_pairs(draw):
    """Two tables with the same columns, and their unit of length."""
    random = np.random.default_rng(draw(SEEDS))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=20))
    offset, unit = draw(st.sampled_from(UNITS))
    X, Y = (offset + unit * make_rows(random, draw(st.sampled_from([1, *SIZES])), kinds) for _ in "XY")
    return X, Y, unit


@st.composite
def problems(draw, max_columns=10):
    """X, y, new rows, and the options that define a neighborhood."""
    random = np.random.default_rng(draw(SEEDS))
    n_rows = draw(st.sampled_from(SIZES))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=max_columns))
    X, new = (
        make_rows(random, n_rows, kinds),
        1.5 * make_rows(random, draw(st.sampled_from([1, 16, 41])), kinds),
    )
    y = random.integers(0, draw(st.sampled_from([2, 2, 3, 7, 40, 200])), n_rows)
    y[:2] = 0, 1

    scale = draw(st.sampled_from(["minmax", "minmax", "rank", None]))
    offset, unit = draw(st.sampled_from(UNITS)) if scale is None else (0, 1)
    X, new = offset + unit * X, offset + unit * new
    categorical = list(np.flatnonzero(random.random(len(kinds)) < draw(st.sampled_from([0, 0, 0.4, 1]))))
    gappy = categorical if scale is None else list(np.flatnonzero(random.random(len(kinds)) < 0.5))
    missing_share = draw(st.sampled_from([0, 0, 0.05, 0.6]))
    for table in (X, new):
        table[:, gappy] = np.where(
            random.random(table[:, gappy].shape) < missing_share, np.nan, table[:, gappy]
        )

    options = {"metric": draw(METRICS), "scale": scale, "categorical_features": categorical}
    if (rule := draw(st.integers(0, 4))) == 4:
        options["n_neighbors"] = draw(st.sampled_from([1, 2, 3, 5, 17, 100]))
    elif rule < 2:
        options["relative_radius"] = draw(st.sampled_from([0, 0.02, 0.1, 0.25, 0.5, 1]))
    else:
        options["radius"] = unit * draw(st.sampled_from([0, 0.1, 0.2, 0.5, 1, 2**0.5, 3]))
        options["on_empty"] = draw(st.sampled_from(["prior", "nearest"]))
    return X, y, new, options


def long_table(kind, random, n_columns, n_rows=700):
    shape = n_rows, n_columns
    X = random.standard_t(2, shape) if kind == "heavy tails" else random.normal(size=shape)
    if kind == "gridded":
        return np.round(2 * X).clip(-5, 5), {}
    if kind == "missing":
        return np.where(random.random(shape) < 0.4, np.nan, X), {}
    if kind == "codes":
        X[:, ::2] = random.integers(400, size=X[:, ::2].shape)
        return X, {"categorical_features": list(range(0, n_columns, 2))}
    return (X + 1.7e9, {"scale": None}) if kind == "offset" else (X, {})
