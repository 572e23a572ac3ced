"""Gaps that a file marks in its own way, rows without a label, and lines that are no samples."""

import shlex

import numpy as np
import pandas as pd
import pytest
from file_contents import saved, text

RANDOM = np.random.default_rng(0)
LABELS = ["ill", "well"] * 50
MEASURED = RANDOM.normal(20, 3, (100, 6)).round(2)
INTENSE = RANDOM.lognormal(9, 1, (100, 6)).round()
ANSWERS = RANDOM.integers(1, 6, (100, 6)).astype(float)
GAPS = RANDOM.random((100, 6)) < 0.08


def frame(values):
    return pd.DataFrame(values).add_prefix("x").assign(kind=LABELS)


def csv(values):
    return frame(values).to_csv(index=False)


def given(flag, error):
    """The values that a refusal's hint has for a flag."""
    words = shlex.split(str(error.value)[str(error.value).index(f"{flag}=") :].partition(", and if")[0])
    return [word.partition("=")[2] for word in words if word.startswith(f"{flag}=")]


@pytest.mark.parametrize(
    ("values", "marker"),
    [
        *((MEASURED, marker) for marker in (-200, -999, -99.9, -9999, 999, 9999.9, -32768, 1e30)),
        *((ANSWERS, marker) for marker in (-9, 99, 98, 88)),
        (INTENSE, -999),
        (MEASURED - 20, -99),
    ],
)
@pytest.mark.parametrize("stored", ["text", "float32"])
def test_a_far_off_value_is_refused_and_both_hints_work(read, values, marker, stored):
    marked = np.where(GAPS, marker, values)
    content = csv(marked) if stored == "text" else saved(frame(marked.astype("f4")).to_parquet)
    with pytest.raises(ValueError, match=f"fills {GAPS.sum()} cells, .* column 1 \\('x0'\\)") as error:
        read(content)
    np.testing.assert_array_equal(read(content, missing=given("--missing", error)).X.isna(), GAPS)
    np.testing.assert_allclose(read(content, not_missing=given("--not-missing", error)).X, marked, 1e-6)


def test_two_codes_are_named_together(read):
    marked = np.where(GAPS, 99, np.where(GAPS[::-1], 88, ANSWERS))
    with pytest.raises(ValueError) as error:
        read(csv(marked))
    assert sorted(given("--missing", error)) == ["88", "99"]


def test_a_code_in_sparse_rows(read):
    rows = enumerate(np.where(GAPS, -999, MEASURED))
    content = "".join(
        f"{i % 2} " + " ".join(f"{j + 1}:{v}" for j, v in enumerate(row)) + "\n" for i, row in rows
    )
    with pytest.raises(ValueError, match="--missing=-999"):
        read(content)
    np.testing.assert_array_equal(np.isnan(read(content, missing=["-999"]).X.matrix.toarray()), GAPS)


HONEST = {
    "zeros": np.where(GAPS, 0, INTENSE),
    "floor": np.where(GAPS, 1, INTENSE),
    "small floor": np.where(GAPS, 0.001, MEASURED),
    "logarithm of a floor": np.where(GAPS, np.log2(1e-6), MEASURED),
    "whole logarithm": np.where(GAPS, -10, MEASURED),
    "floor in decibels": np.maximum(RANDOM.normal(-85, 15, (100, 6)).round(), -100),
    "ceiling": np.where(GAPS, 16000, MEASURED),
    "percent": np.where(GAPS, 100, ANSWERS),
    "scale to 99": RANDOM.integers(0, 100, (100, 6)),
    "signs": RANDOM.integers(-1, 2, (100, 6)),
    "one column": np.where(GAPS & (np.arange(6) == 0), 999, MEASURED),
    "counts": (RANDOM.pareto(0.9, (100, 2000)) * (RANDOM.random((100, 2000)) < 0.1)).round(),
    "around zero": (RANDOM.standard_t(2, (100, 2000)) * 20 + RANDOM.uniform(0, 400, 2000)).round(),
}


@pytest.mark.parametrize("name", HONEST)
def test_ordinary_values(read, name):
    np.testing.assert_array_equal(read(csv(HONEST[name])).X, HONEST[name])


def test_all_markers_are_listed_at_once(read):
    cells, markers = MEASURED.astype(object), ["<0.01", "< 0,5", "n.d.", "below LOD", ">100"]
    for column, marker in enumerate(markers):
        cells[GAPS[:, column], column] = marker
    table = frame(cells).assign(ticket=["A1", *range(99)], ward=list("ab") * 50, low="<0.2")
    content = table.to_csv(index=False)
    with pytest.raises(ValueError, match=r"column 1 \('x0'\): '<0.01' is text") as error:
        read(content, target="kind", drop=["ticket"])
    assert given("--missing", error) == [*markers, "<0.2"]
    dataset = read(content, target="kind", drop=["ticket"], missing=given("--missing", error))
    np.testing.assert_array_equal(dataset.X.iloc[:, :5].isna(), GAPS[:, :5])


@pytest.mark.parametrize("target", ["kind", None])
def test_skip_unlabelled(read, target):
    table = frame(MEASURED).assign(kind=["ill", "well", "", "NA"] * 25)
    table.insert(0, "ward", ["a", "b", "", "c"] * 25)
    with pytest.raises(ValueError, match=r"line 4.*no label \(50 such rows\); give --skip-unlabelled"):
        read(table.to_csv(index=False), target=target)
    dataset = read(table.to_csv(index=False), target=target, groups="ward", skip_unlabelled=True)
    np.testing.assert_array_equal(dataset.X, MEASURED[np.arange(100) % 4 < 2])
    assert dataset.groups.tolist() == [0, 1] * 25 and dataset.table.place(2) == "line 6"
    assert dataset.warnings[0].startswith("50 row(s) have no label, and are left out: line 4, line 5")


def test_a_second_axis_is_no_sample(read):
    waves = np.arange(400, 412)
    spectra = [[*(np.linspace(0, 1, 12) + i / 50).round(3), LABELS[i]] for i in range(20)]
    content = text([[*waves, "kind"], [*(1e7 / waves).round(), "unit"], *spectra])
    with pytest.raises(ValueError, match=r"line 2 .* give --header-rows 2"):
        read(content, header=True)
    assert (
        len(read(content, header_rows=2).y)
        == len(read(text([[*waves, "kind"], *spectra]), header=True).y)
        == 20
    )


def test_commas_that_pad_lines_of_semicolons(read):
    dataset = read("a;b;kind,,\n1,5;2,5;x\n1;2,5;y,\n1;2;x,,\n;;,,\n")
    assert (dataset.target, dataset.y.tolist(), dataset.X["a"].tolist()) == ("kind", list("xyx"), [1.5, 1, 1])


def test_a_far_off_value_in_a_numeric_target_alone_is_refused(read):
    rows = "".join(f"{i % 7},{-999 if i % 8 == 0 else 20 + i / 7}\n" for i in range(60))
    with pytest.raises(ValueError, match="-999 fills 8 cells"):
        read(f"dose,level\n{rows}", target="level")
