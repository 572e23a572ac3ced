"""Markers, value labels and new rows mean the same in every format, whatever the other rows hold."""

import bz2
import gzip
import io
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from file_contents import saved

import nbfast
from nbfast._cli import main
from nbfast._cli.files.writing import write_columns

SCALE = {1: "never", 2: "seldom", 3: "often", 4: "always"}
ENDS = {1: "never", 4: "always"}


def stata(frame, version=118, **labels):
    return saved(lambda file: frame.to_stata(file, version=version, write_index=False, value_labels=labels))


def values(column):
    return [None if pd.isna(value) else value for value in column]


def run(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main(list(map(str, arguments))) == 0, err.getvalue()
    return out.getvalue(), err.getvalue()


@pytest.fixture
def fit(tmp_path):
    """Fits a model on a file's content, and returns a function that predicts another's."""

    def fit(content, *flags):
        old, new, model = tmp_path / "old", tmp_path / "new", tmp_path / "model"
        old.write_bytes(content)
        run("fit", old, "--model", model, "--cv", 2, "--n-jobs", 1, *flags)

        def predict(content, *flags):
            new.write_bytes(content)
            out, predict.notes = run("predict", new, "--model", model, *flags)
            return pd.read_csv(io.StringIO(out), keep_default_na=False)

        return predict

    return fit


def survey(answers=(1, 2, 3, 4)):
    return pd.DataFrame({"answer": list(answers) * 15, "kind": ["a", "a", "b", "b"] * 15})


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: saved(frame.to_parquet),
        lambda frame: saved(frame.astype({"v": "float16"}).to_parquet),
        lambda frame: saved(frame.astype({"v": "Float32"}).to_parquet),
        stata,
        lambda frame: saved(lambda file: scipy.io.savemat(file, {"X": frame.to_numpy("float32")})),
        lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode(),
    ],
    ids=["parquet", "float16", "nullable", "stata", "matlab", "decimal commas"],
)
@pytest.mark.parametrize("marker", ["-99.9", "-99,9"])
def test_a_marker_with_a_fraction(read, save, marker):
    frame = pd.DataFrame({"v": np.float32([1.5, -99.9, 2.5, -99.5]), "kind": [0, 1, 0, 1]})
    column = read(save(frame), missing=[marker]).X.iloc[:, 0]
    assert values(column) == [1.5, None, 2.5, -99.5] and column.dtype == np.float64


def test_a_marker_is_rounded_only_as_its_column_is(read):
    frame = pd.DataFrame({"v": [1e9, 999_999_999, 3, 4], "kind": [0, 1, 0, 1]})
    assert values(read(saved(frame.to_parquet), missing=["999999999"]).X["v"]) == [1e9, None, 3, 4]


@pytest.mark.parametrize("marker", ["9", "refused"])
def test_a_marker_names_a_code_or_its_label(read, marker):
    dataset = read(stata(survey([1, 2, 9, 4]), answer=SCALE | {9: "refused"}), missing=[marker])
    assert values(dataset.X["answer"][:4]) == ["never", "seldom", None, "always"]


def test_a_marked_code_needs_no_label(read):
    dataset = read(stata(survey([1, 2, 9, 4]), answer=SCALE), missing=["9"])
    assert values(dataset.X["answer"][:4]) == ["never", "seldom", None, "always"] and not dataset.warnings


def test_a_shared_label_concerns_only_its_values(read):
    frame = survey().assign(kind=[1, 1, 4, 4] * 15)
    dataset = read(stata(frame, answer=SCALE | {2: "other", 3: "other"}, kind=ENDS))
    assert values(dataset.X["answer"][:4]) == ["never", "other (2)", "other (3)", "always"]
    assert dataset.classes == {"always": 30, "never": 30}


def test_a_marker_adds_to_the_usual_ones(read):
    content = "level,land,kind\n0.5,DE,a\n<0.01,NA,b\nNA,FR,a\n0.7,DE,b\n"
    X = read(content, missing=["<0.01"]).X
    assert (values(X["level"]), values(X["land"])) == ([0.5, None, None, 0.7], ["DE", None, "FR", "DE"])
    only_these = read(content.replace("NA,FR", ",FR"), missing=["<0.01", ""]).X
    assert values(only_these["land"]) == ["DE", "NA", "FR", "DE"]


def test_a_marker_adds_to_those_of_orange(read):
    dataset = read("C#v,cD#kind\n1,a\n~,b\n-9,a\n2,b\n", missing=["-9"])
    assert values(dataset.X["v"]) == [1, None, None, 2]


