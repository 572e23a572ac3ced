"""How often the interval and the p-value of `evaluate` are right, by simulation: python bench/certainty.py"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from quality import markdown

from nbfast import NeighborhoodModel, evaluate
from nbfast.metrics import roc_auc

N_ROWS, N_COLUMNS, N_NEW_ROWS, N_PERMUTATIONS = 120, 10, 3000, 19
Kind = tuple[int, int]  # the rows in a group, and the groups for each positive one
KINDS = {"independent rows": (1, 3), "groups of 4": (4, 3), "4 positive rows": (1, 30)}
SHIFTS = {"noise": 0, "weak": 0.6, "strong": 1.5}  # between the classes, on three columns


def draw(random: np.random.Generator, n_rows: int, kind: Kind, shift: float) -> tuple[np.ndarray, ...]:
    """Two thirds of a column's variance is the group's."""
    groups = np.arange(n_rows) // kind[0]
    shared = random.normal(size=(groups[-1] + 1, N_COLUMNS))[groups]
    X, y = (2**0.5 * shared + random.normal(size=shared.shape)) / 3**0.5, groups % kind[1] == 0
    X[y, :3] += shift
    return X, y, groups


def one_interval(seed: int, method: str, kind: Kind, shift: float) -> tuple[float, ...]:
    """The interval, and the AUC on new rows of what is selected and fitted on all rows."""
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    X, y, groups = draw(random, N_ROWS, kind, shift)
    groups = groups if kind[0] > 1 else None
    model = NeighborhoodModel(method=method, n_jobs=1).fit(X, y, groups=groups)
    new_X, new_y, _ = draw(random, N_NEW_ROWS, (1, 3), shift)
    interval = evaluate(X, y, groups=groups, method=method, n_jobs=1).interval
    return *interval, roc_auc(new_y, model.predict_proba(new_X)[:, 1])


def one_p_value(seed: int, method: str, kind: Kind) -> float:
    warnings.simplefilter("ignore")
    X, y, groups = draw(np.random.default_rng(seed), N_ROWS, kind, 0)
    options = {"method": method, "cv": 3, "max_features": 2, "n_permutations": N_PERMUTATIONS, "n_jobs": 1}
    if method == "radius":  # tuning it in every shuffle would take hours
        options["relative_radius"] = 0.1
    return evaluate(X[:, :5], y, groups=groups if kind[0] > 1 else None, **options).p_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="drawn for each figure")
    seeds, run, rows = range(parser.parse_args().tables), Parallel(n_jobs=-1), {}
    for method, (title, kind) in product(("soft", "radius"), KINDS.items()):
        row = rows[f"{method}, {title}"] = {}
        for name, shift in SHIFTS.items():
            low, high, truth = np.transpose(run(delayed(one_interval)(s, method, kind, shift) for s in seeds))
            row[f"covers, {name}"] = np.mean((low <= truth) & (truth <= high))
            row[f"width, {name}"] = np.mean(high - low)
        row["p <= 0.05, noise"] = np.mean(
            np.array(run(delayed(one_p_value)(s, method, kind) for s in seeds)) <= 0.05
        )
    print(markdown(f"{len(seeds)} tables each", pd.DataFrame(rows).T, "{:.3f}"))


if __name__ == "__main__":
    main()
