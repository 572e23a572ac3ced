"""AnnData, as single-cell studies come: a matrix, the names of its genes, and a sheet of its cells."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from nbfast._base.messages import some_of
from nbfast._data.sparse import NamedSparse, is_sparse

PER_ROW = "groups", "order", "sample_weight"


def is_anndata(X: object) -> bool:
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(X, anndata.AnnData)


def as_table(X: Any) -> Any:
    """The matrix of an AnnData, with its names. Any other X stays as it is."""
    if not is_anndata(X):
        return X
    if X.isbacked and X.is_view:  # which some versions of anndata cannot read
        raise ValueError(
            "X is a part of an AnnData on disk; call to_memory() on the whole, and then take the part"
        )
    if (matrix := X.X) is None:
        raise ValueError("the AnnData has no matrix in X; put one of its layers there")
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    if is_sparse(matrix):
        return NamedSparse(matrix, tuple(X.var_names))
    return sys.modules["pandas"].DataFrame(np.asarray(matrix), X.obs_names, X.var_names, copy=False)


def from_obs(X: Any, name: str, given: Any) -> Any:
    """The column of an AnnData's `obs` that an argument names; or else the argument."""
    if not (is_anndata(X) and isinstance(given, str)):
        return given
    if given not in X.obs.columns:
        known = some_of(list(map(repr, X.obs.columns))) or "no columns"
        raise ValueError(f"{name} names {given!r}, which is no column of the AnnData's obs; that has {known}")
    return X.obs[given]


def with_obs(X: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """The options, with values in the place of the names of `obs`. Covariates may be genes instead."""
    if not is_anndata(X):
        return options
    found = {name: from_obs(X, name, options[name]) for name in PER_ROW if name in options}
    given = options.get("covariates")
    names = [given] if isinstance(given, str) else given if isinstance(given, list | tuple) else []
    are_names = 0 < len(names) != X.n_obs and all(isinstance(name, str) for name in names)
    if are_names and any(name in X.obs.columns or name not in X.var_names for name in names):
        found["covariates"] = X.obs[[from_obs(X, "covariates", name).name for name in names]]
    return {**options, **found}
