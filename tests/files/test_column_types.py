"""Which columns of a text file are times, codes or quantities, and the cells that are none of these."""

import pandas as pd
import pytest

from nbfast._cli.files import ReadOptions, read_dataset, write_table


@pytest.fixture
def read(tmp_path):
    def read(cells, header="v;n;class\n", **options):
        rows = [f"{cell};{i};{'xy'[i % 2]}\n" for i, cell in enumerate(cells)]
        (tmp_path / "table.csv").write_text(header + "".join(rows))
        return read_dataset(tmp_path / "table.csv", ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["2024-02-28", "2024-03-01"], 2 * 86_400),
        (["2024/02/28", "2024/3/1 9:30"], 2 * 86_400 + 34_200),
        (["2024-02", "2024-03"], 29 * 86_400),
        (["2024-03-01", "2024-03-01T00:01:02.5"], 62.5),
        (["2024-03-01 12:00:00+02:00", "2024-03-01T10:30Z"], 1800),
        (["2024-03-01 12:00:00 UTC", "2024-03-01 12:00:01 UTC"], 1),
        (["9:30", "10:00:15"], 1815),
        (["-1 days +23:00:00", "1 day, 2:00:00"], 27 * 3600),
        (["PT90M", "P1DT1H30M"], 86_400),
    ],
)
def test_times(read, tmp_path, cells, seconds):
    dataset = read([*cells, "NA", ""])
    first, second, *gaps = dataset.X["v"]
    assert (second - first).total_seconds() == seconds and pd.isna(gaps).all()
    assert "times:         v" in dataset.describe()
    for suffix in ".csv", ".xlsx":
        write_table(tmp_path / f"out{suffix}", dataset, [0, 1])
        pd.testing.assert_frame_equal(read_dataset(tmp_path / f"out{suffix}").X, dataset.X)


def test_dates_as_labels_groups_and_categories(read):
    days = ["2024-01-02", "2024-01-01"] * 3
    assert read(days, target="v").y.tolist() == days
    assert read(days, groups="v").groups.tolist() == [1, 0] * 3
    assert read(days, categorical=["v"]).X["v"].tolist() == days


@pytest.mark.parametrize("stray", ["2023-02-29", "unknown", "7"])
def test_what_is_no_date_is_named(read, stray):
    with pytest.raises(ValueError, match=rf"line 4, column 1 \('v'\): '{stray}' is no date"):
        read(["2024-01-01", "2024-01-02", stray, "2024-01-03"])


@pytest.mark.parametrize(
    "spell",
    [
        lambda i: f"{7590 + i}-VHVEG",
        lambda i: f"{1000 + i}{chr(65 + i % 26)}B",
        lambda i: f"#{i}",
        lambda i: f"10.0.0.{i}",
        lambda i: f"{i % 28 + 1}.07.2024",
        lambda i: f"{i}_a",
        lambda i: f"{i * 2654435761 % 2**32:08x}",
    ],
)
def test_ids_are_text(read, spell):
    cells = [spell(i) for i in range(200)]
    assert read(cells).X["v"].tolist() == cells


@pytest.mark.parametrize("form", ["{} kg", "${}", "{}%", "{}.5mm"])
def test_units_are_still_refused(read, form):
    with pytest.raises(ValueError, match="units or signs"):
        read([form.format(i) for i in range(30)])


def test_codes_that_are_often_numbers_need_a_flag(read):
    cells = [f"PC {i}" if i % 4 == 0 else str(1000 + i) for i in range(60)]
    with pytest.raises(ValueError, match=r"15 texts .* codes; .*--categorical 1 or --drop 1"):
        read(cells)
    assert read(cells, categorical=[1]).X["v"].tolist() == cells


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!"])
def test_error_value_in_the_first_line_is_no_name(read, error):
    with pytest.raises(ValueError, match=f"line 1, column 1: '{error}' is a spreadsheet's error value"):
        read([error, 1.5, 2.5, 3.5], header="")


@pytest.mark.parametrize(
    "cell", ["x" * 200_000, '"' + "so, on " * 30_000 + '"', "so on " * 34_999 + "so on."], ids=len
)
def test_long_cell_is_named(read, cell):
    with pytest.raises(ValueError, match=r"line 3, column 1 has 2\d0,000 characters; a cell's limit"):
        read(["a", cell, *"ba" * 9])


def test_lists_of_columns(read):
    header, cells = "a;b;a,b;n;class\n", ["1;2;3", "4;5;6"]
    assert list(read(cells, header, drop=["a,n"]).X) == ["b", "a,b"]
    assert list(read(cells, header, drop=["a,b"]).X) == ["a", "b", "n"]
    assert list(read(cells, header, categorical=["1, 2"]).X.select_dtypes("category")) == ["a", "b"]


def test_repeated_names_give_one_warning(read):
    (warning,) = read(["1;2;3", "4;5;6"], "a;a;a;a;class\n").warnings
    assert "column 2 repeats the name 'a'" in warning and "2 more" in warning


def test_missing_as_category(read):
    assert read(["t", "", "t", "?"], missing_as_category=True).X["v"].tolist() == ["t", "(missing)"] * 2
    assert read([1, "", 1, "?"], missing_as_category=True).X["v"].tolist() == ["1", "(missing)"] * 2
    assert read([1, "", 2, "?"], missing_as_category=True).X["v"].isna().sum() == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["1:10", "1:20", "1:40"],
        ["1:10", "1:20", "1:80"],
        ["2010-11", "2011-12", "2012-13"],
        ["30 days", "60 days", "never"],
    ],
)
def test_categories_that_resemble_times(read, cells):
    assert read(cells * 2).X["v"].tolist() == cells * 2


@pytest.mark.parametrize("cells", [["1 days 02:00:00", "0 days 03:00:00"], ["New York", "San Jose"]])
def test_spaces_within_the_first_of_two_columns(tmp_path, cells):
    (tmp_path / "t.csv").write_text("v,class\n" + f"{cells[0]},2020-01\n{cells[1]},2020-02\n" * 30)
    dataset = read_dataset(tmp_path / "t.csv")
    assert (list(dataset.X), dataset.classes) == (["v"], {"2020-01": 30, "2020-02": 30})
