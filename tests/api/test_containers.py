"""The same table gives the same answer in any container, which is left as it was."""

import pickle
from decimal import Decimal

import numpy as np
import oracle
import pandas as pd
import pytest
from api_helpers import any_radius, fit_classifier, gridded
from numpy.testing import assert_array_equal
from scipy import sparse

import nbfast

pytestmark = any_radius
X, Y = gridded()
HOLES = np.random.default_rng(1).random(X.shape) < 0.15
GAPPED = np.where(HOLES, np.nan, X)
WORDS = np.array(list("abcdefghi"), object)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[:] = array
    return shifted


def unsorted_with_duplicates(table):
    """Each cell is stored as two entries, and the columns run backwards."""
    backwards = table.astype(int)[:, ::-1]
    entries = np.hstack([backwards - 1, np.ones_like(backwards)])
    columns = np.tile(np.arange(4)[::-1], 2 * len(table))
    return sparse.csr_array((entries.ravel(), columns, np.arange(len(table) + 1) * 8), shape=table.shape)


def frame_of(dtype):
    return lambda table: pd.DataFrame(table).astype(dtype)


def as_type(dtype):
    return lambda table: table.astype(dtype)


COMPLETE = {
    "C order": np.copy,
    "read-only": read_only,
    "Fortran": np.asfortranarray,
    "read-only Fortran": lambda table: read_only(table.T).T,
    "strided": lambda table: table.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "backwards": lambda table: table[::-1, ::-1].copy()[::-1, ::-1],
    "misaligned": misaligned,
    "matrix": lambda table: table.view(np.matrix),
    "unmasked": np.ma.array,
    "lists": np.ndarray.tolist,
    "tuples": lambda table: tuple(map(tuple, table)),
    "list of arrays": list,
    "decimals": lambda table: [list(map(Decimal, row)) for row in table.tolist()],
    **{name: as_type(name) for name in ("i1", "u1", "i4", "i8", "u8", "f2", "f4", ">f8", "g", "O")},
    **{
        f"{form}_{kind}": getattr(sparse, f"{form}_{kind}")
        for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
        for kind in ("array", "matrix")
    },
    "sparse duplicates": unsorted_with_duplicates,
    **{f"frame of {name}": frame_of(name) for name in ("f8", "f4", "i8", "Int64", "UInt8", "Float32", "O")},
    "frame of many types": frame_of({0: "Int8", 1: object, 2: "f4", 3: pd.SparseDtype(float, 0)}),
    "integer labels": lambda table: pd.DataFrame(table, columns=[3, 2, 1, 0]),
    "nested labels": lambda table: pd.DataFrame(table, columns=pd.MultiIndex.from_product([[0, 1], [0, 1]])),
    "repeated index": lambda table: pd.DataFrame(table, index=np.arange(len(table))[::-1] // 2),
}
WITH_GAPS = {
    "NaN": GAPPED,
    "float32": GAPPED.astype(np.float32),
    "None": np.where(HOLES, None, X).tolist(),
    "pd.NA": np.where(HOLES, np.array(pd.NA), X),
    "masked": np.ma.array(np.where(HOLES, np.inf, X), mask=HOLES),
    "masked integers": np.ma.array(X.astype(int), mask=HOLES),
    "list of masked rows": list(np.ma.array(X, mask=HOLES)),
    "sparse": sparse.csr_array(GAPPED),
    "nullable": pd.DataFrame(GAPPED).astype({0: "Int64", 1: "Float64", 2: object, 3: "UInt8"}),
}


def labelled_results(table, y=Y, **options):
    selection = nbfast.select_features(table, y, method="radius", **options)
    return [
        nbfast.neighbor_counts(table, y, **options),
        nbfast.leave_one_out(table, y, **options).proba,
        nbfast.neighborhood_score(table, y, **options),
        nbfast.approximations(table, y, **options).upper,
        nbfast.SubsetScorer(table, y, **options).score_candidates(),
        selection.features,
        selection.scores,
        fit_classifier(table, y, **options).predict_proba(table),
    ]


def geometry_results(table):
    return [
        nbfast.pairwise_distances(table),
        nbfast.radius_mask(X[:9], table, radius=4),
        nbfast.radius_graph(table, X[:9], radius=4).toarray(),
    ]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_array_equal(one, other, strict=True)


def snapshot(table):
    if isinstance(table, pd.DataFrame):
        return repr([table.columns, table.index, table.dtypes, table.to_numpy().tolist()])
    if sparse.issparse(table) and table.format in ("csr", "csc"):
        return pickle.dumps([table.data, table.indices, table.indptr])
    return pickle.dumps(table.toarray() if sparse.issparse(table) else table)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("convert", COMPLETE.values(), ids=COMPLETE)
def test_containers_of_numbers(convert):
    table = convert(X)
    before = snapshot(table)
    for options in ({}, {"scale": None, "radius": 3, "categorical_features": [1]}):
        assert_same(labelled_results(table, **options), labelled_results(X, **options))
    assert_same(geometry_results(table), geometry_results(X))
    assert snapshot(table) == before


@pytest.mark.parametrize("labels", [list("abaa"), [7, "b", 7, 7]])
def test_duplicate_column_labels(labels):
    """The estimators are left out: scikit-learn itself may refuse such a frame."""
    frame = pd.DataFrame(X, columns=labels).astype({"b": object})
    counts = nbfast.neighbor_counts(frame, Y, categorical_features=[2])
    assert_array_equal(counts, oracle.counts(X, Y, categorical_features=[2]))
    assert (
        nbfast.select_features(frame, Y, method="radius").scores
        == nbfast.select_features(X, Y, method="radius").scores
    )
    assert_same(geometry_results(frame), geometry_results(X))


@pytest.mark.parametrize("table", WITH_GAPS.values(), ids=WITH_GAPS)
@pytest.mark.parametrize("options", [{}, {"scale": "rank", "categorical_features": [1, 3]}], ids=str)
def test_containers_of_missing_values(table, options):
    before = snapshot(table)
    assert_array_equal(nbfast.neighbor_counts(table, Y, **options), oracle.counts(GAPPED, Y, **options))
    assert_same(labelled_results(table, **options), labelled_results(GAPPED, **options))
    assert snapshot(table) == before


@pytest.mark.parametrize("dtype", ["category", "string", "str", object])
def test_text_columns_are_categorical(dtype):
    frame = pd.DataFrame(GAPPED)
    frame[1] = pd.Series(WORDS[X[:, 1].astype(int)], dtype=dtype).mask(HOLES[:, 1])
    before, expected = snapshot(frame), labelled_results(GAPPED, categorical_features=[1])
    for table in (frame, frame.to_numpy(), frame.to_numpy().tolist()):
        assert_same(labelled_results(table), expected)
    assert snapshot(frame) == before


@pytest.mark.parametrize(
    "table",
    [
        WORDS[X.astype(int)].astype(str),
        WORDS[X.astype(int)].astype(bytes),
        X.astype(str),
        pd.DataFrame(X).astype(pd.CategoricalDtype(np.arange(20.0)[::-1])),
        pd.DataFrame(X).apply(lambda column: pd.cut(column, np.arange(-1, 9)).cat.as_unordered()),
    ],
    ids=["text", "bytes", "numerals", "declared", "intervals"],
)
def test_tables_of_categories(table):
    assert_same(labelled_results(table), labelled_results(X, categorical_features=range(4)))


@pytest.mark.parametrize(
    "convert",
    [np.copy, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix, pd.DataFrame, frame_of("boolean")],
)
def test_bools(convert):
    assert_same(labelled_results(convert(X > 4)), labelled_results((X > 4).astype(float)))
    assert_same(geometry_results(convert(X > 4)), geometry_results((X > 4).astype(float)))


def test_a_missing_bool_needs_no_scaling():
    frame = pd.DataFrame(X > 4).astype("boolean").mask(HOLES)
    expected = oracle.counts(np.where(HOLES, np.nan, X > 4), Y, radius=1)
    assert_array_equal(nbfast.neighbor_counts(frame, Y, radius=1, scale=None), expected)


@pytest.mark.parametrize(
    "listed",
    [
        "b",
        1,
        ["b"],
        {1},
        np.array(1),
        np.array(["b"]),
        np.array([1], np.uint8),
        pd.Index(["b"]),
        [False, True, False, False],
        np.arange(4) == 1,
        pd.Series([False, True, False, False], list("abcd")),
    ],
    ids=lambda listed: type(listed).__name__,
)
def test_ways_to_list_a_categorical_column(listed):
    counts = nbfast.neighbor_counts(pd.DataFrame(X, columns=list("abcd")), Y, categorical_features=listed)
    assert_array_equal(counts, oracle.counts(X, Y, categorical_features=[1]))


def test_an_integer_is_a_position_even_among_integer_labels():
    frame, expected = pd.DataFrame(X, columns=[3, 2, 1, 0]), oracle.counts(X, Y, categorical_features=[1])
    for listed in ([1], ["2"]):
        assert_array_equal(nbfast.neighbor_counts(frame, Y, categorical_features=listed), expected)


def test_a_listed_column_may_mix_numbers_and_text():
    table = X.astype(object)
    table[X[:, 1] == 3, 1] = "?"
    assert_same(*(labelled_results(each, categorical_features=[1]) for each in (table, X)))


def test_categories_are_matched_by_value_and_an_unseen_one_equals_nothing():
    train = pd.DataFrame({"color": pd.Categorical(["red", "red", "blue"])})
    new = pd.DataFrame({"color": pd.Categorical(["blue", "green", None, "red"], ["red", "green", "blue"])})
    proba = fit_classifier(train, [0, 0, 1], radius=0.5).predict_proba(new)
    assert proba[:, 0].tolist() == [0, 2 / 3, 2 / 3, 1]


def test_large_integer_categories_stay_apart():
    table = X.astype(np.int64) + 2**60
    assert_same(*(labelled_results(each, categorical_features=range(4)) for each in (table, X)))


def test_integers_do_not_wrap_and_float32_is_widened():
    assert nbfast.pairwise_distances(np.array([[-128], [127]], np.int8))[0, 1] == 255
    assert nbfast.pairwise_distances(np.array([[0], [0.1]], np.float32))[0, 1] == float(np.float32(0.1))


@pytest.mark.parametrize(
    "y",
    [
        Y.tolist(),
        read_only(Y.astype(np.intc)),
        Y.repeat(2)[::2],
        Y.astype(float),
        Y.astype(object),
        Y.astype(bytes).tolist(),
        [[-1, 2**63 + 1, 2**63 + 2][label] for label in Y],
        pd.Series(Y, index=np.arange(len(Y))[::-1]),
        pd.Series(Y, dtype="Int8"),
        pd.Series(WORDS[Y], dtype="string"),
        pd.Categorical(WORDS[Y], list("zcba")),
    ],
    ids=lambda y: f"{type(y).__name__}-{getattr(y, 'dtype', '')}",
)
def test_containers_of_labels(y):
    before = list(y)
    assert_same(labelled_results(X, y), labelled_results(X))
    assert list(y) == before


def test_labels_in_one_column():
    for y in (Y[:, None], pd.DataFrame({"class": Y})):
        assert_array_equal(nbfast.neighbor_counts(X, y), oracle.counts(X, Y))


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
@pytest.mark.parametrize("missing", [None, np.nan])
def test_a_missing_label_in_variable_width_text(missing):
    y = np.array(["a", missing, "b"], np.dtypes.StringDType(na_object=missing))
    with pytest.raises(ValueError, match=r"missing label.*row 1"):
        nbfast.neighbor_counts([[0], [1], [2]], y)
