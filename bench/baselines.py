"""Other ways to do the job: a compiled loop, blocked NumPy and scikit-learn."""

import ctypes
import platform
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import RadiusNeighborsClassifier

MARGIN = 1 + 1e-9
# (columns with the selected ones first, how many are selected, sorted labels, radius, relative, step)
# -> counts[candidate][query][class] of every step-th row
Counter = Callable[[np.ndarray, int, np.ndarray, float, bool, int], np.ndarray]


def min_max(X: np.ndarray) -> np.ndarray:
    span = np.ptp(X, axis=0)
    return (X - X.min(axis=0)) / np.where(span > 0, span, 1)


@cache
def _compiled() -> Callable[..., None]:
    """Built with every liberty and for this very processor."""
    flags = ["-O3", "-ffast-math", "-march=native", "-fPIC"]
    if platform.machine() == "x86_64":
        flags.append("-mprefer-vector-width=512")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).resolve().with_name("all_pairs.c")
        subprocess.run(["cc", *flags, "-c", source], cwd=folder, check=True)
        # Linking with -ffast-math would change the floating-point mode of the whole process.
        subprocess.run(["cc", "-shared", "-o", "all_pairs.so", "all_pairs.o", "-lm"], cwd=folder, check=True)
        function = ctypes.CDLL(str(Path(folder, "all_pairs.so"))).count_all_pairs
    pointer, long = ctypes.c_void_p, ctypes.c_long
    function.argtypes = [
        pointer,
        long,
        long,
        long,
        long,
        pointer,
        long,
        ctypes.c_double,
        long,
        pointer,
        pointer,
    ]
    return function


def compiled_loop(
    columns: np.ndarray, n_selected: int, y: np.ndarray, radius: float, relative: bool, step: int
) -> np.ndarray:
    ends, sums = np.cumsum(np.bincount(y)), np.empty(len(y))
    counts = np.empty((len(columns) - n_selected, len(y[::step]), len(ends)), np.int64)
    _compiled()(
        *(columns.ctypes, len(y), n_selected, len(counts), step),
        *(ends.ctypes, len(ends), radius, relative, sums.ctypes, counts.ctypes),
    )
    return counts


def blocked_numpy(
    columns: np.ndarray, n_selected: int, y: np.ndarray, radius: float, relative: bool, step: int
) -> np.ndarray:
    queries = np.arange(0, len(y), step)
    one_hot = np.eye(y.max() + 1, dtype=np.float32)[y]
    counts = np.empty((len(columns) - n_selected, len(queries), one_hot.shape[1]), np.int64)
    block = max(1, 65_536 // len(y))  # so that its arrays stay in the cache
    for start in range(0, len(queries), block):
        rows = queries[start : start + block]
        shared = np.zeros((len(rows), len(y)))
        for column in columns[:n_selected]:
            shared += (column[rows, None] - column) ** 2
        shared[np.arange(len(rows)), rows] = np.nan
        for candidate, column in enumerate(columns[n_selected:]):
            sums = column[rows, None] - column
            sums *= sums
            sums += shared
            reach = np.full(len(rows), radius)
            if relative:
                near, far = np.sqrt([np.fmin.reduce(sums, axis=1), np.fmax.reduce(sums, axis=1)])
                reach = near + radius * (far - near)
            counts[candidate, start : start + block] = (sums <= (reach[:, None] * MARGIN) ** 2) @ one_hot
    return counts


def sklearn_proba(model: RadiusNeighborsClassifier, X: np.ndarray | None, y: np.ndarray) -> np.ndarray:
    """With the class shares for a row that has no neighbor. X=None is leave-one-out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Outlier label")
        proba = model.predict_proba(X)
    proba[proba.sum(axis=1) == 0] = np.bincount(y) / len(y)
    return proba


def sklearn_model(
    X: np.ndarray, y: np.ndarray, radius: float, algorithm: str = "auto"
) -> RadiusNeighborsClassifier:
    return RadiusNeighborsClassifier(radius * MARGIN, algorithm=algorithm, outlier_label=-1).fit(X, y)


def sklearn_score(scaled: np.ndarray, y: np.ndarray, subset: Sequence[int], radius: float) -> float:
    proba = sklearn_proba(sklearn_model(scaled[:, subset], y, radius), None, y)
    if proba.shape[1] == 2:
        return roc_auc_score(y, proba[:, 1])
    return roc_auc_score(y, proba, multi_class="ovr", average="weighted")
