"""Time and memory on a generated atlas of cells, and the panels of real sparse tables, on one thread.

    python bench/sparse_tables.py [FOLDER] [--cells 10000 100000]

FOLDER holds .npz files with the parts of a CSR matrix of counts, its `shape`, and the classes as `y`.
"""

import argparse
import multiprocessing
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import nbfast

N_GENES, N_MARKERS = 20_000, 5
SHARES = np.array([60, 40, 30, 20, 16, 12, 8, 6, 3, 2, 2, 1]) / 200


def make_atlas(n_cells: int) -> tuple[Any, Any]:
    """3% filled. Gene j, if it is among the first, marks type j // N_MARKERS."""
    random = np.random.default_rng(0)
    types = random.choice(len(SHARES), n_cells, p=SHARES)
    rates = random.lognormal(-4.2, 1.25, N_GENES).clip(max=0.5).astype(np.float32)
    marked, parts = np.arange(N_MARKERS * len(SHARES)) // N_MARKERS, []
    for some in np.array_split(types, 1 + n_cells // 1000):
        counts = sparse.csr_array(random.random((len(some), N_GENES), np.float32) < rates, dtype=np.float32)
        counts.data *= random.geometric(0.7, counts.nnz)
        markers = random.poisson(np.where(some[:, None] == marked, 1.2, 0.08)).astype(np.float32)
        parts.append(sparse.hstack([sparse.csr_array(markers), counts[:, len(marked) :]], "csr"))
    return sparse.vstack(parts, "csr").log1p(), types


def by_t_test(X: Any, y: Any, size: int) -> list[int]:
    """Each class against the rest, and then their best columns in turn, as single-cell tools do."""
    members = sparse.csr_array(np.unique(y)[:, None] == y, dtype=X.dtype)
    sizes, totals = members.sum(axis=1)[:, None], [(members @ one).toarray() for one in (X, X.power(2))]
    own, rest = [one / sizes for one in totals], [(one.sum(0) - one) / (len(y) - sizes) for one in totals]
    variances = sum(squares - means**2 for means, squares in (own, rest))
    best = np.argsort((rest[0] - own[0]) / np.sqrt(variances / sizes + 1e-9))[:, :size]
    return list(dict.fromkeys(best.ravel("F").tolist()))[:size]


def by_svm(X: Any, y: Any, size: int) -> list[int]:
    """Recursive elimination, which keeps 70% of the columns in each round."""
    left = np.arange(X.shape[1])
    while len(left) > size:
        slopes = LinearSVC(C=0.1, class_weight="balanced").fit(X[:, left], y).coef_
        left = left[np.argsort(-np.square(slopes).sum(axis=0))[: max(size, int(0.7 * len(left)))]]
    return left.tolist()


def by_nbfast(X: Any, y: Any, size: int) -> list[int]:
    return list(nbfast.select_features(X, y, n_features_to_select=size, n_jobs=1).features)


JOBS: dict[str, Callable[[Any, Any], Any]] = {
    "t test, 30 genes": lambda X, y: by_t_test(X, y, 30),
    "select_features, 30 genes": lambda X, y: by_nbfast(X, y, 30),
    "fit": lambda X, y: nbfast.NeighborhoodModel(n_jobs=1).fit(X, y).selection_.features,
    "relevance": lambda X, y: nbfast.relevance(X, y, n_jobs=1).features,
    "evaluate": lambda X, y: nbfast.evaluate(X, y, n_jobs=1).selection.features,
}


def cost(job: str, X: Any, y: Any) -> dict[str, float]:
    """The memory is the most that the process grew by."""
    process, is_done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not is_done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    genes = np.array(JOBS[job](X, y))
    seconds = time.perf_counter() - start
    is_done.set()
    marked = genes[genes < N_MARKERS * len(SHARES)] // N_MARKERS
    found = {"genes": len(genes), "markers": len(marked), "types": len(set(marked))}
    return {"seconds": seconds, "MB": (max(sizes) - sizes[0]) / 1e6, **found}


def cost_on_atlas(job: str, n_cells: int) -> dict[str, float]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return cost(job, *make_atlas(n_cells))


def judge_panels(select: Callable[[Any, Any, int], list[int]], X: Any, y: Any) -> Any:
    """By the balanced accuracy of a logistic regression: panels of three sizes, in three folds, thrice."""
    records = []
    for seed in range(3):
        for train, test in StratifiedKFold(3, shuffle=True, random_state=seed).split(y, y):
            for size in (10, 20, 50):
                start = time.perf_counter()
                panel = select(X[train], y[train], size)
                seconds, cells = time.perf_counter() - start, X[:, panel].toarray()
                judge = LogisticRegression(class_weight="balanced", max_iter=200).fit(cells[train], y[train])
                accuracy = 100 * balanced_accuracy_score(y[test], judge.predict(cells[test]))
                records.append({"accuracy": accuracy, "seconds": seconds})
    return pd.DataFrame(records).mean()


def load(path: Path) -> tuple[Any, Any]:
    """Whole counts become their logarithms."""
    parts = np.load(path)
    X = sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))
    return X if (X.data % 1).any() else X.log1p(), parts["y"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--cells", type=int, nargs="*", default=[10_000, 100_000])
    given = parser.parse_args()
    # A new process for each, since memory that an earlier job has freed would not count.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for n_cells in given.cells:
            costs = {job: pool.submit(cost_on_atlas, job, n_cells).result() for job in JOBS}
            print(f"{n_cells:,} cells", pd.DataFrame(costs).T.round(2), sep="\n", flush=True)
    tools = {"nbfast": by_nbfast, "t test": by_t_test, "SVM-RFE": by_svm}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for path in sorted(given.folder.glob("*.npz")) if given.folder else ():
            panels = {name: judge_panels(tool, *load(path)) for name, tool in tools.items()}
            print(path.stem, pd.DataFrame(panels).T.round(2), sep="\n", flush=True)


if __name__ == "__main__":
    main()
