"""The traps that fake a good result, and their harmless look-alikes."""

import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from shared import SHARED, load_shared, needs_shared
from sklearn.model_selection import GroupKFold

import nbfast
from nbfast._data.table import read_table
from nbfast._selection.copies import warn_of_copies
from nbfast._selection.splits import split_rows

N = 240
RANDOM = np.random.default_rng(0)
PATIENT = np.arange(N) // 6
Y = RANDOM.permutation(np.arange(N // 6) % 2)[PATIENT]
NOISE = pd.DataFrame(RANDOM.normal(size=(N, 3)), columns=["a", "b", "c"])
SHUFFLE = RANDOM.permutation(N)
DAYS = pd.date_range("2020-01-01", periods=N)


def said(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments, **options)
    found = [warning for warning in caught if warning.category is nbfast.DataWarning]
    assert all(warning.filename == __file__ or "sklearn" in warning.filename for warning in found)
    return [str(warning.message) for warning in found]


def said_of(name, column, y=Y, **options):
    return said(nbfast.select_features, NOISE.assign(**{name: column}), y, max_features=1, **options)


IDS = {
    "text": ("who", [f"{i:04}-AB" for i in SHUFFLE]),
    "padded digits": ("who", [f"{i:04}" for i in SHUFFLE]),
    "named digits": ("customerID", [str(i + 1) for i in SHUFFLE]),
    "category": ("who", pd.Categorical(SHUFFLE)),
    "counter": ("n", SHUFFLE + 1),
    "rising": ("n", np.arange(N) ** 2),
    "named": ("sample_id", SHUFFLE % 200 * 17),
    "saved index": ("Unnamed: 0", SHUFFLE * 17),
}


@pytest.mark.parametrize("options", [{"criterion": "dependency"}, {"method": "soft"}, {"scale": "rank"}])
@pytest.mark.parametrize(("name", "column"), IDS.values(), ids=IDS)
def test_a_row_id(name, column, options):
    (message,) = said_of(name, column, **options)
    assert message.startswith(f"column {name!r} of X looks like a row id") and "leave it out" in message


@pytest.mark.parametrize(
    "call",
    [
        nbfast.leave_one_out,
        nbfast.SubsetScorer,
        nbfast.evaluate,
        nbfast.NeighborhoodClassifier().fit,
        nbfast.NeighborhoodSelectorCV().fit,
        nbfast.NeighborhoodModel().fit,
        nbfast.NeighborhoodModel(method="radius").fit,
    ],
)
def test_every_way_in_warns_once(call):
    (message,) = said(call, NOISE.assign(who=IDS["text"][1]), Y)
    assert "row id" in message


def test_many_columns_of_one_kind_make_one_line():
    X = pd.DataFrame({f"m{j}": RANDOM.random(N).round(2).astype(str) for j in range(30)})
    (message,) = said(nbfast.neighbor_counts, X, Y)
    assert message.startswith("each of column 'm0' of X, column 'm1'") and " and 25 more holds" in message


CODES = {
    "text": ("who", np.array([f"P{code}" for code in PATIENT]), Y),
    "numbers": ("who", PATIENT * 7 + 1000, Y),
    "named, in the order of the label": ("patient", PATIENT, PATIENT < 15),
    "most come once": (
        "who",
        np.where(PATIENT < 8, np.arange(N) + 99, PATIENT).astype(str).astype(object) + "x",
        Y,
    ),
    "with gaps": ("who", np.where(SHUFFLE < 20, np.nan, PATIENT), Y),
    "one stray label": ("who", PATIENT, Y ^ (np.arange(N) == 8)),
}


@pytest.mark.parametrize("order", [np.arange(N), SHUFFLE], ids=["in runs", "shuffled"])
@pytest.mark.parametrize(("name", "column", "y"), CODES.values(), ids=CODES)
def test_a_patient_code_that_decides_the_label(name, column, y, order):
    (message,) = said_of(name, column[order], y[order])
    assert message.startswith(f"column {name!r} of X looks like a code for a patient") and "groups" in message


def test_a_code_of_two_rows_each_is_found_in_a_long_table():
    random = np.random.default_rng(1)
    code = random.permutation(40_000) // 2
    X, y = np.column_stack([random.random(len(code)), code]), random.integers(0, 2, 20_000)[code]
    (message,) = said(nbfast.select_features, X, y, method="soft", max_rows=500)
    assert message.startswith("column 1 of X looks like a code")


def test_groups_settle_a_patient_code():
    X = NOISE.assign(who=PATIENT)
    assert len(said(nbfast.evaluate, X, Y)) == 1
    assert said(nbfast.evaluate, X, Y, groups=PATIENT) == []
    assert said(nbfast.select_features, X, Y, method="soft", groups=PATIENT) == []
    assert said(nbfast.NeighborhoodSelectorCV(cv=GroupKFold()).fit, X, Y, groups=PATIENT) == []


TEXTS = {
    "fractions": (NOISE.a.round(2).astype(str), "numbers"),
    "few fractions": (np.array(["0.31", "1.7", "2.05"])[SHUFFLE % 3], "numbers"),
    "counts": ((SHUFFLE % 50).astype(str), "numbers"),
    "bytes": (NOISE.a.round(2).astype(str).str.encode("ascii"), "numbers"),
    "category": (NOISE.a.round(2).astype(str).astype("category"), "numbers"),
    "decimal commas": ([f"{i % 9},{i % 7}" for i in SHUFFLE], "numbers"),
    "percent": ([f"{i % 40}%" for i in SHUFFLE], "numbers"),
    "money": ([f"${i % 40},000" for i in SHUFFLE], "numbers"),
    "ISO dates": (DAYS.strftime("%Y-%m-%d"), "dates"),
    "other dates": (DAYS.strftime("%d.%m.%Y %H:%M"), "dates"),
    "dates in words": (DAYS.strftime("%d %b %Y"), "dates"),
    "American dates in words": (DAYS.strftime("%B %d, %Y"), "dates"),
}


@pytest.mark.parametrize(("column", "kind"), TEXTS.values(), ids=TEXTS)
def test_numbers_and_dates_stored_as_text(column, kind):
    (message,) = said_of("dose", column)
    assert message.startswith(f"column 'dose' of X holds {kind} stored as text") and "pandas.to_" in message


def test_text_that_is_listed_as_categorical_is_believed():
    assert said_of("dose", TEXTS["counts"][0], categorical_features="dose") == []


HARMLESS = {
    "an age that decides the label": (SHUFFLE % 60 + 20, SHUFFLE % 60 > 25),
    "a ward that does not, in a sorted table": ([f"w{i % 10}" for i in SHUFFLE], np.arange(N) < N / 2),
    "patients whose labels vary": (PATIENT, SHUFFLE % 2),
    "a few kinds that decide the label": ([f"k{i % 6}" for i in SHUFFLE], SHUFFLE % 2),
    "distinct whole measurements": (SHUFFLE**2, Y),
    "rising fractions": (np.linspace(0, 100, N), Y),
    "rising dates": (DAYS, Y),
    "a few codes as text": ((SHUFFLE % 4).astype(str), Y),
    "postal codes": ([f"0{i % 20 + 2100}" for i in SHUFFLE], Y),
    "24 numbered classes": (0, SHUFFLE % 24),
    "numbered classes, one absent": (0, SHUFFLE % 24 + (SHUFFLE % 24 > 9)),
    "40 named classes": (0, [f"c{i % 40}" for i in SHUFFLE]),
}


@pytest.mark.parametrize(("column", "y"), HARMLESS.values(), ids=HARMLESS)
def test_no_false_alarm(column, y):
    assert said_of("x", column, y) == []


@pytest.mark.parametrize("name", ["patient_age", "body_mass_index"])
def test_names_that_only_resemble_those_of_codes(name):
    age = SHUFFLE % 200 + 20
    assert said_of(name, age, age > 90) == said_of(name, age % 50, age % 50 > 20) == []
    assert "stored as text" in said_of(name, (age / 8).astype(str))[0]


def test_columns_of_ranks_are_no_ids():
    assert said(nbfast.neighbor_counts, NOISE.assign(d=NOISE.a * NOISE.b).rank(), Y) == []


@pytest.mark.parametrize(
    "y",
    [
        RANDOM.exponential(60, N).astype(int),
        RANDOM.integers(18, 60, N) * 1.0,
        np.sqrt(SHUFFLE * 3).astype(int),
        (SHUFFLE % 50).astype("m8[m]"),
    ],
    ids=["minutes", "ages", "from zero", "durations"],
)
def test_a_target_that_is_a_quantity(y):
    (message,) = said(nbfast.neighbor_counts, NOISE, y)
    assert message.startswith(f"y looks like a quantity: each of its {len(set(y))} numbers")


def oversampled(X):
    rows = np.r_[np.arange(200), np.repeat(np.arange(200, 220), 9)]
    return np.asarray(X)[rows], np.where(rows < 200, "well", "ill"), rows


@pytest.mark.parametrize("X", [NOISE, RANDOM.integers(0, 2, (N, 12))], ids=["continuous", "binary"])
@pytest.mark.parametrize("call", [nbfast.evaluate, nbfast.NeighborhoodSelectorCV(max_features=2).fit])
def test_copies_in_different_folds(call, X):
    X, y, rows = oversampled(X)
    (message,) = said(call, X, y)
    assert message.startswith("equal rows lie in different folds: 100% of the held-out rows of class 'ill'")
    assert said(call, X, y, groups=rows) == []


def test_a_table_appended_to_itself():
    (message,) = said(nbfast.evaluate, pd.concat([NOISE, NOISE]), np.tile(Y, 2), method="soft", repeats=2)
    assert "equal rows" in message


@pytest.mark.parametrize("shape", [(N, 1), (N, 3), (2000, 7)])
def test_rows_that_coarse_columns_make_equal_are_no_copies(shape):
    X = np.random.default_rng(2).integers(0, 3, shape)
    assert said(nbfast.evaluate, X, X[:, 0] > 0, max_features=1) == []


@pytest.mark.parametrize("kind", [nbfast.NeighborhoodClassifier, nbfast.NeighborhoodModel])
def test_categories_that_fit_never_saw(kind):
    X = pd.DataFrame({"ward": np.array(["x", "y"])[Y], "site": np.array(["p", "q"])[SHUFFLE % 2]})
    fitted = (kind(n_features_to_select=2) if kind is nbfast.NeighborhoodModel else kind()).fit(X, Y)
    assert said(fitted.predict, pd.DataFrame({"ward": ["x", None], "site": "p"})) == []
    (message,) = said(fitted.predict, pd.DataFrame({"ward": ["x", "z"], "site": "p"}))
    assert (
        message.startswith("column 'ward' of X has values that fit never saw") and ": 'z'. Check" in message
    )
    (message,) = said(fitted.predict, pd.DataFrame({"ward": ["x", "z"], "site": "r"}))
    assert message.startswith("each of column 'site' of X, column 'ward' of X has values")


def test_categories_of_another_type_are_all_unseen():
    fitted = nbfast.NeighborhoodClassifier(categorical_features=0).fit(np.sort(Y)[:, None] + 1, np.sort(Y))
    (message,) = said(fitted.predict, [["1"], ["2"]])
    assert "'1', '2'. None of its values was seen: fit had 1, 2." in message


@pytest.mark.parametrize("kind", [nbfast.NeighborhoodSelector, nbfast.NeighborhoodModel])
def test_integer_categories_lose_their_type_in_an_array(kind):
    X = NOISE.assign(shop=pd.Categorical(SHUFFLE % 40))
    fitted = kind(fixed_features="shop").fit(X, Y)
    (message,) = said(fitted.transform, X)
    assert message.startswith("column 'shop' of X holds categories") and "set_output" in message
    if find_spec("polars"):
        assert said(fitted.set_output(transform="polars").transform, X) == [message]
    assert said(fitted.set_output(transform="pandas").transform, X) == []


@needs_shared
def test_the_public_sets_raise_no_alarm():
    def look(X, y):
        table = read_table(X, y, "euclidean", "minmax", None, False)
        warn_of_copies(table, split_rows(X, table, 5, None, 0))

    names = [path.name.partition(".")[0] for path in (SHARED / "data").glob("*.csv*")]
    assert len(names) > 40
    assert {name: found for name in names if (found := said(look, *load_shared(name)))} == {}
