"""A small study of cells, and the ways to store it."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

_RANDOM = np.random.default_rng(0)
KINDS = _RANDOM.choice(["B", "T"], 120)
COUNTS = _RANDOM.poisson(0.2, (120, 30)) + np.outer(KINDS == "T", np.arange(30) == 4) * _RANDOM.poisson(
    5, (120, 1)
)
GENES, BARCODES = [f"G{j}" for j in range(30)], [f"AC{i}-1" for i in range(120)]
OBS = pd.DataFrame(
    {
        "kind": pd.Categorical(KINDS),
        "donor": pd.Categorical(_RANDOM.integers(10, size=120).astype(str)),
        "depth": _RANDOM.normal(size=120).astype("f4"),
        "day": pd.Categorical(pd.date_range("2024-01-01", periods=120).astype(str)),
    },
    BARCODES,
)


def write_h5ad(path, X=None, obs=OBS, genes=GENES, **parts):
    anndata = pytest.importorskip("anndata")
    # Up to 0.12.6, anndata writes only strings that are objects.
    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", False):
        obs = obs.set_axis(obs.index.astype(object))
        for name, column in obs.select_dtypes("category").items():
            obs[name] = pd.Categorical(column.astype(object))
        X = scipy.sparse.csr_matrix(COUNTS.astype("f4")) if X is None else X
        anndata.AnnData(X, obs, pd.DataFrame(index=genes), **parts).write_h5ad(path)
    return path


def write_10x(folder, prefix="", end="", features="features", matrix=COUNTS.T):
    """Return the path of the matrix, and that of a sample sheet in another order."""
    folder.mkdir(exist_ok=True)
    scipy.io.mmwrite(folder / f"{prefix}matrix.mtx", scipy.sparse.coo_array(matrix))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(BARCODES) + "\n")
    (folder / f"{prefix}{features}.tsv").write_text(
        "".join(f"ENSG{g}\t{g}\tGene Expression\n" for g in GENES)
    )
    for path in list(folder.glob(f"{prefix}*")) if end else ():
        path.with_name(path.name + end).write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    OBS.iloc[::-1].to_csv(folder.parent / "cells.csv")
    return folder / f"{prefix}matrix.mtx{end}", str(folder.parent / "cells.csv")
