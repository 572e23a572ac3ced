"""Generated sparse tables, and the forms in which SciPy may hold one."""

import numpy as np
from scipy import sparse


def counts(seed, n_rows, n_columns, filled=0.04):
    random = np.random.default_rng(seed)
    rates = (filled * random.lognormal(-0.5, 1, n_columns)).clip(max=0.6)
    return (random.random((n_rows, n_columns)) < rates) * random.geometric(0.5, (n_rows, n_columns)) * 1.0


def cell_types(seed, n_rows, n_columns, shares, n_markers=5):
    """Column j, if it is among the first, marks class j // n_markers."""
    random, X = np.random.default_rng(seed + 1), counts(seed, n_rows, n_columns)
    y = random.choice(len(shares), n_rows, p=np.divide(shares, sum(shares)))
    own = y[:, None] == np.arange(n_markers * len(shares)) // n_markers
    X[:, : own.shape[1]] = random.poisson(np.where(own, 1.5, 0.06))
    return np.log1p(X), y


def with_wide_indices(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def untidy(X, kind):
    """Unsorted, with each cell in two halves, and with stored zeros."""
    random = np.random.default_rng(0)
    lines = X if kind is sparse.csr_array else X.T
    major, minor = np.nonzero((lines != 0) | (random.random(lines.shape) < 0.02))
    major, minor = np.tile(major, 2), np.tile(minor, 2)
    order = np.lexsort((random.random(len(major)), major))
    starts = np.r_[0, np.bincount(major, minlength=len(lines)).cumsum()]
    return kind((lines[major, minor][order] / 2, minor[order], starts), X.shape)


FORMS = {
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
    "wide csr": lambda X: with_wide_indices(sparse.csr_matrix(X)),
    "wide csc": lambda X: with_wide_indices(sparse.csc_array(X)),
    "untidy csr": lambda X: untidy(X, sparse.csr_array),
    "untidy csc": lambda X: untidy(X, sparse.csc_array),
}
