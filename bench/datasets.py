"""The tables that the benchmarks run on: bundled with scikit-learn, generated, or CSV files in a folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets

BUNDLED = {"iris": datasets.load_iris, "wine": datasets.load_wine, "wdbc": datasets.load_breast_cancer}


class Dataset(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray  # class indices


def load_bundled() -> dict[str, Dataset]:
    loaded = {name: load(return_X_y=True, as_frame=True) for name, load in BUNDLED.items()}
    return {name: Dataset(X, y.to_numpy()) for name, (X, y) in loaded.items()}


def csv_files(folder: Path) -> dict[str, Path]:
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    if not paths:
        raise SystemExit(f"{folder} holds no .csv or .csv.gz file")
    return {path.name.removesuffix(".gz").removesuffix(".csv"): path for path in paths}


def load_csv(path: Path) -> Dataset:
    """A header row, and the label in the last column."""
    table = pd.read_csv(path, low_memory=False)
    return Dataset(table.iloc[:, :-1], np.unique(table.iloc[:, -1].to_numpy(), return_inverse=True)[1])


def load_sets(folder: Path | None = None, names: Iterable[str] | None = None) -> dict[str, Dataset]:
    """The named sets, or all, from the folder or else from those bundled."""
    available = list(BUNDLED if folder is None else csv_files(folder))
    names = list(names or available)
    if unknown := [name for name in names if name not in available]:
        raise SystemExit(f"no data set named {', '.join(unknown)}; there are {', '.join(available)}")
    if folder is None:
        return {name: load_bundled()[name] for name in names}
    return {name: load_csv(csv_files(folder)[name]) for name in names}


def gaussian(n_rows: int, n_columns: int, n_classes: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """Normal noise, with classes that differ on the first twelve columns."""
    random = np.random.RandomState(0)
    y = random.randint(n_classes, size=n_rows)
    X = random.normal(size=(n_rows, n_columns))
    informative = min(12, n_columns)
    X[:, :informative] += 0.8 * random.normal(size=(n_classes, informative))[y]
    return X, y


def checkerboard(n_rows: int, n_columns: int, cells: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Uniform noise. The last two columns decide the class together, and say nothing alone."""
    X = np.random.RandomState(0).random((n_rows, n_columns))
    return X, (cells * X[:, -2:]).astype(int).sum(axis=1) % 2
