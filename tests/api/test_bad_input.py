"""Each kind of bad input, on every public function that takes it."""

import datetime
from functools import partial

import numpy as np
import pandas as pd
import pytest
from api_helpers import any_radius, fit_classifier, fit_selector, gridded
from scipy import sparse

import nbfast

pytestmark = any_radius
X, Y = gridded(n_rows=30)


def fit_selector_cv(X, y, **options):
    return nbfast.NeighborhoodSelectorCV(**options).fit(X, y)


SEARCHES = [nbfast.select_features, fit_selector]
SCORING = [nbfast.neighborhood_score, nbfast.SubsetScorer, *SEARCHES]
VOTING = [nbfast.leave_one_out, fit_classifier, *SCORING]
LABELLED = [nbfast.neighbor_counts, nbfast.approximations, *VOTING]
RESAMPLING = [nbfast.evaluate, fit_selector_cv]
GEOMETRY = {
    "pairwise_distances": nbfast.pairwise_distances,
    "radius_mask": partial(nbfast.radius_mask, radius=1),
    "radius_graph": partial(nbfast.radius_graph, radius=1),
}
on_geometry = pytest.mark.parametrize("function", GEOMETRY.values(), ids=GEOMETRY)


def with_cell(value, dtype=object):
    table = X.astype(dtype)
    table[7, 2] = value
    return table


def with_label(value, labels=Y):
    return [*labels[:7].tolist(), value, *labels[8:].tolist()]


def named(table, columns="abcd"):
    return pd.DataFrame(table, columns=list(columns))


