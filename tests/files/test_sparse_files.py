"""AnnData, Matrix Market and LIBSVM, which stay sparse, from the reader to the commands."""

import gzip
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sparse_files import BARCODES, COUNTS, GENES, KINDS, OBS, write_10x, write_h5ad

import nbfast
from nbfast._cli import main
from nbfast._cli.files import ReadOptions, read_dataset, source


def read(path, **options):
    return read_dataset(path, ReadOptions(**{"target": "kind", **options}))


def assert_is_the_study(dataset, counts=COUNTS):
    assert dataset.X.columns == tuple(GENES) and dataset.y.tolist() == KINDS.tolist()
    np.testing.assert_array_equal(dataset.X.matrix.toarray(), counts)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
@pytest.mark.parametrize("dtype", ["f4", "i8", "u1"])
def test_h5ad(tmp_path, kind, dtype):
    path = write_h5ad(tmp_path / "a.h5ad", kind(COUNTS.astype(dtype)))
    assert_is_the_study(dataset := read(path, groups="donor", order="day", covariates=["depth,donor"]))
    assert dataset.groups.tolist() == OBS["donor"].astype(int).tolist()
    assert dataset.order[1] == np.datetime64("2024-01-02")
    assert dataset.covariates.to_dict("list") == OBS[["depth", "donor"]].to_dict("list")
    assert dataset.facts()["filled cells"].startswith(f"{np.count_nonzero(COUNTS)} (")


def test_h5ad_that_is_dense_or_packed(tmp_path):
    np.testing.assert_array_equal(read(write_h5ad(tmp_path / "a.h5ad", COUNTS * 0.5)).X[GENES], COUNTS * 0.5)
    (tmp_path / "b.h5ad.gz").write_bytes(gzip.compress(write_h5ad(tmp_path / "b.h5ad").read_bytes()))
    assert_is_the_study(read(tmp_path / "b.h5ad.gz"))


def test_layers_and_raw(tmp_path):
    twice = scipy.sparse.csr_matrix(2.0 * COUNTS)
    raw = {"X": 2 * twice, "var": pd.DataFrame(index=pd.Index(GENES, object))}
    path = write_h5ad(tmp_path / "a.h5ad", layers={"twice": twice}, raw=raw)
    assert_is_the_study(read(path, variable="twice"), 2 * COUNTS)
    assert_is_the_study(read(path, variable="raw"), 4 * COUNTS)
    with pytest.raises(ValueError, match="no matrix 'counts'; choose with --variable, from twice, X, raw"):
        read(path, variable="counts")
    with pytest.raises(ValueError, match="--transpose does not apply"):
        read(path, transpose=True)


def test_obs_of_every_type(tmp_path):
    obs = OBS.assign(id=np.arange(120) // 2, kept=KINDS == "T", n=pd.array([None, *range(119)], "Int64"))
    dataset = read(write_h5ad(tmp_path / "a.h5ad", obs=obs), target="kept", groups="id", covariates=["n"])
    assert dataset.y.tolist() == list(map(str, KINDS == "T")) and dataset.groups.max() == 59
    np.testing.assert_array_equal(dataset.covariates["n"], [np.nan, *range(119)])


def test_cells_without_a_label(tmp_path):
    path = write_h5ad(tmp_path / "a.h5ad", obs=OBS.assign(kind=pd.Categorical([None, "nan", *KINDS[2:]])))
    with pytest.raises(ValueError, match=r"sample 'AC0-1', .*'kind'.* has no label \(2 such"):
        read(path)
    np.testing.assert_array_equal(read(path, skip_unlabelled=True).X.matrix.toarray(), COUNTS[2:])


def test_a_sheet_of_donors_joins_obs(tmp_path):
    (tmp_path / "donors.csv").write_text("donor,sex\n" + "".join(f"{i},{'fm'[i % 2]}\n" for i in range(10)))
    path, options = (
        write_h5ad(tmp_path / "a.h5ad"),
        {"samples": str(tmp_path / "donors.csv"), "target": "sex"},
    )
    with pytest.raises(ValueError, match="give --groups 33"):
        read(path, **options)
    assert read(path, **options, groups=33).y.tolist() == ["fm"[int(donor) % 2] for donor in OBS["donor"]]


def test_obs_is_a_sheet_for_another_file(tmp_path):
    write_10x(tmp_path / "run")
    assert_is_the_study(
        read(tmp_path / "run", samples=str(write_h5ad(tmp_path / "a.h5ad", obs=OBS.rename_axis("id"))))
    )


def test_damaged_h5ad(tmp_path):
    h5py = pytest.importorskip("h5py")
    path = write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "cut.h5ad").write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"cannot read the file as h5ad: .*truncated"):
        read(tmp_path / "cut.h5ad")
    with h5py.File(path, "r+") as file:
        file["X/data"][0] = np.inf
    with pytest.raises(ValueError, match=r"sample 'AC0-1', column \d+ \('G\d+'\) is infinite"):
        read(path)
    with h5py.File(path, "r+") as file:
        file["X/indices"][5] = 10**9
    with pytest.raises(ValueError, match="cannot read the file as h5ad: indices"):
        read(path)
    with h5py.File(path, "r+") as file:
        del file["obs"]
    with pytest.raises(ValueError, match="no AnnData"):
        read(path)
    with pytest.raises(ValueError, match="HDF5 files are not read"):
        read(path.rename(tmp_path / "a.h5"))


