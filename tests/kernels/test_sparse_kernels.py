"""The sparse kernels against the dense ones, which have oracles of their own."""

from dataclasses import replace

import numpy as np
import pytest
from generated_sparse import FORMS, counts
from numpy.testing import assert_allclose, assert_array_equal
from test_relevance_kernels import unexplained

from nbfast._base.arrays import gather
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.points import Bounds
from nbfast._kernels.relevance.coded import Coded
from nbfast._kernels.soft.block import make_panels, pad
from nbfast._kernels.soft.sparse import Entries, SparseBlock
from nbfast._kinship.folding import fold
from nbfast._kinship.kinship import Kinship
from nbfast._methods.soft.blocks import make_whole_blocks
from nbfast._methods.soft.method import SoftMethod
from nbfast._tables.guards import Precautions
from nbfast._tables.table import Input, read_table
from nbfast._targets.numbers.target import Numbers

N_COLUMNS, CATEGORICAL = 300, [8, 9, 10]
EVERY = np.arange(N_COLUMNS)


def awkward(seed, n_rows):
    random, X = np.random.default_rng(seed), counts(seed, n_rows, N_COLUMNS)
    X[:, 0], X[:, 1], X[:, 2], X[:, 3] = 0, 5, random.integers(1, 99, n_rows), -X[:, 3]
    X[:, 4] = random.integers(-2, 3, n_rows) * (random.random(n_rows) < 0.3)
    X[:, 8:11] = random.integers([0, -1, 1], 4, (n_rows, 3)) * (random.random((n_rows, 3)) < [0.3, 0.3, 1])
    X[:, [5, 6, 9]] = np.where(random.random((n_rows, 3)) < [0.1, 0.9, 0.1], np.nan, X[:, [5, 6, 9]])
    X[0, 7], X[1] = 2.0**40, 0
    return X.astype("f4" if seed % 2 else "f8")


@pytest.fixture(params=enumerate(FORMS.values()), ids=FORMS)
def twins(request):
    seed, form = request.param
    X = awkward(seed, [37, 160, 301][seed % 3])
    return seed, X, form(X)


def tables(seed, *both):
    random, n = np.random.default_rng(seed), both[0].shape[0]
    y, weights = np.arange(n) % (2 + seed % 3), random.exponential(size=n) + 0.1 if seed % 2 else None
    numbers, kinship = Numbers.of(y + random.normal(size=n)), Kinship(np.arange(n) % [n, 7][seed % 4 == 1])
    for X in both:
        table = read_table(X, y, Input(categorical_features=CATEGORICAL), SoftMethod().geometry)
        table = replace(table, weights=weights, precautions=Precautions({}, kinship))
        yield replace(table, target=numbers) if seed in (2, 5) else table


def test_cells_and_bounds(twins):
    _, X, matrix = twins
    before, values = matrix.copy(), Columns(matrix).sparse()
    columns, rows = np.array([9, 5, 5, 299, 0]), np.array([3, 0, 3, 36])
    assert_array_equal(gather(values, columns, rows), X.T[columns[:, None], rows])
    assert_array_equal(values[:], X.T)
    assert_array_equal(values[4], X[:, 4])
    assert_array_equal(Bounds.of(values), Bounds.of(X.T))
    assert_array_equal(matrix.data, before.data)  # the caller's entries are not even sorted


def test_folding(twins):
    dense, thin = (fold(t.points.columns, t.encoding, np.array(t.usable)) for t in tables(*twins))
    assert dense.shape[0] == 48
    assert_allclose(thin, dense, atol=1e-9)


@pytest.mark.parametrize("block_rows", [None, 18])
def test_soft_votes_and_slopes(isa, twins, block_rows):
    dense_table, table = tables(*twins)
    sample, one, two = SoftMethod().population(table).draw(block_rows, 10**6), Workers(1), Workers(2)
    dense_blocks, dense_scales = make_whole_blocks(dense_table, sample, one)
    blocks, scales = make_whole_blocks(table, sample, two)
    dense, block = dense_blocks[-1], blocks[-1]
    assert isinstance(block, SparseBlock) and not isinstance(dense, SparseBlock)
    assert_allclose(scales[:, 1:], dense_scales[:, 1:], rtol=1e-7, atol=1e-12)
    assert_allclose(block.cells(EVERY), dense.cells(EVERY), atol=1e-5)

    random, widths, everyone = np.random.default_rng(0), np.float32([10, 40, 90]), slice(None)
    vectors = random.normal(size=(len(block.weights), 3)).astype("f4")
    vectors[block.n_rows :] = 0
    for power in 1, 2:
        expected = dense.cells(EVERY) ** power @ vectors[: dense.n_rows]
        assert_allclose(
            [b.products(vectors, EVERY, power) for b in (block, dense)], [expected] * 2, atol=1e-3
        )
    for columns, n_shared in (EVERY[2:], N_COLUMNS - 2), (EVERY[:20], 17):
        found, expected = (b.losses(everyone, columns, n_shared, widths, 1, two) for b in (block, dense))
        assert_allclose(found, expected, atol=1e-4 * abs(expected).max())

    rows = pad(np.arange(21))
    queries = Entries.of_rows(table.points.columns.matrix[rows], scales)
    panels = make_panels(dense_table.points.columns, EVERY, rows, scales, one)
    expected = dense.class_votes(panels, EVERY, widths, one)
    assert_allclose(block.class_votes(queries, EVERY, widths, two), expected, atol=2e-3)

    columns = np.r_[np.setdiff1d(EVERY[::2], CATEGORICAL), CATEGORICAL]
    given = everyone, columns, random.uniform(0.05, 1, len(columns)).astype("f4"), 0.3, 0.2
    expected = dense.weight_slopes(*given, one)
    assert_allclose(found := block.weight_slopes(*given, two), expected, atol=1e-3 * abs(expected).max())
    assert_array_equal(found, block.weight_slopes(*given, one))


@pytest.mark.parametrize("n_groups", [0, 12])
def test_codes_pair_sums_and_tests_of_relevance(isa, twins, n_groups):
    seed, X, matrix = twins
    random, n, workers = np.random.default_rng(seed), len(X), Workers(2)
    more, categorical = random.normal(size=(2, n)), np.isin(np.arange(N_COLUMNS + 2), [8, 10])
    dense, coded = (Coded.of(v, categorical, workers, more) for v in (X.T, Columns(matrix).sparse()))
    assert_array_equal([coded.codes[j] for j in range(len(categorical))], dense.codes)
    assert_array_equal(coded.features, dense.features)
    features = coded.own(range(12))
    assert_array_equal(coded.by_row(features, slice(3, 30)), dense.by_row(features, slice(3, 30)))
    responses = random.normal(1, size=(5, n))
    assert_allclose(coded.pair_sums(responses, workers), dense.pair_sums(responses, workers), 1e-3, 1e-2)
    left = unexplained(
        np.arange(n) % 3, True, np.arange(n) // 3 % n_groups if n_groups else np.arange(n), more
    )
    assert_array_equal(*(one.log_p_values(left.alone, EVERY, workers) for one in (coded, dense)))


def test_pair_sums_of_a_column_with_more_filled_cells_than_a_block(isa):
    random = np.random.default_rng(0)
    X, responses = random.poisson([0.01, 2], (9000, 2)) * 1.0, random.normal(size=(16, 9000))
    both = X.T, Columns(FORMS["csr"](X)).sparse()
    dense, thin = (Coded.of(v, np.zeros(2, bool), Workers(1)).pair_sums(responses, Workers(1)) for v in both)
    assert_allclose(thin, dense, 1e-3, 0.1)
