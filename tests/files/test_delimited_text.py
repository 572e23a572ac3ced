"""One small table, saved in many ways, and the ways that must be refused."""

import gzip
import io
import zipfile

import numpy as np
import pytest

from nbfast._cli.files import ReadOptions, read_dataset, source

NAMES = ["length", "mass", "colour", "class"]
ROWS = [[f"{i / 4 - 1}", f"{1000 + i * 7.5}", "rgb"[i % 3], ["no", "yes"][i % 2]] for i in range(12)]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def with_cell(row, column, cell):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = cell
    return lines([NAMES, *rows])


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("table.csv"), text)
    return content.getvalue()


BODY = lines(ROWS)
CLEAN = lines([NAMES]) + BODY


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path, ReadOptions(**options))

    return read


def assert_is_the_table(dataset):
    assert dataset.X.to_numpy().tolist() == [[float(a), float(b), c] for a, b, c, _ in ROWS]
    assert list(map(str, dataset.X.dtypes)) == ["float64", "float64", "category"]
    assert dataset.y.tolist() == [row[3] for row in ROWS]


FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "zip": zipped(CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace(";10", ";1.0"),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "pipes": CLEAN.replace(",", "|"),
    "runs of spaces": "  " + CLEAN.replace(",", "   "),
    "doubled tabs": CLEAN.replace(",", "\t").replace("\tr", "\t\tr"),
    "comma and space": CLEAN.replace(",", ", "),
    "quoted": lines([f'"{cell}"' for cell in row] for row in [NAMES, *ROWS]),
    "titles": "Some measurements\nExported,2024-01-05,,\n\n" + CLEAN,
    "comments": "# a, b\n" + CLEAN + "% the end\n",
    "blank rows": CLEAN.replace("yes\n", "yes\n\n,,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing comma in header": CLEAN.replace("class", "class,"),
    "trailing commas in rows": lines([NAMES]) + BODY.replace("\n", ",\n"),
    "header one long": CLEAN.replace("class", "class,notes"),
    "empty first column": lines(["", *row] for row in [NAMES, *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_same_table(read, form):
    dataset = read(FORMS[form])
    assert_is_the_table(dataset)
    assert [*dataset.X.columns, dataset.target] == NAMES


@pytest.mark.parametrize(
    "content", [BODY, BODY.replace(",", ";").replace(".", ","), BODY.replace(",", " "), "A title\n" + BODY]
)
def test_no_header(read, content):
    dataset = read(content)
    assert_is_the_table(dataset)
    assert dataset.target == "column_4"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no data rows"),
        (lines([NAMES]), {}, "too few rows"),
        (with_cell(3, 1, "n.d."), {}, r"line 5, column 2 \('mass'\): 'n.d.'.*--missing, --categorical 2"),
        (with_cell(3, 1, "1_2"), {}, "line 5, column 2"),
        (with_cell(3, 1, "inf"), {}, "line 5, column 2.*infinite"),
        (with_cell(3, 1, '"2,5"'), {}, "line 5.*--decimal"),
        (with_cell(3, 1, "2,5"), {}, "line 5 has 5 cell"),
        (with_cell(3, 2, '"r'), {}, "line 5.*quote"),
        (with_cell(3, 3, "?"), {}, "line 5.*no label"),
        (CLEAN + "1.5,2\n", {}, "line 14 has 2 cell"),
        (CLEAN + "Total,9,,\n", {}, "line 14.*--skip-footer"),
        (CLEAN + CLEAN, {}, "line 14 repeats the header"),
        ("oops" + BODY, {}, "--header or --no-header"),
        ("0,1,2,3\n" + "1.5,2,7,0\n2.5,3,9,1\n" * 3, {}, "--header or --no-header"),
        ("400,410,420,class\n" + "1.5,2,7,a\n2.5,3,9,b\n" * 3, {}, "--header or --no-header"),
        ("a;b\n" + "1,234;x\n2,500;y\n" * 3, {}, "--decimal"),
        ("a,b\n" + "1.5%,x\n2.5%,y\n" * 3, {}, "units"),
        ("a\nb\nc\n", {}, "--delimiter"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "gzip"),
        (CLEAN, {"variable": "X"}, "--variable does not apply"),
        ("@relation r\n@attribute a real\n@data\n1\n", {"header": False}, "--no-header does not apply"),
        (bytes(range(256)) * 4, {}, "--encoding"),
        (CLEAN, {"encoding": "nonsense"}, "--encoding"),
        (CLEAN, {"delimiter": "ab"}, "--delimiter"),
        (CLEAN, {"target": "kind"}, "--target: no column 'kind'"),
        (CLEAN, {"drop": (0,)}, "--drop: no column '0'"),
        (CLEAN, {"target": 4, "drop": ("class",)}, "same column"),
        (CLEAN, {"drop": (1, 2, 3)}, "at least one candidate"),
        (CLEAN, {"target": 1, "task": "classification"}, "holds fractions.*--target"),
        (lines(row[::-1] for row in ROWS), {}, "--target, such as column 1"),
    ],
)
def test_refusals(read, content, options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        read(content, **options)
    assert "\n" not in str(refusal.value)


def test_flags_settle_what_was_refused(read):
    assert np.isnan(read(with_cell(3, 1, "n.d."), missing=("n.d.",)).X["mass"][3])
    assert read(with_cell(3, 1, "n.d."), categorical=("mass",)).X["mass"][3] == "n.d."
    assert read(with_cell(3, 1, "n.d."), drop=("2",)).indices == [0, 2]
    assert_is_the_table(read("1,2,3,4\n" + CLEAN + "Total,9,,\n", skip_rows=1, skip_footer=1))
    assert_is_the_table(read("0,1,2,3\n" + BODY, header=True))
    assert_is_the_table(read(CLEAN.replace(",", ":"), delimiter=":"))
    ambiguous = "a;b\n" + "1,234;x\n2,500;y\n" * 3
    assert read(ambiguous, decimal=",").X["a"][0] == 1.234
    assert read(ambiguous, decimal=".").X["a"][0] == 1234


def test_missing_markers(read):
    for marker in ["", "?", "NA"]:
        assert read(with_cell(0, 1, marker)).X["mass"].isna().tolist() == [True] + [False] * 11
    assert np.isnan(read(with_cell(0, 1, "-999.0"), missing=("-999",)).X["mass"][0])
    assert read(with_cell(0, 2, "NA"), missing=("?",)).X["colour"][0] == "NA"


def test_empty_cell_between_tabs_is_missing(read):
    assert np.isnan(read(with_cell(2, 1, "").replace(",", "\t")).X["mass"][2])


def test_header_of_an_all_text_table(read):
    body = lines(row[2:] for row in ROWS)
    assert len(read(body).y) == len(read("colour,class\n" + body).y) == 12


def test_short_header_leaves_row_names_unnamed(read):
    dataset = read(lines([NAMES, *([str(i + 1), *row] for i, row in enumerate(ROWS))]))
    assert list(dataset.X.columns) == ["column_1", *NAMES[:3]]
    assert "one name short" in dataset.warnings[0]


def test_decimal_commas_are_not_taken_for_the_delimiter(read):
    dataset = read("0,25 1,5 0\n0,75 2,5 1\n" * 3)
    assert dataset.X.to_numpy().tolist() == [[0.25, 1.5], [0.75, 2.5]] * 3


def test_header_of_numbers_is_suspected(read):
    content = "400,410,420\n" + "1.5,2,0\n2.5,3,1\n" * 4
    assert read(content).warnings == ["line 1 is the only row of class 420; if it holds names, give --header"]
    assert read(content, header=False).warnings == []


@pytest.mark.parametrize("label", ["NO", "n o", "no.", "\uff4e\uff4f"])
def test_labels_that_look_alike_are_pointed_out(read, label):
    (warning,) = read(with_cell(0, 3, label)).warnings
    assert "look alike" in warning and repr(label) in warning


def test_repeated_names_are_made_unique(read):
    assert list(read("a,a,a_2,class\n" + BODY).X.columns) == ["a", "a_2_2", "a_2"]


def test_whole_number_labels_stay_integers(read):
    dataset = read(CLEAN.replace("yes", "1.0").replace("no", "-1"))
    assert dataset.y.dtype == np.int64
    assert dataset.classes == {-1: 6, 1: 6}


def test_encodings(read):
    content = CLEAN.replace("mass", "Größe")
    assert read(content.replace(",r,", ",康艰姬俄,")).X.columns[1] == "Größe"
    assert read(content.encode("cp850"), encoding="cp850").X.columns[1] == "Größe"
    assert "--encoding" in read(content.encode("cp1252")).warnings[0]


def test_description(read):
    dataset = read("Title\n" + with_cell(0, 0, "?"))
    assert dataset.warnings == ["skipped as a title or comment: line 1"]
    assert dataset.describe().splitlines() == [
        "format:        comma-separated text, header on line 2",
        "encoding:      ascii",
        "rows:          12",
        "candidates:    3 (2 numeric)",
        "target:        class (column 4)",
        "classes:       2 (no: 6, yes: 6)",
        "categorical:   colour",
        "missing cells: 1",
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_limit(read, monkeypatch, pack):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    with pytest.raises(ValueError, match="limit of 1 MiB"):
        read(pack(BODY.encode() * 10_000))