INFINITE, TEXT = with_cell(np.inf, float), Y.astype(str)
BAD_TABLES = {
    "infinity": (INFINITE, ValueError, "column 2 of X holds infinity in row 7"),
    "negative infinity": (with_cell(-np.inf, np.float32), ValueError, "column 2 .* infinity in row 7"),
    "infinite object": (with_cell(np.inf), ValueError, "column 2 .* infinity in row 7"),
    "sparse infinity": (sparse.csr_array(INFINITE), ValueError, "column 2 .* infinity in row 7"),
    "named infinity": (named(INFINITE), ValueError, "column 'c' of X holds infinity in row 7"),
    "repeated name": (named(INFINITE, "abaa"), ValueError, r"column 'a' \(position 2\) of X"),
    "integer name": (named(INFINITE, [1, 2, 3, 4]), ValueError, r"column 3 \(position 2\) of X"),
    "range": (np.where(X > 4, 1e308, -1e308), ValueError, "overflow"),
    "huge integer": (with_cell(10**400), ValueError, "column 2 .* overflow"),
    "question mark": (with_cell("?"), ValueError, r"column 2 .*'\?' in row 7"),
    "question mark in a list": (with_cell("?").tolist(), ValueError, r"column 2 .*'\?' in row 7"),
    "question mark in text": (with_cell("?", str)[:, 2:], ValueError, r"column 0 .*'\?' in row 7"),
    "mostly question marks": (np.where(X < 6, "?", X.astype(str))[:, 1:2], ValueError, r"'\?' in row"),
    "no rows": (X[:0], ValueError, "no rows"),
    "empty list": ([], ValueError, "no rows"),
    "empty frame": (named(X)[:0], ValueError, "no rows"),
    "no columns": (X[:, :0], ValueError, "no columns"),
    "1-D": (X[:, 0], ValueError, "2-D"),
    "3-D": (X[:, :, None], ValueError, "2-D"),
    "ragged": ([*X[:-1].tolist(), [1]], ValueError, "differ in length"),
    "None": (None, TypeError, "X must be an array.*not NoneType"),
    "path": ("table.csv", TypeError, "X must be an array.*not str"),
    "dict": ({"a": X[:, 0]}, TypeError, "X must be an array.*not dict"),
    "records": (named(X).to_records(), TypeError, "structured array"),
    "complex": (X + 1j, ValueError, "Complex"),
    "date cell": (with_cell(datetime.date(2020, 1, 1)), TypeError, "column 2 .* date in row 7"),
    "duration cell": (with_cell(np.timedelta64(99, "D")), TypeError, "column 2 .* timedelta64 in row 7"),
    "dict cell": (with_cell({}), TypeError, "column 2 .* dict in row 7"),
}
BAD_LABELS = {
    "short": (Y[:-1], ValueError, "30 rows.* 29 labels"),
    "long": (np.tile(Y, 2), ValueError, "30 rows.* 60 labels"),
    "empty": ([], ValueError, "30 rows.* 0 labels"),
    "one class": (["a"] * 30, ValueError, "one class"),
    "infinite": (with_label(np.inf), ValueError, "row 7 is inf"),
    "None": (with_label(None), ValueError, "missing label.*row 7"),
    "NaN": (with_label(np.nan), ValueError, "missing label.*row 7"),
    "NaN in text": (with_label(np.nan, TEXT), ValueError, "missing label.*row 7"),
    "masked": (np.ma.masked_equal(with_label(9), 9), ValueError, "missing label.*row 7"),
    "nullable": (pd.Series(with_label(None), dtype="Int64"), ValueError, "missing label.*row 7"),
    "string": (pd.Series(with_label(None, TEXT), dtype="string"), ValueError, "missing label.*row 7"),
    "category": (pd.Categorical(with_label(None, TEXT)), ValueError, "missing label.*row 7"),
    "text and numbers": (with_label("1"), TypeError, "mixes text and numbers: '1' in row 7"),
    "bytes and numbers": (with_label(b"1"), TypeError, "mixes bytes and numbers: b'1' in row 7"),
    "text and bytes": (with_label(b"1", TEXT), TypeError, "mixes text and bytes.*b'1' in row 7"),
    "two columns": (np.c_[Y, Y], ValueError, "1d array"),
    "absent": (None, ValueError, "y is None"),
    "a column's name": ("class", ValueError, "y must be an array.*not str"),
    "sparse": (sparse.csr_array(Y[:, None]), TypeError, "sparse"),
}
BAD_RADII = [(-0.1, ValueError), (np.nan, ValueError), (np.inf, ValueError), (10**400, ValueError)]
BAD_RADII += [("0.1", TypeError), (True, TypeError), ([0.1], TypeError)]
BAD_SHARED_OPTIONS = [
    ({"metric": "cosine"}, ValueError, "metric must be one of 'euclidean'.*not 'cosine'"),
    ({"metric": ["euclidean"]}, ValueError, "metric must be one of"),
    ({"n_jobs": 0}, ValueError, "n_jobs"),
    ({"n_jobs": 1.5}, TypeError, "n_jobs"),
    ({"n_jobs": True}, TypeError, "n_jobs"),
    ({"radios": 0.1}, TypeError, "radios"),
]
BAD_OPTIONS = [
    *BAD_SHARED_OPTIONS,
    *[
        ({name: value}, error, f"^{name} must be")
        for name in ("radius", "relative_radius")
        for value, error in BAD_RADII
    ],
    ({"relative_radius": 1.01}, ValueError, "between 0 and 1"),
    ({"radius": 0.1, "relative_radius": 0.1}, ValueError, "not both"),
    ({"radius": 0, "relative_radius": 0}, ValueError, "not both"),
    ({"scale": "standard"}, ValueError, "scale must be one of"),
    ({"scale": False}, ValueError, "scale must be one of"),
    ({"categorical_features": [4]}, ValueError, "index 4 is out of range"),
    ({"categorical_features": [-1]}, ValueError, "index -1 is out of range"),
    ({"categorical_features": ["z"]}, ValueError, "no columns named 'z'"),
    ({"categorical_features": [True, False]}, ValueError, "mask has 2 entries"),
    ({"categorical_features": [0, 1, 0, 0]}, ValueError, "given twice"),
    ({"categorical_features": [1.0]}, TypeError, "a name or an index"),
]


def refused(functions, error, message, *arguments, **options):
    for function in functions:
        with pytest.raises(error, match=message):
            function(*arguments, **options)
            pytest.fail(f"{function} accepted it")


