import numpy as np
import pytest
import soft_oracle as oracle
from awkward_rows import SEEDS, THREADS
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nbfast._base.workers import Workers
from nbfast._kernels.soft.block import to_panels
from nbfast._methods.soft import ridge
from nbfast._methods.soft.landmarks import Basis, Landmarks, bend
from nbfast._methods.soft.ridge import CurvedRidge, LinearRidge, Terms, commonest_levels

COUNTS = st.sampled_from([1, 2, 15, 16, 17, 35])


def caps_of(categorical):
    return np.where(categorical, np.sqrt(3), np.inf)


@settings(max_examples=40)
@given(SEEDS, st.sampled_from([1, 15, 17, 70]), st.integers(1, 9), THREADS)
def test_similarities_to_landmarks(isa, seed, n_rows, n_columns, n_jobs):
    random, workers = np.random.default_rng(seed), Workers(n_jobs)
    rows, landmarks = (random.normal(size=(n, n_columns)).astype(np.float32) for n in (n_rows, 23))
    categorical, reaches = random.random(n_columns) < 0.3, 10 ** random.uniform(-1, 1, 2)
    curves = np.sort(random.normal(size=(n_columns, 2, 4)).astype(np.float32)).repeat([1, 2, 1, 3], axis=2)
    places = np.transpose(list(map(np.interp, rows.T, curves[:, 0], curves[:, 1])))
    some = random.permutation(n_columns)[: random.integers(1, n_columns + 1)]
    expected = oracle.similarities(
        np.where(categorical, rows, places)[:, some], landmarks[:, some], caps_of(categorical)[some], reaches
    )
    basis = Basis.of(landmarks, categorical, reaches)._replace(columns=some)
    bent, sums = bend(to_panels(rows), curves, categorical, workers), random.normal(size=(3, 23)).astype("f4")
    assert_allclose(basis.add_up(bent, sums, workers)[:, :n_rows], sums @ expected, rtol=0, atol=1e-4)


@settings(max_examples=30)
@given(SEEDS, st.sampled_from([40, 257, 700]), COUNTS, COUNTS, st.sampled_from([2, 64]))
def test_the_curved_regression_solves_its_weighted_problem(isa, seed, n_rows, n_landmarks, n_outputs, chunk):
    random, categorical = np.random.default_rng(seed), np.array([False, False, True])
    rows, responses = random.normal(size=(n_rows, 3)).astype("f4"), random.normal(size=(n_outputs, n_rows))
    weights, panels, penalties = random.random(n_rows) + 0.1, to_panels(rows), np.array([0.3, 3])
    landmarks = Landmarks(panels, n_rows, n_landmarks, categorical)
    basis = landmarks.basis(np.arange(3))
    terms, among = (
        oracle.similarities(each, landmarks.values, caps_of(categorical), basis.reaches)
        for each in (rows, landmarks.values)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ridge, "CHUNK_PANELS", chunk)
        found = CurvedRidge(panels, responses, weights, basis, Workers(1)).predict(panels, penalties)
    spreads = (terms - among.mean(axis=0)[:, None]) ** 2 @ weights / weights.mean()
    margins = ridge.NOISE * np.sqrt(n_landmarks) * spreads
    weighted, among = terms * weights / weights.mean(), among + ridge.ROUNDING * np.eye(n_landmarks)
    products = weighted @ terms.T + np.diag(margins)
    for penalty, made in zip(penalties, found, strict=True):
        expected = np.linalg.solve(products + penalty * among, weighted @ responses.T).T @ terms
        assert_allclose(made[:, :n_rows], expected, rtol=0, atol=1e-3)


def test_the_curved_regression_is_the_same_on_any_number_of_threads(isa):
    random = np.random.default_rng(0)
    panels, responses = to_panels(random.normal(size=(3000, 4)).astype("f4")), random.normal(size=(2, 3000))
    basis = Landmarks(panels, 3000, 500, np.zeros(4, bool)).basis(np.arange(4))
    one, three = (CurvedRidge(panels, responses, np.ones(3000), basis, Workers(n)) for n in (1, 3))
    assert_array_equal(*(each.coefficients(np.array([0.1, 1.0])) for each in (one, three)))


@settings(max_examples=30)
@given(SEEDS, st.sampled_from([3, 128, 300]), COUNTS, COUNTS)
def test_the_linear_regression_has_slopes_for_numbers_and_effects_for_levels(
    isa, seed, n_rows, n_columns, n_outputs
):
    random = np.random.default_rng(seed)
    rows, responses = random.normal(size=(n_rows, n_columns)).astype("f4"), random.random((n_outputs, n_rows))
    categorical, weights = random.random(n_columns) < 0.3, random.random(n_rows) + 0.1
    rows[:, categorical] = 2 * random.integers(3, size=(n_rows, categorical.sum()))
    levels, columns = commonest_levels(rows.T, categorical), random.permutation(n_columns)
    terms, penalties = Terms.of(columns, categorical, levels), np.array([1e-4, 0.1])
    found = LinearRidge(to_panels(rows), responses, weights, terms, Workers(1))
    indicators = rows[:, levels[:, 0].astype(int)] == levels[:, 1]
    design = np.column_stack([(rows * ~categorical)[:, columns], indicators, np.ones(n_rows)])
    weighted, penalised = design.T * weights / weights.sum(), np.diag([1] * len(terms.codes) + [0])
    expected = [
        np.linalg.solve(weighted @ design + p * penalised, weighted @ responses.T).T for p in penalties
    ]
    assert_allclose(found.slopes(penalties), np.vstack(expected), atol=1e-7)
    assert_allclose(found.predict(to_panels(rows), penalties)[..., :n_rows], expected @ design.T, atol=1e-7)


def test_equations_with_no_solution_give_no_slopes(isa):
    rows, terms = np.ones((20, 2), "f4"), Terms.of(np.arange(2), np.zeros(2, bool), np.empty((0, 2), "f4"))
    found = LinearRidge(to_panels(rows), np.full((1, 20), 3.0), np.ones(20), terms, Workers(1))
    assert_allclose(found.slopes(np.array([-1.0])), [[0, 0, 3]])