@pytest.mark.parametrize("version", [114, 118])
@pytest.mark.parametrize(("name", "pack"), [("t.dta.gz", gzip.compress), ("t", bz2.compress), ("t", bytes)])
def test_packed_stata(read, version, name, pack):
    dataset = read(pack(stata(survey(), version, answer=SCALE)), name)
    assert values(dataset.X["answer"][:4]) == list(SCALE.values())


def test_packed_matlab_4(read):
    content = saved(
        lambda file: scipy.io.savemat(file, {"X": np.c_[[5.0, 6, 7, 8], [0, 1, 0, 1]]}, format="4")
    )
    assert values(read(gzip.compress(content), "t.mat.gz").X.iloc[:, 0]) == [5, 6, 7, 8]


@pytest.mark.parametrize(
    ("labels", "flags"), [(SCALE, ()), (ENDS, ()), (ENDS, ("--categorical", "answer"))], ids=str
)
def test_a_labelled_column_has_the_type_of_the_model(fit, labels, flags):
    predict = fit(stata(survey(), answer=labels), *flags)
    expected = predict(stata(survey(), answer=labels)).iloc[[0, 3]].reset_index(drop=True)
    assert expected["predicted"].tolist() == ["a", "b"]
    for answers in ([1, 4], [1, 4, 5]):
        found = predict(stata(pd.DataFrame({"answer": answers}), answer=labels), "--keep", "answer")
        assert found.pop("answer").tolist() == ["never", "always", "5"][: len(answers)]
        pd.testing.assert_frame_equal(found[:2], expected)


@pytest.mark.parametrize(("labels", "kinds"), [(SCALE, [1, 4, 5]), (ENDS, [1, 4, 4])], ids=["all", "ends"])
def test_so_has_a_labelled_target(fit, labels, kinds):
    frame = survey([10, 20, 30, 40]).assign(kind=[1, 2, 3, 4] * 15)
    predict = fit(stata(frame, kind=labels))
    predict(stata(pd.DataFrame({"answer": [10, 40, 40], "kind": kinds}), kind=labels))
    assert "accuracy 1.000" in " ".join(predict.notes.split())


def test_labels_that_are_numbers_are_the_values(fit):
    predict = fit(csv(survey([10, 20, 30, 40])))
    encoded = stata(pd.DataFrame({"answer": [1, 2]}), answer={1: "10", 2: "40"})
    pd.testing.assert_frame_equal(predict(encoded), predict(b"answer\n10\n40\n"))


@pytest.mark.parametrize(
    ("frame", "save"),
    [
        (survey(["8:15", "9:30", "14:00", "16:45"]), csv),
        (survey(["average", "fair", "good", "poor"]), csv),
        (
            survey().assign(answer=[f"{1 + row % 4},{125 + row * 25:g}" for row in range(60)]),
            lambda frame: saved(frame.to_parquet),
        ),
    ],
    ids=["times like titres", "a category like a total", "numbers stored as text"],
)
def test_a_row_is_read_alike_among_any_others(fit, frame, save):
    predict = fit(save(frame))
    among_all = predict(save(frame))
    for rows in ([0], [1, 0], [3, 0, 2]):
        expected = among_all.iloc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(predict(save(frame.iloc[rows])), expected)
    assert among_all["predicted"].tolist() == frame["kind"].tolist()


def test_the_markers_of_predict_add_to_those_of_fit(fit):
    predict = fit(csv(survey()), "--missing", "99")
    found = predict(b"id,answer\n1,99\n2,88\n3,NA\n4,\n", "--missing", "88")
    assert len(found) == 4 and len(found.drop_duplicates()) == 1


def test_a_rare_category_on_top_is_no_header(fit):
    predict = fit(csv(frame := survey("wxyz")))
    assert predict(csv(frame.iloc[[0] + [2, 3] * 15]))["predicted"].tolist() == ["a"] + ["b"] * 30


def test_a_category_of_the_model_is_no_marker(tmp_path):
    frame = survey(["NA", "DE", "FR", None])
    nbfast.NeighborhoodModel(n_jobs=1).fit(frame[["answer"]], frame["kind"]).save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("id,answer\n1,NA\n2,\n")
    out, _ = run("predict", tmp_path / "new.csv", "--model", tmp_path / "model")
    assert pd.read_csv(io.StringIO(out))["predicted"].tolist() == ["a", "b"]


def test_a_workbook_holds_any_kind_of_class(tmp_path):
    classes = [True, False, 2**60 + 1, pd.Timestamp("2024-01-31"), pd.Interval(0, 1), np.inf, 0, 0.1]
    write_columns(tmp_path / "out.xlsx", [("predicted", np.array(classes, object))])
    found = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]]
    expected = [True, False, str(2**60 + 1), "2024-01-31 00:00:00", "(0, 1]", "inf", 0, 0.1]
    assert list(map(repr, found)) == list(map(repr, expected))
