"""The commands on a table of genes with its sample sheet, and the page that shows them."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from command_line import make_table, run

import nbfast

TABLE = make_table().set_axis([f"s{i}" for i in range(60)]).assign(day=np.arange(60)[::-1])
X = TABLE[["noise", "strong", "weak"]]


@pytest.fixture
def study(tmp_path):
    X.T.to_csv(tmp_path / "genes.csv")
    TABLE[["kind", "ward", "day"]].sample(frac=1, random_state=0).to_csv(tmp_path / "samples.csv")
    return [tmp_path / "genes.csv", "--samples", tmp_path / "samples.csv"]


@pytest.mark.parametrize(
    ("flag", "option", "column"),
    [("--groups", "groups", "ward"), ("--order", "order", "day"), ("--weights", "sample_weight", "ward")],
)
def test_the_sheet_s_columns_reach_the_library(study, flag, option, column):
    found = json.loads(run("select", *study, "--target", "kind", flag, column, "--json").out)
    expected = nbfast.select_features(X, TABLE["kind"], **{option: TABLE[column]})
    assert (found["names"], found["data"]["attributes"]) == (list(expected.names), 3)
    assert found["held_out_score"] == expected.held_out_score


def test_covariates(study):
    flags = "--target", "kind", "--covariates", "ward,day", "--categorical", "ward", "--json"
    found = nbfast.Relevance.from_json(run("relevance", *study, *flags).out)
    covariates = TABLE[["ward", "day"]].astype({"ward": "category"})
    np.testing.assert_allclose(
        found.p_values, nbfast.relevance(X, TABLE["kind"], covariates=covariates).p_values
    )


def test_they_are_never_candidates(study):
    refusal = run("select", *study, "--target", "kind", "--fixed-features", "ward").error
    assert refusal.endswith("is a column of the samples, so it is no candidate")


def test_predict(study, tmp_path):
    model = ["--model", tmp_path / "m"]
    assert run("fit", *study, "--target", "kind", *model).status == 0
    expected = nbfast.NeighborhoodModel.load(tmp_path / "m").predict(X).tolist()
    TABLE[["kind", "ward"]].iloc[:0:-1].to_csv(tmp_path / "samples.csv")
    result = run("predict", *study, *model, "--keep", "ward")
    made = pd.read_csv(StringIO(result.out))
    assert (made["id"].tolist(), made["predicted"].tolist()) == (list(X.index), expected)
    assert made["ward"][1:].tolist() == TABLE["ward"][1:].tolist()
    assert "ids: s0" in result.err and "on 59 rows, without 1" in result.err
    assert run("predict", study[0], *model).error.endswith("give --transpose")
    X[:1].T.to_csv(study[0])
    result = run("predict", study[0], *model, "--transpose", "--keep", "1")
    assert result.out.splitlines()[1].startswith(f"s0,{expected[0]},")


def test_compare_takes_a_sheet_and_sparse_files(study, tmp_path):
    (folder := tmp_path / "sets").mkdir()
    study[0].rename(folder / "genes.csv")
    flags = "--methods", "soft,auc", "--judges", "3-NN", "--cv", "2", "--n-jobs", "1"
    result = run("compare", folder, *study[1:], "--target", "kind", "--output", tmp_path / "a", *flags)
    assert result.status == 0 and "genes: 60 x 3, with the target kind" in result.out
    (folder / "genes.csv").write_text(
        "".join(f"{i % 2} 1:{i % 7} 3:{i % 2 * 5 + i % 3}\n" for i in range(40))
    )
    result = run("compare", folder, "--output", tmp_path / "b", *flags)
    assert (result.status, result.err) == (0, "") and "genes: 40 x 3" in result.out
