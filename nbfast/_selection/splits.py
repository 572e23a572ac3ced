"""Which rows each fold trains on, and which it holds out."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from nbfast._base.arrays import Indices, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.messages import Message, Option
from nbfast._data.labels import for_sklearn
from nbfast._data.table import Table


def as_seed(random_state: Any) -> Any:
    """scikit-learn's splitters take no Generator."""
    return (
        int(random_state.integers(2**31)) if isinstance(random_state, np.random.Generator) else random_state
    )


def split_rows(
    X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
) -> list[tuple[Indices, Indices]]:
    if groups is not None and len(groups) != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows, but groups has {len(groups)} labels")
    if groups is not None and np.shape(groups) == (table.n_rows, 1):
        groups = np.ravel(groups)
    if cv is None or isinstance(cv, Integral):
        n_folds = check_count("cv", 5 if cv is None else cv, 2)
        asked = Option("cv", n_folds)
        if n_folds > table.n_rows:
            raise ValueError(Message(asked, f" needs as many rows, but there are {table.n_rows}"))
        if groups is not None:
            if n_folds > (n_groups := len(np.unique(np.asarray(groups)))):
                raise ValueError(Message(asked, f" needs as many groups, but there are {n_groups}"))
            splitter = StratifiedGroupKFold
        else:
            splitter = StratifiedKFold if n_folds <= table.class_sizes.max() else KFold
        cv = splitter(n_folds, shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        # A class that is absent from some folds is allowed for.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = list(check_cv(cv).split(X, for_sklearn(table.classes)[table.labels], groups))
    rows = np.arange(table.n_rows)
    splits = [(rows[train], rows[test]) for train, test in splits if len(test)]
    if not splits:
        raise ValueError("cv gives no fold with held-out rows")
    for number, (train, _) in enumerate(splits, 1):
        if len(np.unique(table.labels[train])) < 2:
            found = f"the training rows of fold {number} hold only one class"
            raise ValueError(Message(found, "; use other folds (", Option("cv"), ")"))
    return splits