@pytest.mark.parametrize(("table", "error", "message"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_bad_table(table, error, message):
    refused(LABELLED + RESAMPLING, error, message, table, Y)
    refused(GEOMETRY.values(), error, message, table)


@pytest.mark.parametrize(("labels", "error", "message"), BAD_LABELS.values(), ids=BAD_LABELS)
def test_bad_labels(labels, error, message):
    refused(LABELLED + RESAMPLING, error, message, X, labels)


@pytest.mark.parametrize("labels", [with_label(0.5), np.array(with_label(0.5), object)])
def test_fractions_are_no_classes(labels):
    refused([*SEARCHES, nbfast.evaluate], ValueError, "continuous.*row 7", X, labels, task="classification")
    others = [function for function in LABELLED + RESAMPLING if function not in (*SEARCHES, nbfast.evaluate)]
    refused(others, ValueError, "continuous.*row 7|takes only classes", X, labels)


@pytest.mark.parametrize(("options", "error", "message"), BAD_OPTIONS, ids=lambda value: str(value)[:40])
def test_bad_option(options, error, message):
    refused([*LABELLED, nbfast.evaluate], error, message, X, Y, **options)


@pytest.mark.parametrize(("options", "error", "message"), BAD_SHARED_OPTIONS, ids=str)
def test_bad_option_of_geometry(options, error, message):
    refused(GEOMETRY.values(), error, message, X, **options)


@pytest.mark.parametrize(("radius", "error"), [*BAD_RADII, (None, TypeError)], ids=lambda v: str(v)[:20])
def test_bad_radius_of_geometry(radius, error):
    refused([nbfast.radius_mask, nbfast.radius_graph], error, "radius must be", X, radius=radius)


@pytest.mark.parametrize(
    ("functions", "option"), [(VOTING, "on_empty"), (SCORING, "criterion"), (SEARCHES, "stop")]
)
@pytest.mark.parametrize("value", ["unknown", 1, ["auc"]], ids=str)
def test_unknown_choice(functions, option, value):
    refused(functions, ValueError, f"{option} must be one of", X, Y, **{option: value})


def test_only_the_criterion_may_be_none():
    assert nbfast.neighborhood_score(X, Y, criterion=None) == nbfast.neighborhood_score(X, Y, criterion="auc")
    refused(VOTING, ValueError, "on_empty must be one of", X, Y, on_empty=None)
    refused(SEARCHES, ValueError, "stop must be one of", X, Y, stop=None)


def test_include_self_is_a_flag():
    refused(
        [nbfast.neighbor_counts], TypeError, "include_self must be True or False", X, Y, include_self="no"
    )


def test_options_are_keyword_only():
    functions = [f for f in LABELLED if f not in (fit_classifier, fit_selector)]
    refused([*functions, *GEOMETRY.values()], TypeError, "positional", X, Y, 0.1)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA], ids=str)
def test_a_missing_number_needs_scaling(missing):
    message = "column 2 of X has a missing value .* row 7"
    refused(LABELLED, ValueError, message, with_cell(missing), Y, scale=None)
    refused(GEOMETRY.values(), ValueError, message, with_cell(missing))


@pytest.mark.parametrize(
    "options", [{"scale": None}, {"scale": "rank"}, {"categorical_features": [2]}], ids=str
)
def test_infinity_is_refused_under_every_reading(options):
    refused(LABELLED, ValueError, "column 2 of X holds infinity in row 7", INFINITE, Y, **options)
    refused([fit_classifier(X, Y, **options).predict], ValueError, "infinity in row 7", INFINITE)


def test_distances_that_would_overflow():
    refused(LABELLED, ValueError, "overflow.*column 2", with_cell(1e200, float), Y, scale=None)
    refused(GEOMETRY.values(), ValueError, "overflow", [[1e200]], [[-1e200]])
    refused([fit_classifier(X, Y).predict], ValueError, "overflow.*column 2", with_cell(1e200, float))


@on_geometry
def test_bad_second_table(function):
    refused([function], ValueError, "X has 4 columns, but Y has 3", X, X[:, :3])
    refused([function], ValueError, "column 2 of Y holds infinity in row 7", X, INFINITE)
    refused([function], ValueError, "Y has no rows", X, X[:0])


@on_geometry
@pytest.mark.parametrize("labels", ["abcd", range(4)])
def test_second_table_with_reordered_columns(function, labels):
    frame = named(X, labels)
    refused([function], ValueError, "another order: at position 1", frame, frame.iloc[:, [0, 2, 1, 3]])
    assert function(frame, named(X, "wxyz")).shape == (30, 30)


@pytest.mark.parametrize(
    ("columns", "error", "message"),
    [
        ({"a": False, "b": True}, TypeError, "not dict"),
        (b"\x01", TypeError, "not bytes"),
        (pd.Series([True, False, False, False], list("dcba")), ValueError, "another order"),
    ],
)
def test_categorical_features_that_would_be_misread(columns, error, message):
    refused(LABELLED, error, message, named(X), Y, categorical_features=columns)


def test_a_repeated_name_chooses_no_column():
    refused(LABELLED, ValueError, "2 columns named 'a'", named(X, "abac"), Y, categorical_features=["a"])


@pytest.mark.parametrize("table", [np.ones((30, 2)), np.full((30, 2), np.nan), [["a"]] * 30])
def test_no_column_to_select_from(table):
    refused(SEARCHES + RESAMPLING, ValueError, "usable", table, Y)