def test_the_extra_is_named(tmp_path, monkeypatch):
    (tmp_path / "a.h5ad").write_bytes(b"\x89HDF\r\n\x1a\n")
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[h5ad\]"'):
        read(tmp_path / "a.h5ad")


@pytest.mark.parametrize(
    "layout",
    [{}, {"end": ".gz"}, {"features": "genes"}, {"prefix": "GSM1_liver_", "end": ".gz"}, {"matrix": COUNTS}],
)
def test_10x(tmp_path, layout):
    matrix, sheet = write_10x(tmp_path / "run", **layout)
    assert_is_the_study(read(matrix, samples=sheet))
    assert_is_the_study(read(matrix.parent, samples=sheet))


def test_each_matrix_of_a_folder_has_its_own_lists(tmp_path):
    _, sheet = write_10x(tmp_path / "run", "a_")
    matrix, _ = write_10x(tmp_path / "run", "b_", matrix=2 * COUNTS.T)
    (tmp_path / "run" / "a_barcodes.tsv").write_text("other\n")
    assert_is_the_study(read(matrix, samples=sheet), 2 * COUNTS)
    with pytest.raises(ValueError, match=r"several matrices; name one of a_matrix\.mtx, b_matrix\.mtx"):
        read(tmp_path / "run")
    with pytest.raises(ValueError, match="is 30 x 120, but its lists have 1 barcodes and 30 genes"):
        read(tmp_path / "run" / "a_matrix.mtx")


def test_10x_that_lacks_a_part(tmp_path):
    matrix, sheet = write_10x(tmp_path / "run")
    with pytest.raises(ValueError, match=r"no labels; give .* --samples"):
        read(matrix, target=None)
    (tmp_path / "run" / "features.tsv").unlink()
    assert read(matrix, samples=sheet).X.columns[:2] == ("column_1", "column_2")
    (tmp_path / "run" / "barcodes.tsv").unlink()
    with pytest.raises(ValueError, match=r"put barcodes\.tsv beside it"):
        read(matrix, samples=sheet)


@pytest.mark.parametrize(
    "ending", ["", "1 1", "31 1 1\n", "1 1 x\n", "1 1 1\n1 2 1\n", "1 1 1x", "1 1 1\0\n"]
)
def test_damaged_matrix_market(tmp_path, ending):
    """In a process of its own, as SciPy's reader can take the interpreter down."""
    matrix, sheet = write_10x(tmp_path / "run")
    matrix.write_text("".join(matrix.read_text().splitlines(keepends=True)[:-1]) + ending)
    done = subprocess.run(
        [sys.executable, "-m", "nbfast", "select", matrix, "--samples", sheet, "--target", "kind"],
        capture_output=True,
    )
    assert done.returncode == 1 and b"cannot read the file as Matrix Market" in done.stderr


@pytest.mark.parametrize("end", [b"", b" ", b"\r"])
def test_a_fraction_among_integers_on_a_last_line_without_an_end(tmp_path, end):
    matrix, sheet = write_10x(tmp_path / "run")
    matrix.write_bytes(matrix.read_bytes().rstrip().replace(b"\n", b"\r\n") + b".5" + end)
    assert read(matrix, samples=sheet).X.matrix.sum() == COUNTS.sum() + 0.5


