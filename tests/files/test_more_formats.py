"""Parquet, LIBSVM, Orange, .xls, archives and tables that lie on their side."""

import bz2
import datetime as dt
import decimal
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlwt
from file_contents import saved, text

from nbfast._cli.files import read_dataset, source, write_table

ROWS = [[i / 4, 7.0 - i * i, "xy"[i % 2]] for i in range(6)]
TABLE = [["a", "b", "class"], *ROWS]


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    return saved(book.save)


def xls(**sheets):
    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for i, row in enumerate(rows):
            for j, value in enumerate(row):
                if value == "#DIV/0!":
                    sheet.row(i).set_cell_error(j, value)
                else:
                    form = "yyyy-mm-dd hh:mm" if isinstance(value, dt.date | dt.time) else "general"
                    sheet.write(i, j, value, xlwt.easyxf(num_format_str=form))
    return saved(book.save)


def parquet(**columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file, row_group_size=2))


def assert_is_the_table(dataset):
    assert dataset.X.to_dict("list") == {"a": [row[0] for row in ROWS], "b": [row[1] for row in ROWS]}
    assert (dataset.target, dataset.y.tolist()) == ("class", list("xyxyxy"))


NOTES = [
    ["About"],
    ["x", "sound", 3],
    ["y", "faulty", 3],
    ["These are the columns:"],
    ["a", "size"],
    ["b", "mass"],
    ["See the paper for more"],
    ["p", 1],
]
CSV, TURNED = text(TABLE), list(zip(*TABLE, strict=True))
FORMS = {
    "zip": zipped({"d/": "", "d/t.csv": CSV, "__MACOSX/d/._t.csv": "x", "README.txt": "x", "t.names": "x"}),
    "gzip in zip": zipped({"t.csv.gz": gzip.compress(CSV.encode())}),
    "xlsx in zip": zipped({"t.xlsx": xlsx(TABLE)}),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "xls": xls(data=TABLE),
    "zip of a name like a licence": zipped({"licenses.csv": CSV, "LICENSE": "x"}),
    "parquet": parquet(**{name: list(cells) for name, *cells in TURNED}),
    "far format": xlsx(TABLE, lambda sheet: setattr(sheet["XFD1048576"], "number_format", "0.0")),
    "orange": text([TABLE[0], "ccd", ["", "", "class"], *ROWS], "\t"),
    "orange in words": text([TABLE[0], ["continuous", "", "x y"], ["unit=m", "", "c"], *ROWS]),
    "orange without roles": text([TABLE[0], "ccd", ["", "", ""], *ROWS], "\t"),
    "orange in a sheet": xlsx([TABLE[0], list("ccd"), [None, None, "class"], *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(read, form):
    dataset = read(FORMS[form])
    assert_is_the_table(dataset)
    assert dataset.warnings == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"train.csv": CSV, "test.csv": CSV}), "one table, but has train.csv, test.csv; unpack"),
        (zipped({"inner.zip": FORMS["zip"]}), "holds another, 'inner.zip'"),
        (zipped({"mimetype": "", "content.xml": ""}), "OpenDocument"),
        (FORMS["zip"][:-30], "cannot read the file as xlsx or zip"),
        (FORMS["xz"][:-30], "cannot read the file as lzma"),
        (FORMS["xls"][:700], "cannot read the file as xls"),
        (FORMS["parquet"][:-30], "cannot read the file as Parquet"),
        (
            xls(data=[*TABLE, ["#DIV/0!", 1, "x"]]),
            r"row 8, column 1 \('a'\): '#DIV/0!' is a spreadsheet's error",
        ),
        ("1 1:2 2:3\n-1 2:1 1:4\n", "indices on line 2 do not rise"),
        ("1 1:2\n" * 5 + "-1 1:x\n", "line 6 is not one label followed by"),
        ("1,2 1:2\n2 1:3\n", "line 1 is not one label followed by"),
        ("1 1:2\n2 999999999:3\n", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content", [zipped({"t.csv": CSV * 99}), parquet(a=["x" * 9000, "y"], b=[1, 2])], ids=["zip", "Parquet"]
)
def test_limit_applies_after_unpacking(read, monkeypatch, content):
    monkeypatch.setattr(source, "MAX_BYTES", len(content))
    with pytest.raises(ValueError, match="limit"):
        read(content)


