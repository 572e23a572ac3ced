"""ARFF as Weka's tokenizer reads it, and as Weka and MOA write it."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from nbfast._cli.files import ReadOptions, read_dataset

HEADER = "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute c {x, y}\n@data\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.arff").write_text(text, "utf-8")
        return read_dataset(tmp_path / "table.arff", ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    "row",
    [
        "1,2,x % it's a note, with {3}",
        "1,2,x%note",
        "1\t2\tx",
        "1 2 x",
        "1 ,\t2 , 'x'",
        '"1",2,"x"',
        "1,2,x,",
        "1,2,x,{1}",
        "{0 1, 1 2}",
        "{0\t1 1 2, 2 'x'} % note",
    ],
)
def test_spellings_of_a_row(read, row):
    dataset = read(f"{HEADER}{row}\n3,4,y\n")
    assert dataset.X.to_numpy().tolist() == [[1, 2], [3, 4]]
    assert (dataset.y.tolist(), dataset.warnings) == (["x", "y"], [])


@pytest.mark.parametrize("row", ["1,2", "1,2,x,y", "1,2,'x", "{0 1, 1}", "{0 1", "1,2,z", "1,2,x,{}"])
def test_bad_row_is_named(read, row):
    with pytest.raises(ValueError, match="line 7"):
        read(f"{HEADER}3,4,y\n{row}\n")


def test_only_a_bare_question_mark_is_missing(read):
    text = "@relation r\n@attribute a {'?', a}\n@attribute s string\n@attribute c {'?',y}\n@data\n"
    dataset = read(text + "'?',\"?\",'?'\n?,?,y\na,,y\n")
    assert dataset.X.astype(object).fillna("gap").to_numpy().tolist() == [
        ["?", "?"],
        ["gap"] * 2,
        ["a", "gap"],
    ]
    assert dataset.classes == {"?": 1, "y": 2}


@pytest.mark.parametrize("row", ["1,2,x,{2.5}", "1,2,x {2.5}", "{0 1, 1 2}, { 2.5 }"])
def test_row_weights_are_reported_and_can_be_used(read, row):
    text = f"{HEADER}{row}\n3,4,y\n"
    dataset = read(text)
    assert (list(dataset.X), dataset.target, dataset.weights) == (["a", "b"], "c", None)
    assert ["--weights 4" in warning for warning in dataset.warnings] == [True]
    weighted = read(text, weights=4)
    assert (weighted.weights.tolist(), weighted.warnings) == ([2.5, 1], [])


def test_escapes_and_declarations(read):
    dataset = read(
        r"""@RELATION 'a \'b\''
        @ATTRIBUTE 'fat\%' REAL {0.5} % an attribute's weight
        @attribute "it\'s" {5%, 'a\\', 'b,\tc' "\u00e9\"" 'x}'} {2}
        @attribute class {0 1}% note
        @data
        1,5%,0
        2,'a\\',1
        3,'b,\tc',0
        4,'é"',1
        5,'x}',1
        """
    )
    assert dataset.X.to_dict("list") == {"fat%": [1, 2, 3, 4, 5], "it's": ["5%", "a\\", "b,\tc", 'é"', "x}"]}


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        ("", "2024-02-01T15:04:00"),
        ('"yyyy-MM-dd HH:mm:ss"', '"2024-02-01 15:04:00"'),
        ("'dd/MM/yy h:mm a'", "'01/02/24 3:04 PM'"),
        (r"'yyyyMMdd\'T\'HHmmZ'", "20240201T1604+0100"),
    ],
)
def test_dates(read, form, cell):
    text = f"@relation r\n@attribute day date {form}\n@attribute c {{x,y}}\n@data\n{cell},x\n?,y\n"
    zone = "UTC" if "+0100" in cell or "+01:00" in cell else None
    assert read(text).X["day"].tolist() == [pd.Timestamp("2024-02-01 15:04", tz=zone), pd.NaT]


@pytest.mark.parametrize(
    ("form", "cell"), [("yyyy-ww", "2024-01"), ("'HH zzz'", "'10 CEST'"), ("yyyy", "soon")]
)
def test_dates_that_cannot_be_read_are_reported(read, form, cell):
    dataset = read(f"@relation r\n@attribute d date {form}\n@attribute c {{x,y}}\n@data\n{cell},x\n?,y\n")
    assert dataset.X["d"].dtype == "category" and "line 5, column 1 ('d'): cannot read" in dataset.warnings[0]


def test_two_digit_years_lie_at_most_twenty_years_ahead(read):
    year = datetime.now().year - 70
    text = f"@relation r\n@attribute d date yy\n@attribute c {{x,y}}\n@data\n{year % 100:02},x\n?,y\n"
    assert read(text).X["d"][0].year == year


def test_percent_signs_in_strings(read):
    dataset = read(
        "@relation r\n@attribute s string\n@attribute c string\n@data\n10%,5%low % note\n20%,5%high\n"
    )
    assert (dataset.X["s"].tolist(), dataset.y.tolist()) == (["10%", "20%"], ["5%low", "5%high"])


def test_relational_attribute_is_refused(read):
    with pytest.raises(ValueError, match="line 2 declares a relational"):
        read("@relation r\n@attribute bag relational\n@attribute a real\n@end bag\n@data\n'1\\n2'\n")


def test_keel_outputs_go_by_name(read):
    header = (
        "@relation r\n@attribute 0 real\n@attribute 1 {0,1}\n@attribute 2 {0,1}\n@inputs 0, 1\n@outputs 2\n"
    )
    dataset = read(header + "@data\n0.5,0,1\n1.5,1,0\n")
    assert (dataset.target, dataset.y.tolist(), dataset.warnings) == ("2", [1, 0], [])
    np.testing.assert_array_equal(dataset.X["0"], [0.5, 1.5])