def test_the_limit_counts_filled_cells(tmp_path, monkeypatch):
    matrix, sheet = write_10x(tmp_path / "run", end=".gz")
    rows = (" ".join(f"{j + 1}:{row[j]}" for j in np.flatnonzero(row)) for row in COUNTS)
    (tmp_path / "rows").write_text("".join(f"{i % 2} {row}\n" for i, row in enumerate(rows)))
    files = {
        matrix: {"samples": sheet},
        tmp_path / "rows": {"target": None},
        write_h5ad(tmp_path / "a.h5ad"): {},
    }
    for path, options in files.items():
        monkeypatch.setattr(source, "MAX_CELLS", COUNTS.size // 2)
        np.testing.assert_array_equal(read(path, **options).X.matrix.toarray(), COUNTS)
        with pytest.raises(ValueError, match="zeros count too"):
            read(path, **options, categorical=[3])
        monkeypatch.setattr(source, "MAX_CELLS", np.count_nonzero(COUNTS) - 1)
        with pytest.raises(ValueError, match="more than the limit"):
            read(path, **options)


def test_flags_on_sparse_columns(tmp_path):
    path = write_h5ad(tmp_path / "a.h5ad")
    dataset = read(path, target="G4", drop=["G0"], task="regression")
    assert dataset.X.columns == (*GENES[1:4], *GENES[5:]) and dataset.y.tolist() == COUNTS[:, 4].tolist()
    assert read(path, categorical=["G1"]).X["G1"].tolist() == list(map(str, COUNTS[:, 1]))
    np.testing.assert_array_equal(read(path, missing=["0"]).X.isna(), COUNTS == 0)


@pytest.fixture(params=["h5ad", "10x"])
def study(request, tmp_path):
    if request.param == "h5ad":
        return [str(write_h5ad(tmp_path / "a.h5ad"))]
    return [str(tmp_path / "run"), "--samples", write_10x(tmp_path / "run", end=".gz")[1]]


def test_select_and_relevance_give_the_library_s_results(study, tmp_path, capsys):
    X, output = pd.DataFrame(COUNTS, columns=GENES), tmp_path / "panel.csv"
    flags = [*study, "--target", "kind", "--groups", "donor", "--json"]
    assert main(["select", *flags, "--output", str(output), "--report", str(tmp_path / "r.html")]) == 0
    names = json.loads(capsys.readouterr().out)["names"]
    assert names == list(nbfast.select_features(X, KINDS, groups=OBS["donor"].astype(int).to_numpy()).names)
    expected = X[names].assign(kind=KINDS).set_axis(pd.Index(BARCODES, name="id"))
    pd.testing.assert_frame_equal(pd.read_csv(output, index_col=0), expected)
    assert main(["relevance", *flags, "--covariates", "depth"]) == 0
    found = nbfast.Relevance.from_json(capsys.readouterr().out)
    direct = nbfast.relevance(X, KINDS, groups=OBS["donor"].to_numpy(), covariates=OBS[["depth"]].to_numpy())
    np.testing.assert_allclose(found.p_values, direct.p_values, 1e-3)


@pytest.mark.parametrize(
    "flags",
    [
        ["--order", "day"],
        ["--method", "radius"],
        *(["--estimator", name] for name in ("linear", "svm", "tree", "knn")),
    ],
)
def test_evaluate(study, capsys, flags):
    assert main(["evaluate", *study, "--target", "kind", "--json", "--cv", "3", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["held_out_score"] > 0.85


def test_fit_and_predict(study, tmp_path, capsys):
    model = str(tmp_path / "m")
    assert main(["fit", *study, "--target", "kind", "--order", "day", "--model", model]) == 0
    X = pd.DataFrame(COUNTS, BARCODES, GENES)
    expected = nbfast.NeighborhoodModel.load(model).predict_proba(X)[:, 1]
    turned = write_h5ad(tmp_path / "b.h5ad", scipy.sparse.csr_matrix(COUNTS[:, ::-1]), OBS[[]], GENES[::-1])
    for i, new in enumerate([study, study[:1], [str(turned)]]):
        capsys.readouterr()
        assert main(["predict", *new, "--model", model, "--output", str(tmp_path / f"{i}.csv")]) == 0
        assert i or "'kind' of the samples), on 120 rows:" in capsys.readouterr().err
        made = pd.read_csv(tmp_path / f"{i}.csv")
        assert made["id"].tolist() == BARCODES
        np.testing.assert_allclose(made["p_T"], expected)


def test_no_output_replaces_a_list_or_the_sheet(tmp_path, capsys):
    matrix, sheet = write_10x(tmp_path / "run")
    for output in sheet, str(matrix.with_name("features.tsv")):
        assert main(["select", str(matrix.parent), "--samples", sheet, "--output", output, "--force"]) == 1
        assert "is the input file" in capsys.readouterr().err
