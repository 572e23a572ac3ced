"""How often `relevance` finds anything where nothing is real, and how much it finds within groups.

python bench/false_discoveries.py [TABLES]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from quality import markdown

import nbfast

Random = np.random.Generator
Case = tuple[Any, np.ndarray, dict[str, Any]]  # X, y, and what `relevance` is told
Design = Callable[[Random], tuple[np.ndarray, np.ndarray]]  # makes the groups and y
N_COLUMNS, N_MARKERS = 200, 20
FEW_TABLES = 50  # for the runs that find much, and so are slow
COLUMNS = "any discovery, %", "if not told, %"
POWER_COLUMNS = "found, %", "false share, %", "found with the group as a covariate, %"


def correlated(random: Random, n_rows: int, n_columns: int = N_COLUMNS) -> np.ndarray:
    """In bunches of five, as genes and spectra are."""
    return random.normal(size=(n_rows, n_columns)) + random.normal(size=(n_rows, n_columns // 5)).repeat(5, 1)


def shuffled(random: Random, sizes: list[int], n_columns: int = N_COLUMNS) -> Case:
    return (
        correlated(random, sum(sizes), n_columns),
        random.permutation(np.repeat(range(len(sizes)), sizes)),
        {},
    )


def messy(random: Random, has_numbers: bool = False) -> Case:
    X = np.round(
        correlated(random, 200) / random.normal(size=(200, 1))
    )  # Cauchy's tails, in every column at once
    X[random.random(X.shape) < 0.3] = np.nan
    return X, random.standard_cauchy(200) if has_numbers else random.integers(2, size=200), {}


def rare_ones(random: Random) -> Case:
    return 1.0 * (random.random((220, 500)) < random.uniform(0.005, 0.1, 500)), np.arange(220) < 20, {}


def categories(random: Random) -> Case:
    X = random.zipf(1.5, (200, 40)) % random.integers(3, 40, 40)
    return X, random.zipf(1.6, 200) % 8, {"categorical_features": range(40), "task": "classification"}


def patients(random: Random, n_patients: int = 30, label_varies: bool = False) -> Case:
    groups = np.arange(n_patients).repeat(6)
    X = correlated(random, n_patients)[groups] * random.uniform(0, 3, N_COLUMNS) + correlated(
        random, len(groups)
    )
    y = (
        2 * random.normal(size=n_patients)[groups] + random.normal(size=len(groups)) > 0
        if label_varies
        else groups % 2
    )
    return X, y, {"groups": groups}


def sized(random: Random, ill: tuple[int, int], well: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each class has so many groups, of so many rows."""
    groups = np.arange(ill[0] + well[0]).repeat([ill[1]] * ill[0] + [well[1]] * well[0])
    return groups, 1 * (groups < ill[0])


def sized_by_number(random: Random) -> tuple[np.ndarray, np.ndarray]:
    y = random.normal(size=80)
    groups = np.arange(80).repeat(np.where(abs(y) > 1.3, 1, 10))
    return groups, y[groups]


