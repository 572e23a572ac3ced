"""Files as laboratories keep them, against the readings in ../shared/lab_files/SOURCES.md."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy.io
from shared import SHARED

from nbfast._cli.files import ReadOptions, read_dataset
from nbfast._cli.flags import parse

LAB = SHARED / "lab_files"
pytestmark = pytest.mark.skipif(not LAB.is_dir(), reason="../shared/lab_files is absent")


def read(name, *flags):
    given = parse(["select", str(LAB / name), *map(str, flags)])
    return read_dataset(given.pop("file"), ReadOptions(**{k: v for k, v in given.items() if k != "command"}))


def hint(name, *flags, cause):
    """The flags that the refusal offers first."""
    with pytest.raises(ValueError, match=cause) as error:
        read(name, *flags)
    return shlex.split(re.search(r"give (--[\w=-]+(?: (?:--[\w=-]+|\d+))*)", str(error.value))[1])


def test_geo():
    name = "GSE14520_series_matrix.txt.gz"
    with pytest.raises(ValueError, match=r"--target: .*Tissue, Disease state, Individual"):
        read(name)
    dataset = read(name, "--target", "Tissue")
    assert sorted(dataset.classes.values()) == [1, 1, 19, 22] and not dataset.warnings
    expected = pd.read_csv(LAB / name, sep="\t", comment="!", index_col=0).T
    assert dataset.X.shape == (43, 400) and dataset.X.to_dict("list") == expected.to_dict("list")


def test_genes_and_their_sheet():
    with pytest.raises(ValueError, match="--samples if another file has the labels"):
        read("coread_genes.csv.gz")
    dataset = read("coread_genes.csv.gz", "--samples", LAB / "coread_samples.csv", "--target", "cms_label")
    genes, sheet = (
        pd.read_csv(LAB / f"coread_{name}", index_col=0) for name in ("genes.csv.gz", "samples.csv")
    )
    assert dataset.classes == {"CMS1": 61, "CMS3": 60} and list(dataset.X) == list(genes.index)
    assert dataset.y.tolist() == sheet.loc[genes.columns, "cms_label"].tolist()
    np.testing.assert_allclose(dataset.X, genes.T, 1e-14)


@pytest.mark.parametrize("flags", [[], ["--samples", LAB / "leukemia.cls"]])
def test_gct_and_cls(flags):
    dataset = read("leukemia.gct", *flags)
    assert dataset.X.shape == (48, 300) and dataset.y.tolist() == ["ALL"] * 24 + ["AML"] * 24
    genes = pd.read_csv(LAB / "leukemia.gct", sep="\t", skiprows=2)
    np.testing.assert_allclose(dataset.X, genes.iloc[:, 2:].T, 1e-14)


def test_matrix_market(tmp_path):
    with pytest.raises(
        ValueError, match=r"240 x 80, with no ids and no labels; put barcodes\.tsv .* --samples"
    ):
        read("matrix.mtx")
    shutil.copy(LAB / "matrix.mtx", tmp_path)
    (tmp_path / "barcodes.tsv").write_text("".join(f"c{i}\n" for i in range(80)))
    (tmp_path / "cells.csv").write_text("cell,kind\n" + "".join(f"c{i},{'ab'[i % 2]}\n" for i in range(80)))
    dataset = read(tmp_path / "matrix.mtx", "--samples", tmp_path / "cells.csv")
    expected = scipy.io.mmread(LAB / "matrix.mtx", spmatrix=False).T.toarray()
    np.testing.assert_array_equal(dataset.X.matrix.toarray(), expected)


def test_metaboanalyst_s_layout():
    dataset = read("ST000002.csv", *hint("ST000002.csv", cause="line 2 .* labels samples"))
    assert dataset.X.shape == (12, 142) and dataset.classes == {"After": 6, "Before": 6}


def test_air_quality():
    flags = ["air_quality.csv", "--target", "T"]
    kept = read(*flags, "--not-missing=-200")
    assert kept.X.shape == (1500, 14) and (kept.y == -200).sum() == 27
    flags += hint(*flags, cause="-200 fills")
    flags += hint(*flags, cause="27 such rows")
    dataset = read(*flags)
    assert dataset.y.tolist() == kept.y[kept.y != -200].tolist()
    assert dataset.X.select_dtypes("float").min().min() >= 0


@pytest.mark.parametrize("flags", [[], ["--header"]])
def test_spectra_with_two_axes(flags):
    dataset = read(
        "honey.csv",
        *flags,
        *hint("honey.csv", *flags, cause="line 2 .* more of the header"),
        "--drop",
        1,
        "--target",
        41,
    )
    assert dataset.X.shape == (165, 39) and dataset.X.max().max() < 10


@pytest.mark.parametrize(
    "path", sorted([*SHARED.glob("data/*.csv*"), *SHARED.glob("numeric/*.csv*")]), ids=lambda path: path.name
)
def test_no_honest_table_is_refused(path):
    options = (
        ReadOptions(task="regression") if "numeric" in path.parts else ReadOptions(categorical=["class"])
    )
    assert len(read_dataset(path, options).y) == len(pd.read_csv(path, usecols=[0]))