def test_a_sheet_that_describes_the_data_is_skipped(read):
    dataset = read(xls(notes=NOTES, data=TABLE, other=TABLE[:3]))
    assert_is_the_table(dataset)
    assert dataset.warnings == ["skipped as a description: the sheet notes; see --sheet"]
    gapped = [*TABLE[:3], ["", "", "x"], ["", "", "y"], *TABLE[3:]]
    assert len(read(xls(train=gapped, test=TABLE)).y) == 8


def test_orange_roles_and_types(read):
    header = ["name", "class", "grade", "mass", "w", "size"], ["s", "d", r"1 2 not\ yet", "c", "c", "c"]
    roles = ["meta", "class", "", "", "weight"]
    content = text([*header, roles, ["al", 1, 1, "~", 2, 5], ["bo", 0, 2, 3.5, 1, 6]], "\t")
    dataset = read(content)
    assert (dataset.target, list(dataset.X)) == ("class", ["grade", "mass", "size"])
    assert dataset.X["grade"].dtype == "category" and dataset.X["mass"].isna().tolist() == [True, False]
    assert dataset.warnings == [
        "left out, as the file holds no candidate there: column 1 ('name'), column 5 ('w')"
    ]
    assert read(content, weights="w", categorical=["name"]).warnings == []


def test_rows_of_single_letters_are_no_declarations(read):
    assert len(read("p1,p2,class\nc,t,d\nc,c,c\nt,c,d\nt,t,c\n").y) == 4
    assert len(read("p1,p2,p3,class\nc,,n,d\nw,,c,m\nc,t,n,d\nw,t,c,m\n").y) == 4


def test_libsvm(read):
    dataset = read("# note\n+1 1:0.5 3:-2e1 # note\n\n-1\n-1\t2:4 \n")
    assert dataset.X.columns == ("feature_1", "feature_2", "feature_3")
    assert dataset.X.matrix.toarray().tolist() == [[0.5, 0, -20], [0, 0, 0], [0, 4, 0]]
    assert (dataset.y.tolist(), dataset.table.row_numbers, dataset.target_index) == (
        [1, -1, -1],
        [2, 4, 5],
        0,
    )
    assert read("1 0:1 1:2\n2 0:3 1:4\n").X.columns == ("feature_0", "feature_1")
    assert "qid" in read("1 qid:7 1:2\n2 qid:7 1:4\n").warnings[0]


def test_libsvm_with_rows_longer_than_are_sniffed(read):
    rows = [f"{k % 2} " + " ".join(f"{j}:{j * 10.0**-k:e}" for j in range(1, 300)) for k in range(20)]
    for start in range(16):  # The cut falls on every part of a pair.
        assert read("\n".join("0" * start + row for row in rows)).X.shape == (20, 299)


def test_a_number_beside_a_time_is_no_libsvm(read):
    assert read("1 10:30\n2 11:45\n1 09:00\n", target=1).X.iloc[:, 0].dtype.kind == "m"


def test_parquet_types(read):
    moments = [dt.datetime(2024, 1, 1, hour, tzinfo=dt.timezone(dt.timedelta(hours=2))) for hour in (5, 6, 7)]
    dataset = read(
        parquet(
            count=[1, None, 3],
            code=["7", "?", None],
            flag=[True, None, False],
            price=[decimal.Decimal("1.50"), None, decimal.Decimal("-2")],
            seen=moments,
            born=["2001-02-03", None, "1999-01-01"],
            wait=[dt.timedelta(days=-1, hours=1), None, dt.timedelta(seconds=1.5)],
            raw=[b"a", b"b", None],
            tags=[[1], [], None],
            patient=[2**60, 2**60 + 1, 2**60],
            label=pa.array(["x", "y", "x"]).dictionary_encode(),
        ),
        groups="patient",
    )
    assert dataset.X.astype(object).where(dataset.X.notna(), None).to_dict("list") == {
        "count": [1, None, 3],
        "code": ["7", "?", None],
        "flag": ["True", None, "False"],
        "price": [1.5, None, -2],
        "seen": [pd.Timestamp(2024, 1, 1, hour, tz="UTC") for hour in (3, 4, 5)],
        "born": [pd.Timestamp("2001-02-03"), None, pd.Timestamp("1999-01-01")],
        "wait": [pd.Timedelta(hours=-23), None, pd.Timedelta(seconds=1.5)],
        "raw": ["a", "b", None],
    }
    assert dataset.groups.tolist() == [0, 1, 0] and "'tags'" in dataset.warnings[0]