def donors(random: Random, n_donors: int, n_types: int, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Each has so many cells of each type."""
    rows = np.arange(n_donors * n_types * n_cells)
    return rows // (n_types * n_cells), rows % n_types


def uneven_donors(random: Random, n_types: int = 12, n_singles: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Eight, each with a number of cells and a mix of types of its own; and some with one cell."""
    sizes = [*(120 * random.lognormal(0, 0.7, 8)).astype(int), *[1] * n_singles]
    types = [random.choice(n_types, size, p=random.dirichlet([1.5] * n_types)) for size in sizes]
    return np.arange(len(sizes)).repeat(sizes), np.concatenate(types)


def varying_in_some(random: Random) -> tuple[np.ndarray, np.ndarray]:
    groups = np.arange(40).repeat(8)
    return groups, np.where(groups < 10, np.arange(len(groups)), groups) % 2


def grouped(
    random: Random, design: Design, by_group: float = 1, by_class: float = 0, are_rare: bool = False
) -> Case:
    """A column has a part for each group, and one for each class within each group, of these sizes."""
    groups, y = design(random)
    X = correlated(random, len(y)) + by_group * correlated(random, groups.max() + 1)[groups]
    if by_class:
        cells = groups * (y.max() + 1) + y
        X += by_class * correlated(random, cells.max() + 1)[cells]
    if are_rare:
        X = 1.0 * (X / X.std() > random.uniform(1.3, 2.7, N_COLUMNS))
    return X, y, {"groups": groups}


def numbered(random: Random, n_sites: int, n_batches: int, n_rows: int) -> Case:
    """The batches of each site count from 1."""
    cells = np.arange(n_sites * n_batches).repeat(n_rows)
    X = correlated(random, len(cells)) + 2 * correlated(random, n_sites * n_batches)[cells]
    y = 2 * random.normal(size=n_sites * n_batches)[cells] + random.normal(size=len(cells))
    return X, y, {"covariates": np.c_[cells // n_batches, cells % n_batches] + 1}


def close(random: Random, n_covariates: int = 1) -> Case:
    covariates = random.normal(size=(500, n_covariates))
    effect = covariates.sum(axis=1) / n_covariates**0.5
    X, y = effect[:, None] + 0.07 * correlated(random, 500), effect + 0.1 * random.normal(size=500)
    return X, y, {"covariates": covariates}


def seasons(random: Random) -> Case:
    years = random.uniform(0, 10, 600)
    effect = 2 * np.sin(2 * np.pi * years)
    return effect[:, None] + correlated(random, 600), effect + random.normal(size=600), {"covariates": years}


def places(random: Random) -> Case:
    where = random.random((500, 2))
    effect = 4 * np.sin(6 * where[:, 0]) * np.cos(6 * where[:, 1])
    return effect[:, None] + correlated(random, 500), effect + random.normal(size=500), {"covariates": where}


def batches(random: Random, n_batches: int = 4, has_numbers: bool = False) -> Case:
    batch, X = random.integers(n_batches, size=200), correlated(random, 200)
    scatter = random.uniform(0.5, 2, n_batches)[batch]
    X[:, :100] = X[:, :100] * scatter[:, None] + 2 * random.normal(size=(n_batches, 100))[batch]
    score = 2 * random.normal(size=n_batches)[batch] + scatter * random.logistic(size=200)
    return X, score if has_numbers else score > np.median(score), {"covariates": batch}


def ages(random: Random, n_rows: int = 300, n_columns: int = N_COLUMNS) -> Case:
    covariates, X = random.normal(size=(n_rows, 3)), correlated(random, n_rows, n_columns)
    covariates[:, 2] = covariates[:, 2] > 0
    X[:, : n_columns // 2] += 2 * covariates @ random.normal(size=(3, n_columns // 2))
    return X, covariates @ [2, 1, 2] + random.logistic(size=n_rows) > 1, {"covariates": covariates}


def gapped_age(random: Random) -> Case:
    age = random.normal(size=300)
    told = {"covariates": np.where(random.random(300) < 0.1, np.nan, age)}
    return age[:, None] + correlated(random, 300), age + random.normal(size=300), told


def burden(random: Random) -> Case:
    loads = random.normal(size=(500, 3))
    events = random.logistic(size=(500, 101)) < loads.sum(axis=1, keepdims=True) - 4
    return 1.0 * events[:, 1:], events[:, 0], {"covariates": loads}


FEW_ILL_ROWS = partial(sized, ill=(15, 1), well=(85, 8))
MANY_ILL_ROWS = partial(sized, ill=(15, 8), well=(85, 1))
WITHIN: dict[str, Design] = {
    "20 pairs": partial(donors, n_donors=20, n_types=2, n_cells=1),
    "eight donors with ten cells of each of 12 types": partial(donors, n_donors=8, n_types=12, n_cells=10),
    "eight donors with uneven numbers and mixes of 12 types": uneven_donors,
    "eight such donors with two types, and 20 with one cell": partial(uneven_donors, n_types=2, n_singles=20),
    "four donors with 50 cells of each of two types": partial(donors, n_donors=4, n_types=2, n_cells=50),
    "40 patients with eight rows, of whom ten have both labels": varying_in_some,
}
CASES = {
    "a shuffled label, 100 : 100": partial(shuffled, sizes=[100, 100]),
    "the same, 20 : 200": partial(shuffled, sizes=[20, 200]),
    "the same, 10 : 10, with 2,000 columns": partial(shuffled, sizes=[10, 10], n_columns=2000),
    "heavy tails, ties and 30% gaps": messy,
    "the same, with a heavy-tailed number": partial(messy, has_numbers=True),
    "500 columns of rare ones, 20 : 200": rare_ones,
    "40 columns of rare categories, and eight uneven classes": categories,
    "30 patients with six rows and a label each": patients,
    "the same, with 10 patients": partial(patients, n_patients=10),
    "the same, with labels that vary within a patient": partial(patients, label_varies=True),
    "15 ill patients with one row, and 85 well ones with eight": partial(
        grouped, design=FEW_ILL_ROWS, by_group=0
    ),
    "the same, with columns of rare ones": partial(grouped, design=FEW_ILL_ROWS, are_rare=True),
    "15 ill patients with eight rows, and 85 well ones with one": partial(grouped, design=MANY_ILL_ROWS),
    "the same, with rare ones": partial(grouped, design=MANY_ILL_ROWS, are_rare=True),
    "a quantity; an extreme patient has one row, any other ten": partial(
        grouped, design=sized_by_number, by_group=0
    ),
    **{name: partial(grouped, design=design, by_class=1) for name, design in WITHIN.items()},
    "four batches that drive the label and 100 columns": batches,
    "40 such batches, and a number": partial(batches, n_batches=40, has_numbers=True),
    "30 numbered patients with two rows, as a covariate": partial(
        numbered, n_sites=1, n_batches=30, n_rows=2
    ),
    "five numbered batches within each of four numbered sites": partial(
        numbered, n_sites=4, n_batches=5, n_rows=8
    ),
    "a covariate that correlates 0.995 with a number and every column": close,
    "the same, with the sum of three": partial(close, n_covariates=3),
    "a date that drives all through the seasons of ten years": seasons,
    "a latitude and a longitude that drive all through a hilly map": places,
    "three covariates that drive the label and 100 columns": ages,
    "the same, on 10,000 rows with 20 of 40 columns": partial(ages, n_rows=10_000, n_columns=40),
    "a covariate with 10% gaps": gapped_age,
    "three covariates that drive a rare label and 100 columns of rare ones": burden,
}


def finds_any(name: str, seed: int) -> list[float]:
    X, y, told = CASES[name](np.random.default_rng(seed))
    untold = {option: value for option, value in told.items() if option not in ("groups", "covariates")}

    def percent(options: dict[str, Any]) -> float:
        return 100.0 * nbfast.relevance(X, y, n_jobs=1, **options).support.any()

    return [percent(told), percent(untold) if len(untold) < len(told) and seed < FEW_TABLES else np.nan]


def finds_markers(name: str, seed: int) -> list[float]:
    """Each is higher in one class, by one and a half times the spread within a group."""
    X, y, told = grouped(np.random.default_rng(seed), WITHIN[name])
    X[:, :N_MARKERS] += 1.5 * 2**0.5 * (y[:, None] == np.arange(N_MARKERS) % (y.max() + 1))
    found = nbfast.relevance(X, y, n_jobs=1, **told).support
    adjusted = nbfast.relevance(X, y, n_jobs=1, covariates=told["groups"].astype(str)).support
    false_share = found[N_MARKERS:].sum() / max(found.sum(), 1)
    return [100 * share for share in (found[:N_MARKERS].mean(), false_share, adjusted[:N_MARKERS].mean())]


def report(
    measure: Callable[[str, int], list[float]], names: list[str], columns: tuple[str, ...], n_tables: int
) -> None:
    with Parallel(-1) as run:
        runs = [run(delayed(measure)(name, seed) for seed in range(n_tables)) for name in names]
    table = pd.DataFrame([pd.DataFrame(shares).mean() for shares in runs], names).set_axis(columns, axis=1)
    print(markdown(f"{n_tables} tables each", table, "{:.1f}"))


if __name__ == "__main__":
    n_tables = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    report(finds_any, list(CASES), COLUMNS, n_tables)
    report(finds_markers, list(WITHIN), POWER_COLUMNS, min(n_tables, FEW_TABLES))
