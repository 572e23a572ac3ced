"""Accuracy after selection, by nested cross-validation: python bench/quality.py [FOLDER]"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Dataset, load_sets
from peers import PEERS, encode
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from nbfast import NeighborhoodSelector, NeighborhoodSelectorCV, RadiusWarning

ROW_LIMIT = 1000
CLASSIFIERS = {"5-NN": KNeighborsClassifier, "SVM": SVC}
SELECTORS = {
    "CV": NeighborhoodSelectorCV(),
    "CV, rank": NeighborhoodSelectorCV(scale="rank"),
    "plain": NeighborhoodSelector(),
}


def measure_fold(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> list[dict]:
    """A record for each method: its subset's size, and each classifier's accuracy on the test rows."""
    X, y = dataset
    # Files are often sorted by class, and 5-NN settles equal distances by row order.
    train = np.random.RandomState(0).permutation(train)
    seen, unseen = encode(X, train, test)
    subsets = {
        name: selector.fit(X.iloc[train], y[train]).selection_.features
        for name, selector in SELECTORS.items()
    }
    subsets |= {name: peer(seen, y[train], len(subsets["CV"])) for name, peer in PEERS.items()}
    subsets["all"] = range(X.shape[1])
    return [
        {"method": method, "attributes": len(subset)}
        | {
            name: classifier().fit(seen.take(subset), y[train]).score(unseen.take(subset), y[test])
            for name, classifier in CLASSIFIERS.items()
        }
        for method, subset in subsets.items()
    ]


def measure(sets: dict[str, Dataset], seeds: list[int]) -> pd.DataFrame:
    return pd.DataFrame(
        {"set": name, "seed": seed, **record}
        for seed in seeds
        for name, dataset in sets.items()
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(*dataset)
        for record in measure_fold(dataset, train, test)
    )


def report(records: pd.DataFrame) -> str:
    def by_set(column: str) -> pd.DataFrame:
        return records.pivot_table(column, "set", "method", sort=False)

    sections = []
    for name in CLASSIFIERS:
        accuracy = by_set(name)
        leads = 100 * accuracy.rsub(accuracy["CV"], axis=0).drop(columns="CV")
        rows = {label: row.map("{:.3f}".format) for label, row in accuracy.iterrows()}
        rows["mean"] = accuracy.mean().map("{:.3f}".format)
        rows["lead of CV, in points"] = leads.mean().map("{:+.1f}".format)
        rows["its standard error"] = leads.sem().map("{:.1f}".format)
        sections.append(markdown(name, rows))
    sizes = by_set("attributes")[[*SELECTORS, "all"]]
    rows = {label: row.map("{:.1f}".format) for label, row in sizes.iterrows()}
    rows["mean"] = sizes.mean().map("{:.1f}".format)
    rows["mean share"] = sizes.div(sizes["all"], axis=0).mean().map("{:.0%}".format)
    return "\n\n".join([*sections, markdown("attributes", rows)])


def markdown(title: str, rows: dict[str, pd.Series]) -> str:
    columns = rows["mean"].index
    lines = [[title, *columns], ["---", *["--:"] * len(columns)]]
    lines += [[label, *row.reindex(columns, fill_value="")] for label, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of CSV files (default: scikit-learn's sets)")
    parser.add_argument("--sets", nargs="+", help=f"default: all under {ROW_LIMIT} rows")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="of the outer folds")
    parser.add_argument("--records", type=Path, help="a CSV file to write each fold's results to")
    arguments = parser.parse_args()
    sets = load_sets(arguments.folder, arguments.sets)
    if not arguments.sets:
        sets = {name: dataset for name, dataset in sets.items() if len(dataset.y) < ROW_LIMIT}
    if not sets:
        raise SystemExit(f"{arguments.folder} holds no set under {ROW_LIMIT} rows; name some with --sets")
    warnings.filterwarnings("ignore", "The least populated class")
    warnings.simplefilter("ignore", RadiusWarning)
    records = measure(sets, arguments.seeds)
    if arguments.records:
        records.to_csv(arguments.records, index=False)
    print(report(records))


if __name__ == "__main__":
    main()