def test_parquet_from_pandas_keeps_its_categories_and_leaves_its_index_out(read):
    frame = pd.DataFrame({"ward": pd.Categorical([3, 1, 3]), "class": list("xyx")}, index=[9, 4, 5])
    dataset = read(saved(frame.to_parquet))
    assert (dataset.X.to_dict("list"), dataset.target) == ({"ward": ["3", "1", "3"]}, "class")


def test_xls_types(read):
    rows = [[dt.datetime(2024, 1, day, 12), dt.time(day, 30), day > 1, "xy"[day % 2]] for day in (1, 2, 3)]
    first = read(xls(data=[["day", "hour", "late", "class"], *rows])).X.iloc[0].tolist()
    assert first == [pd.Timestamp("2024-01-01 12:00"), pd.Timedelta(minutes=90), "False"]


def test_excel_escapes_are_decoded_and_written(read, tmp_path):
    dataset = read(
        xlsx([["k", "class"], ["a_x000D_", "x"], ["a", "y"], ["b_x000D_c", "x"], ["b_x000D_c", "y"]])
    )
    assert dataset.X["k"].tolist() == ["a", "a", "b\rc", "b\rc"]
    write_table(tmp_path / "out.xlsx", dataset, [0])
    assert read_dataset(tmp_path / "out.xlsx").X["k"].tolist() == dataset.X["k"].tolist()


def test_sparse_matrix_in_matlab_4(read):
    variables = {"X": scipy.sparse.csc_array(np.eye(4, 3)), "Y": np.array([1.0, 2, 1, 2])}
    dataset = read(saved(lambda file: scipy.io.savemat(file, variables, format="4")), "table.mat")
    np.testing.assert_array_equal(dataset.X, np.eye(4, 3))


SAMPLES = [f"s{i}" for i in range(6)]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (text(TURNED), {}),
        (xlsx(TURNED), {}),
        ("A title\n" + text([TURNED[2], *TURNED[:2]], "\t"), {"target": 1}),
        (text([["", *SAMPLES], *TURNED]), {"drop": [1]}),
        (text([SAMPLES, *TURNED]), {"drop": [1]}),
        (text([[name, "note", *cells] for name, *cells in TURNED]), {}),
    ],
    ids=["text", "sheet", "labels first", "sample names", "as R writes", "annotation"],
)
def test_transposed(read, content, options):
    assert_is_the_table(read(content, transpose=True, **options))


def test_transposed_matlab(read):
    square = np.arange(16.0).reshape(4, 4)
    content = saved(lambda file: scipy.io.savemat(file, {"X": square, "Y": [1, 2, 1, 2]}))
    np.testing.assert_array_equal(read(content, transpose=True).X, square.T)


GENES = [[f"g{i}", *(i + j / 7 for j in range(6))] for i in range(9)]


@pytest.mark.parametrize(
    "rows",
    [
        [["gene", *SAMPLES], *GENES],
        [["gene", *"xyxyxy"], *GENES],
        [["gene", *SAMPLES], *GENES, ["class", *"xyxyxy"]],
        [
            ["gene", "s1", "call", "s2", "call", "s3", "call"],
            *([f"g{i}", *[i, "AP"[i % 2]] * 3] for i in range(9)),
        ],
    ],
)
def test_genes_in_rows_are_pointed_to_transpose(read, rows):
    with pytest.raises(ValueError, match="give --transpose"):
        read(text(rows))


def test_transposed_table_without_labels(read):
    with pytest.raises(ValueError, match="No row of the file looks like labels"):
        read(text([["gene", *SAMPLES], *GENES]), transpose=True)
