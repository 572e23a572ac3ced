"""The kernels that read a table where it lies, in any precision and layout."""

import numpy as np
import pytest
import soft_oracle as oracle
from numpy.testing import assert_allclose, assert_array_equal

from nbfast._base.arrays import gather
from nbfast._base.workers import Workers
from nbfast._data.points import Bounds
from nbfast._kernels import dispatch
from nbfast._kernels.soft.block import from_panels, make_panels

LAYOUTS = {
    "by column": np.ascontiguousarray,
    "by row": np.asfortranarray,
    "strided": lambda values: values.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
}
SHAPES = [(1, 1), (1, 40), (5, 2), (16, 16), (17, 33), (35, 15), (3, 100)]


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture(params=LAYOUTS)
def lay_out(request, dtype):
    return lambda values: LAYOUTS[request.param](values.astype(dtype))


@pytest.mark.parametrize("shape", SHAPES)
def test_bounds_pass_over_gaps_and_tell_them_from_infinities(lay_out, shape):
    random = np.random.default_rng(0)
    for odd in (np.nan, np.inf, -np.inf, random.choice([np.nan, np.inf, -np.inf], shape)):
        for share in (0, 0.03, 0.5, 1):
            values = lay_out(np.where(random.random(shape) < share, odd, random.normal(size=shape)))
            expected = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1), np.isnan(values).any(axis=1)
            assert_array_equal(Bounds.of(values), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_gathered_cells(lay_out, shape):
    random = np.random.default_rng(0)
    values = lay_out(random.normal(size=shape))
    columns, rows = (random.integers(n, size=n + 1) for n in shape)
    found = gather(values, columns, rows)
    assert found.dtype == np.float64 and found.flags.c_contiguous
    assert_array_equal(found, values[columns][:, rows])


def standardised(kernels, values, rows):
    columns, scales = np.arange(len(values)), np.zeros((len(values), 5))
    kernels.fit_scales(values, columns, rows, np.zeros(len(values), np.uint8), scales, 0, len(values))
    return scales, from_panels(make_panels(values, columns, rows, scales, Workers(2)), len(rows))


@pytest.mark.parametrize("shape", SHAPES)
def test_coordinates_of_some_rows_are_the_same_on_every_instruction_set(isa, lay_out, shape):
    random = np.random.default_rng(0)
    values, rows = lay_out(random.standard_cauchy(shape)), random.permutation(shape[1])[shape[1] // 9 :]
    scales, found = standardised(dispatch.soft, values, rows)
    expected = [oracle.coordinates(column, rows % 2) for column in values[:, rows].astype(float)]
    assert_allclose(found, expected, rtol=0, atol=1e-6)
    assert_array_equal(scales, standardised(dispatch.load("soft", "baseline"), values, rows)[0])
