"""ARFF, KEEL, MATLAB and xlsx."""

import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse

from nbfast._cli.files import ReadOptions, read_dataset, source

MATRIX = np.arange(18).reshape(6, 3) / 4
LABELS = np.array([1, 2, 1, 2, 1, 2])
SHEET = [["a", "b", "c", "class"], *([*row, "xy"[i % 2]] for i, row in enumerate(MATRIX.tolist()))]
KEEL = """% comment
@relation two words
@attribute kind{a, NA}
@attribute\tcount\tinteger[1, 9]
@attribute 'grade level' {1, 2}
@inputs count, grade level
@outputs kind
@data
a, 1.5, 1
NA, <null>, 2
a, 3, ?
"""


def text_file(folder, text):
    (folder / "table.dat").write_text(text)
    return folder / "table.dat"


def mat_file(folder, **variables):
    scipy.io.savemat(folder / "table.mat", variables)
    return folder / "table.mat"


def xlsx_file(folder, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def test_keel_declarations_are_followed(tmp_path):
    dataset = read_dataset(text_file(tmp_path, KEEL))
    assert dataset.y.tolist() == ["a", "NA", "a"]
    np.testing.assert_array_equal(dataset.X["count"], [1.5, np.nan, 3])
    assert dataset.X["grade level"].cat.codes.tolist() == [0, 1, -1]


def test_absent_sparse_value_is_zero_or_the_first_category(tmp_path):
    text = "@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n{0 2}\n{1 1}\n{}\n"
    dataset = read_dataset(text_file(tmp_path, text))
    assert dataset.X["x"].tolist() == [2, 0, 0]
    assert dataset.y.tolist() == [0, 1, 0]


@pytest.mark.parametrize("row", ["a, 5%", "b, 1, 1", "a, x, 1", "a, inf, 1"])
def test_bad_arff_row_is_named(tmp_path, row):
    with pytest.raises(ValueError, match="line 12"):
        read_dataset(text_file(tmp_path, KEEL + row))


@pytest.mark.parametrize(
    "variables",
    [
        {"X": MATRIX, "Y": LABELS, "other": np.eye(2)},
        {"fea": scipy.sparse.csc_array(MATRIX), "gnd": LABELS[:, None]},
        {"X": MATRIX.T, "y": LABELS},
        {"X": MATRIX, "Y": LABELS.astype(str).astype(object)},
        {"data": np.column_stack([MATRIX, LABELS])},
    ],
)
def test_matlab_layouts(tmp_path, variables):
    dataset = read_dataset(mat_file(tmp_path, **variables))
    np.testing.assert_array_equal(dataset.X, MATRIX)
    assert dataset.y.tolist() == LABELS.tolist()


def test_matlab_choices(tmp_path):
    path = mat_file(tmp_path, train=MATRIX, test=MATRIX + 1, p=LABELS, q=-LABELS)
    with pytest.raises(ValueError, match="--variable"):
        read_dataset(path)
    with pytest.raises(ValueError, match="--target"):
        read_dataset(path, ReadOptions(variable="test"))
    dataset = read_dataset(path, ReadOptions(variable="test", target="q"))
    np.testing.assert_array_equal(dataset.X, MATRIX + 1)
    assert dataset.classes == {-2: 3, -1: 3}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": MATRIX, "Y": LABELS[:5]}, "Y has 5 values"),
        ({"X": MATRIX, "Y": np.eye(6)}, "not a vector"),
        ({"X": MATRIX * 1j, "Y": LABELS}, "real numbers"),
        ({"X": scipy.sparse.csc_array((10**6, 10**3))}, "limit"),
        ({"data": {"X": MATRIX}}, "no numeric matrix"),
    ],
)
def test_matlab_refusals(tmp_path, variables, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(mat_file(tmp_path, **variables))


def test_first_sheet_with_a_table_is_read(tmp_path):
    path = xlsx_file(tmp_path, notes=[["Read me"]], data=[["Title"], [], *SHEET], part=SHEET[:5])
    np.testing.assert_array_equal(read_dataset(path).X, MATRIX)
    assert len(read_dataset(path, ReadOptions(sheet="part")).y) == 4
    assert len(read_dataset(path, ReadOptions(sheet=3)).y) == 4
    with pytest.raises(ValueError, match="--sheet"):
        read_dataset(path, ReadOptions(sheet="absent"))


def test_decimal_mark_applies_only_to_text_cells(tmp_path):
    path = xlsx_file(tmp_path, data=[SHEET[0], *[["1,5", 1.125, 2, label] for label in "xyxy"]])
    assert read_dataset(path, ReadOptions(decimal=",")).X.iloc[0].tolist() == [1.5, 1.125, 2]


def test_formula_without_a_result_is_not_taken_for_missing(tmp_path):
    with pytest.raises(ValueError, match="formula in A8"):
        read_dataset(xlsx_file(tmp_path, data=[*SHEET, ["=1+1", 1, 1, "x"]]))


def test_limit_applies_to_the_unpacked_workbook(tmp_path, monkeypatch):
    path = xlsx_file(tmp_path, data=SHEET)
    monkeypatch.setattr(source, "MAX_BYTES", path.stat().st_size)
    with pytest.raises(ValueError, match="limit"):
        read_dataset(path)


def test_truncated_binary_files(tmp_path):
    for path in mat_file(tmp_path, X=MATRIX), xlsx_file(tmp_path, data=SHEET):
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(ValueError, match="cannot read the file as"):
            read_dataset(path)


def test_damaged_matlab_type_tag_does_not_crash(tmp_path):
    path = mat_file(tmp_path, X=MATRIX, Y=LABELS)
    content = bytearray(path.read_bytes())
    content[content.index(MATRIX.tobytes("F")) - 8] = 0
    path.write_bytes(content)
    with pytest.raises(ValueError, match="cannot read the file as MATLAB"):
        read_dataset(path)
