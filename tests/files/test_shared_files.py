"""Public files as people keep them, against the readings in ../shared/files/SOURCES.md."""

import re
from pathlib import Path

import pandas as pd
import pytest

from nbfast._cli import main
from nbfast._cli.files import ReadOptions, read_dataset, write_table

FILES = Path(__file__).resolve().parents[3] / "shared" / "files"
pytestmark = pytest.mark.skipif(not FILES.is_dir(), reason="../shared/files is absent")

WINE = {1: 59, 2: 71, 3: 48}
CANCER = {"B": 357, "M": 212}
SEGMENTS = dict.fromkeys(["BRICKFACE", "CEMENT", "FOLIAGE", "GRASS", "PATH", "SKY", "WINDOW"], 30)
# file: --target, id column, numeric and categorical attributes, missing cells, classes
READINGS = {
    "wine.data": ("1", None, 13, 0, 0, WINE),
    "wdbc.data": ("2", "1", 30, 0, 0, CANCER),
    "glass.data": (None, "1", 9, 0, 0, {1: 70, 2: 76, 3: 17, 5: 13, 6: 9, 7: 29}),
    "seeds_dataset.txt": (None, None, 7, 0, 0, {1: 70, 2: 70, 3: 70}),
    "crx.data": (None, None, 6, 9, 67, {"+": 307, "-": 383}),
    "winequality-red.csv": (None, None, 11, 0, 0, {3: 10, 4: 53, 5: 681, 6: 638, 7: 199, 8: 18}),
    "segmentation.data": ("1", None, 19, 0, 0, SEGMENTS),
    "heart.c.arff": (None, None, 6, 7, 7, {"<50": 165, ">50_1": 138}),
    "australian_sparse.arff": ("Y", None, 14, 0, 0, {-1: 47, 1: 38}),
    "saheart.dat": (None, None, 8, 1, 0, {0: 302, 1: 160}),
    "colon.mat": (None, None, 2000, 0, 0, {-1: 40, 1: 22}),
    "wine.mat": (None, None, 13, 0, 0, WINE),
    "Raisin_Dataset.xlsx": (None, None, 7, 0, 0, {"Besni": 450, "Kecimen": 450}),
    "watermelon3_gbk.csv": (None, None, 2, 6, 0, {"否": 9, "是": 8}),
    "data.csv": ("diagnosis", "id", 30, 0, 0, CANCER),
}


def read(name):
    target, row_id, *_ = READINGS[name]
    return read_dataset(FILES / name, ReadOptions(target=target, drop=(row_id,) if row_id else ()))


def test_every_file_has_a_reading():
    assert {path.name for path in FILES.iterdir()} == {*READINGS, "SOURCES.md"}


@pytest.mark.parametrize("name", READINGS)
def test_reading(name):
    *_, numeric, categorical, missing, classes = READINGS[name]
    dataset = read(name)
    assert sorted(map(str, dataset.X.dtypes)) == ["category"] * categorical + ["float64"] * numeric
    assert dataset.X.isna().to_numpy().sum() == missing
    assert dataset.classes == classes


@pytest.mark.parametrize("name", [name for name, reading in READINGS.items() if reading[0]])
def test_last_column_is_refused_where_it_is_not_the_label(name):
    with pytest.raises(ValueError, match="--target"):
        read_dataset(FILES / name)


def test_short_header_names_the_columns_after_the_label():
    assert set(read("segmentation.data").X["REGION-PIXEL-COUNT"]) == {9}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("name", READINGS)
def test_output_reads_back_unchanged(name, suffix, tmp_path):
    dataset = read(name)
    write_table(tmp_path / f"out{suffix}", dataset, [3, 0, 1])
    again = read_dataset(tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(again.X, dataset.X.iloc[:, [3, 0, 1]], check_exact=True)
    assert again.y.tolist() == dataset.y.tolist()


MORE = FILES.with_name("more_files")
# file: --target, rows, attributes with any id, the sizes of the classes
MORE_READINGS = {
    "anneal.arff": (None, 898, 38, [8, 99, 684, 67, 40]),
    "titanic.tab": (None, 2201, 3, [1490, 711]),
    "heart_disease.tab": (None, 303, 13, [164, 139]),
    "heart_scale": (None, 270, 13, [150, 120]),
    "heart_scale_full_rows": (None, 143, 13, [102, 41]),
    "telco_1000.csv": (None, 1000, 20, [744, 256]),
    "BreastTissue.xls": ("Class", 106, 10, [22, 21, 14, 15, 16, 18]),
    "bank_cut.zip": (None, 2000, 20, [1958, 42]),
    "titanic.parquet": ("Survived", 891, 12, [549, 342]),
    "ecoli.data": (None, 336, 8, [143, 77, 2, 2, 35, 20, 5, 52]),
    "processed.cleveland.data": (None, 303, 13, [164, 55, 36, 35, 13]),
    "vehicle.arff": (None, 846, 18, [218, 212, 217, 199]),
    "glass4.dat": (None, 214, 9, [201, 13]),
    "ecoli.mat": (None, 336, 7, [143, 77, 20, 52, 2, 2, 35, 5]),
    "watermelon3_utf8bom.csv": (None, 17, 8, [9, 8]),
}
AMBIGUOUS = {
    "supermarket_500.arff": "one value and missing cells.*--missing-as-category",
    "golub_500_genes.csv": "samples seem to lie in the columns.*--transpose",
    "titanic.csv": "'Ticket'.*codes.*--categorical 9",
}
needs_more = pytest.mark.skipif(not MORE.is_dir(), reason="../shared/more_files is absent")


@needs_more
@pytest.mark.parametrize("name", sorted({path.name for path in MORE.glob("*")} - {"SOURCES.md"}))
def test_more_readings(name, capsys):
    if name in AMBIGUOUS:
        assert main(["select", str(MORE / name), "--method", "radius"]) == 1
        assert re.search(AMBIGUOUS[name], capsys.readouterr().err.splitlines()[-1])
    else:
        target, *expected = MORE_READINGS[name]
        dataset = read_dataset(MORE / name, ReadOptions(target=target))
        assert [*dataset.X.shape, list(dataset.classes.values())] == expected
