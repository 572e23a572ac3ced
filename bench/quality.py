"""Held-out accuracy after selection, beside other selectors: python bench/quality.py [FOLDER]"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Dataset, load_sets
from peers import PEERS, encode
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nbfast import select_features

MOST_TRAINING, MOST_HELD_OUT = 500, 1000
MOST_ROWS, FEWEST_COLUMNS = 7000, 13
LEFT_OUT = ("gametes", "xor", "madelon")  # made to hide their columns from the peers
Measure = Callable[[Dataset, np.ndarray, np.ndarray], list[dict]]


def folds(y: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    random = np.random.default_rng(seed)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y):
        # Files are often sorted by class, and 5-NN settles equal distances by row order.
        yield random.permutation(train)[:MOST_TRAINING], random.permutation(test)[:MOST_HELD_OUT]


def fixed_sizes(n_columns: int) -> list[int]:
    largest = min(20, n_columns // 2)
    return [max(1, round(largest / part)) for part in (4, 2, 1)]


def measure_fold(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> list[dict]:
    X, y = dataset
    seen, unseen = encode(X, train, test)
    sizes = fixed_sizes(X.shape[1])

    def accuracy(subset) -> float:
        if not len(subset):
            return 100 * np.mean(y[test] == pd.Series(y[train]).mode()[0])
        numeric = ~seen.categorical[seen.owners[np.isin(seen.owners, subset)]]
        scaler = StandardScaler().fit(seen.take(subset))
        old, new = (
            np.where(numeric, scaler.transform(x), x * 2**0.5)
            for x in (seen.take(subset), unseen.take(subset))
        )
        return 50 * sum(
            judge().fit(old, y[train]).score(new, y[test]) for judge in (KNeighborsClassifier, SVC)
        )

    records = []
    for method in ("soft", "radius"):
        *fixed, own = (
            select_features(X.iloc[train], y[train], method=method, n_features_to_select=size).features
            for size in (*sizes, None)
        )
        fixed_mean = np.mean(list(map(accuracy, fixed)))
        records.append(
            {"method": method, "fixed sizes": fixed_mean, "own size": accuracy(own), "columns": len(own)}
        )
    for name, peer in PEERS.items():
        best = peer(seen, y[train], max(sizes))
        records.append({"method": name, "fixed sizes": np.mean([accuracy(best[:size]) for size in sizes])})
    return [
        *records,
        {"method": "all columns", "own size": accuracy(range(X.shape[1])), "columns": X.shape[1]},
    ]


def measure(sets: dict[str, Dataset], seed: int, measure_one: Measure = measure_fold) -> pd.DataFrame:
    """The mean over the folds, by kind of table, method and set."""
    records = pd.DataFrame(
        {"kind": "wide" if X.shape[1] > len(X) else "ordinary", "set": name, **record}
        for name, (X, y) in sets.items()
        for train, test in folds(y, seed)
        for record in measure_one(Dataset(X, y), train, test)
    )
    return records.groupby(["kind", "method", "set"], sort=False).mean()


def report(by_set: pd.DataFrame) -> str:
    """The means, and the first method's lead in the first figure, with its standard error over the sets."""
    sections = []
    for kind in by_set.index.unique("kind"):
        part = by_set.xs(kind)
        means, first = part.groupby("method", sort=False).mean(), part.iloc[:, 0].unstack("method")
        leads = first.rsub(first[means.index[0]], axis=0).drop(columns=means.index[0])
        means.insert(1, f"lead of {means.index[0]}", leads.mean())
        means.insert(2, "its standard error", leads.sem())
        sections.append(markdown(f"{len(first)} {kind} sets", means, "{:.1f}"))
    return "\n\n".join(sections)


def markdown(title: str, table: pd.DataFrame, style: str) -> str:
    lines = [[title, *map(str, table.columns)], ["---", *["--:"] * len(table.columns)]]
    lines += [
        [str(name), *("" if x != x else style.format(x) for x in row)] for name, row in table.iterrows()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(measure_one: Measure = measure_fold) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of CSV files (default: scikit-learn's sets)")
    parser.add_argument(
        "--sets", nargs="+", help=f"default: up to {MOST_ROWS} rows, {FEWEST_COLUMNS}+ columns"
    )
    parser.add_argument("--seed", type=int, default=100, help="of the folds")
    parser.add_argument("--records", type=Path, help="a CSV file to write each set's results to")
    arguments = parser.parse_args()
    sets = {
        name: Dataset(X, y)
        for name, (X, y) in load_sets(arguments.folder, arguments.sets).items()
        if arguments.sets
        or (len(X) <= MOST_ROWS and X.shape[1] >= FEWEST_COLUMNS and not name.startswith(LEFT_OUT))
    }
    if not sets:
        raise SystemExit(f"{arguments.folder} holds no set of that shape; name some with --sets")
    warnings.simplefilter("ignore")  # of small classes, constant columns and poor radii
    by_set = measure(sets, arguments.seed, measure_one)
    if arguments.records:
        by_set.to_csv(arguments.records)
    print(report(by_set))


if __name__ == "__main__":
    main()
