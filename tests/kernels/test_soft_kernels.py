from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soft_oracle as oracle
from awkward_rows import COLUMNS, SEEDS, SIZES, THREADS, UNITS, make_rows
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from nbfast import select_features
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._kernels.soft._ascent import ascend
from nbfast._kernels.soft._race import Race
from nbfast._kernels.soft.block import from_panels
from nbfast._kinship.kinship import Kinship
from nbfast._methods.choice import prepare
from nbfast._methods.soft.blocks import make_blocks
from nbfast._methods.soft.engine import BLOCK_ROWS, SoftEngine
from nbfast._methods.soft.linear_ranking import Changes, rank_by_slopes
from nbfast._methods.soft.method import SoftMethod
from nbfast._methods.soft.predictor import ZOOMS, Voters
from nbfast._tables.guards import Precautions
from nbfast._tables.table import Input, read_table
from nbfast._targets.numbers.target import Numbers


class Problem:
    """A table with gaps, categories, weights and groups, and its one block."""

    def __init__(self, seed, n_rows, kinds, n_classes, unit, has_numbers):
        random = np.random.default_rng(seed)
        rows = unit[0] + unit[1] * make_rows(random, n_rows + 20, kinds)
        rows[random.random(rows.shape) < random.choice([0, 0.2])] = np.nan
        self.X, self.new = rows[:n_rows], rows[n_rows:]
        self.categorical = np.flatnonzero(random.random(len(kinds)) < random.choice([0, 0.4, 1])).tolist()
        self.y = np.unique(np.r_[0, 1, random.integers(0, n_classes, n_rows - 2)], return_inverse=True)[1]
        if random.random() < 0.5:  # gaps that tell of the class
            self.X[self.y == 0, 0] = np.nan
        target = self.y + random.exponential(size=n_rows) if has_numbers else self.y
        self.weights = random.exponential(size=n_rows) + 0.01 if random.random() < 0.5 else np.ones(n_rows)
        if random.random() < 0.3:  # one weight for each class
            self.weights = self.weights[self.y]
        self.groups = np.arange(n_rows) % random.choice([2, 5, n_rows])
        given = Input(categorical_features=self.categorical)
        table = read_table(self.X, self.y, given, SoftMethod().geometry)  # with no guard against traps
        table = replace(table, target=Numbers.of(target)) if has_numbers else table
        self.table = replace(table, weights=self.weights, precautions=Precautions({}, Kinship(self.groups)))
        self.y, self.terms = table.target.strata, oracle.terms(self.X, table.target.strata, self.categorical)
        predicted = table.target.voted_numbers(np.arange(n_rows)) if has_numbers else self.y
        self.rows = predicted, self.weights, self.groups

    def engine(self, n_jobs):
        sample, workers = SoftMethod().population(self.table).draw(BLOCK_ROWS, 10**6), Workers(n_jobs)
        blocks, _ = make_blocks(self.table, range(self.X.shape[1]), sample, workers)
        return SoftEngine(blocks, workers)


PROBLEMS = st.builds(
    Problem,
    SEEDS,
    st.sampled_from([size for size in SIZES if size <= 255]),
    st.lists(st.sampled_from([kind for kind in COLUMNS if "almost" not in kind]), min_size=2, max_size=19),
    st.sampled_from([2, 2, 3, 40]),
    st.sampled_from([unit for unit in UNITS if unit[0] < 1e9]),
    st.booleans(),
)


@settings(max_examples=60)
@given(PROBLEMS, st.integers(0, 3), THREADS)
def test_scores_of_candidates_and_subsets(isa, problem, n_selected, n_jobs):
    engine, columns = problem.engine(n_jobs), tuple(range(len(problem.terms)))
    selected = columns[: min(n_selected, len(columns) - 1)]
    units = [*((j,) for j in columns[len(selected) :]), columns[len(selected) :]]
    zoom = engine.score(selected).zoom if selected else 1
    found = engine.score_additions(selected, units)
    expected = [oracle.score(problem.terms, selected + unit, *problem.rows, [zoom]) for unit in units]
    assert_allclose(found, expected, rtol=0, atol=3e-5)
    assert_allclose(engine.score(columns).score, oracle.score(problem.terms, columns, *problem.rows), 0, 3e-5)
    assert_array_equal(found, problem.engine(1).score_additions(selected, units))


@settings(max_examples=30)
@given(PROBLEMS, st.integers(0, 3), THREADS)
def test_scores_of_all_prefixes(isa, problem, n_known, n_jobs):
    engine, columns = problem.engine(n_jobs), tuple(reversed(range(len(problem.terms))))[:7]
    for size in range(1, n_known + 1):
        engine.score(columns[:size])
    expected = [oracle.score(problem.terms, columns[: i + 1], *problem.rows) for i in range(len(columns))]
    assert_allclose(engine.score_prefixes(columns), expected, rtol=0, atol=3e-5)


@pytest.mark.parametrize(("n_rows", "block_rows"), [(400, 50), (300, 300), (1200, 300)])
def test_scores_over_several_blocks_and_the_race_among_candidates(isa, n_rows, block_rows):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(n_rows, 14)), np.arange(n_rows) % 2
    X += np.outer(y, np.linspace(0, 1.5, 14) ** 2)
    plan, table, _ = prepare(X, y, {})
    sample, ones = plan.method.population(table).draw(block_rows, n_rows), np.ones(block_rows)
    engine = SoftEngine(make_blocks(table, range(14), sample, Workers(1))[0], Workers(1))
    scaled = np.array([oracle.coordinates(column, y) for column in X.T])

    def score(subset, zoom):
        terms = [(scaled[subset][:, rows, None] - scaled[subset][:, None, rows]) ** 2 for rows in sample.rows]
        by_block = zip(terms, sample.rows, strict=True)
        return np.mean(
            [oracle.score(t, range(len(subset)), y[rows], ones, rows, [zoom]) for t, rows in by_block]
        )

    found, expected = (
        engine.score_additions((), [(j,) for j in range(14)]),
        [score([j], 1) for j in range(14)],
    )
    assert np.argmax(found) == np.argmax(expected)
    assert_allclose(
        found, expected, rtol=0, atol=1e-5 if block_rows < 256 else 0.2
    )  # estimates, once dropped
    both = engine.score((13, 12))
    assert_allclose(both.score, score([13, 12], both.zoom), rtol=0, atol=1e-5)
    assert both.score > max(score([13, 12], zoom) for zoom in oracle.ZOOMS) - 0.01
    assert engine.beats((13, 12, 11), (13, 12)) and not engine.beats((0, 1), (13, 12))


@settings(max_examples=60)
@given(SEEDS, st.integers(1, 12), st.sampled_from([3, 12]))
def test_a_race_drops_those_that_a_paired_test_gives_no_hope(seed, n_runners, most):
    random, n_places, n_seen, n_blocks = np.random.default_rng(seed), 256, 96, 2
    losses = (random.random((n_runners + 1, n_places)) + random.random((n_runners + 1, 1)) / 6) / 100
    rival, losses = losses[0].astype(np.float32), losses[1:].astype(np.float32)

    def is_hopeless(own, other):
        excess = (own[:n_seen] - other[:n_seen]).astype(float) * n_places / n_blocks
        return excess.mean() + 0.002 > 2 * np.sqrt(np.mean(excess**2) / n_seen * (1 - n_seen / n_places))

    race = Race(n_runners, n_places, n_blocks)
    race.add([losses[:, :32].copy(), losses[:, 32:n_seen].copy()])
    early = 1 - losses[:, :n_seen].mean(axis=1, dtype=float) * n_places / n_blocks
    leader, *others = np.argsort(-early)[:most]
    assert race.cannot_beat(rival.tobytes()) == is_hopeless(losses[leader], rival)
    race.drop_hopeless(most)
    running = sorted([leader, *(i for i in others if not is_hopeless(losses[i], losses[leader]))])
    assert race.running == running
    race.add([losses[running, n_seen:]])
    final = 1 - losses[running].sum(axis=1, dtype=float) / n_blocks
    expected = early - early.max() + final.max()
    expected[running] = final
    assert_allclose(race.scores(), expected, rtol=0, atol=1e-12)
    assert race.leading_losses() == losses[running[final.argmax()]].tobytes()


@pytest.mark.parametrize("n_columns", [2, 50])
def test_a_step_of_the_weights(n_columns):
    slopes, log_weights = 3 * np.random.default_rng(0).normal(size=(2, n_columns))
    weights = np.exp(np.maximum(log_weights - log_weights.max(), -4)).astype(np.float32)
    change = slopes - np.average(slopes, weights=weights.astype(float))
    expected = log_weights + 0.5 * change / np.sqrt(np.mean(change**2))
    ascend(slopes, 0.5, log_weights, weights)
    assert_allclose(log_weights, expected, rtol=0, atol=1e-9)
    assert_allclose(weights, np.exp(np.maximum(expected - expected.max(), -4)), rtol=1e-6)


@pytest.mark.parametrize("n_categorical", [0, 5, 150])
def test_more_columns_than_a_strip_on_mixed_rows(isa, n_categorical):
    random, n_columns = np.random.default_rng(0), 290
    X, y = random.normal(size=(260, n_columns)), np.arange(260) % 3
    categorical = list(range(n_columns - n_categorical, n_columns))
    X[:, categorical] = X[:, categorical].round()
    plan, table, _ = prepare(X, y, {"categorical_features": categorical})
    sample, workers, rows = (
        plan.method.population(table).draw(None, 260),
        Workers(2),
        (y, np.ones(260), np.arange(260)),
    )
    (block,), terms = (
        make_blocks(table, range(n_columns), sample, workers)[0],
        oracle.terms(X, y, categorical),
    )
    found = SoftEngine([block], workers).score(tuple(range(n_columns)))
    assert_allclose(
        found.score, oracle.score(terms, range(n_columns), *rows, [found.zoom]), rtol=0, atol=3e-5
    )
    distances, arguments = (
        terms.sum(axis=0),
        (np.arange(n_columns), np.ones(n_columns, np.float32), 0.3, 0.2, workers),
    )
    widths = oracle.gaussian_widths(distances, *rows[1:], 0.3, 1e-3 * n_columns)
    slopes = sum(block.weight_slopes(span, *arguments) for span in (slice(0, 96), slice(96, None)))
    for j in (0, 127, 128, 139, 140, 256, 289):
        up, down = (
            oracle.gaussian_score(distances + h * terms[j], *rows, widths, 0.2) for h in (1e-5, -1e-5)
        )
        assert_allclose(slopes[j], (up - down) / 2e-5, rtol=2e-3, atol=2e-4)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "layout", [np.ascontiguousarray, np.asfortranarray, lambda X: X.repeat(2, 1)[:, ::2]]
)
def test_a_borrowed_table_gives_what_its_copy_does(dtype, layout):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(75, 9)).astype(dtype), np.arange(75) % 2
    X[:, 0] += 2 * y
    X[random.random(X.shape) < 0.1], X[:, 5], X[:, 6], X[:, 7] = np.nan, np.nan, 3, np.arange(75)
    X, options = layout(X), {"fixed_features": [5, 6], "n_features_to_select": 4}
    (plan, table, splitter), before = prepare(X, y, options), X.copy()
    assert np.shares_memory(table.points.columns, X)
    assert_array_equal(table.encoding.low[:5], np.nanmin(X[:, :5], axis=0))
    assert_array_equal(table.encoding.high[:5], np.nanmax(X[:, :5], axis=0))
    assert plan.select(table, splitter) == select_features(X.astype(object), y, **options)
    assert X.flags.writeable and np.array_equal(X, before, equal_nan=True)
    for row in (slice(3, 4), slice(None)):
        X[row, 2] = -np.inf
        with pytest.raises(ValueError, match="column 2 of X holds infinity"):
            prepare(X, y, {})


@settings(max_examples=60)
@given(PROBLEMS, SEEDS, THREADS)
def test_the_gradient_against_finite_differences(isa, problem, seed, n_jobs):
    (block,), (y, weights, groups) = problem.engine(1).blocks, problem.rows
    random = np.random.default_rng(seed)
    columns = np.flatnonzero(random.random(len(problem.terms)) < 0.8 + (np.arange(len(problem.terms)) == 0))
    columns = columns[np.argsort(np.isin(columns, problem.categorical), kind="stable")]
    terms, metric = problem.terms[columns], np.exp(-4 * random.random(len(columns))).astype(np.float32)
    distances = np.tensordot(metric, terms, 1)
    widths = oracle.gaussian_widths(distances, weights, groups, 0.3, 1e-3 * metric.sum())

    def score(change):
        return oracle.gaussian_score(distances + change, y, weights, groups, widths, 0.2)

    expected = np.array([(score(1e-7 * term) - score(-1e-7 * term)) / 2e-7 for term in terms])
    found = block.weight_slopes(slice(None), columns, metric, 0.3, 0.2, Workers(n_jobs))
    # Float32 rounds each row's term, which grows as its width shrinks.
    assert_allclose(found, expected, rtol=1e-3, atol=2e-4 * np.sqrt((widths**-2).sum()))
    assert_array_equal(found, block.weight_slopes(slice(None), columns, metric, 0.3, 0.2, Workers(1)))


@settings(max_examples=60)
@given(PROBLEMS, THREADS)
def test_votes_on_new_rows(isa, problem, n_jobs):
    subset, (y, weights, _), workers = list(problem.table.usable), problem.rows, Workers(n_jobs)
    assume(subset)
    sample = SoftMethod().population(problem.table).draw(None, 10**6)
    fitted = Voters.fit(problem.table, subset, sample, workers)
    values, widths = problem.table.encoding.apply(Columns(problem.new)), ZOOMS[2:] * len(subset)
    queries = fitted.queries(values, subset, np.arange(20), workers)
    terms = oracle.terms(problem.X, problem.y, problem.categorical, problem.new)[subset]
    for places in range(len(subset)), range(0, len(subset), 2):
        for width, votes in zip(
            widths, fitted.votes(queries, places, widths, workers)[:, :, :20], strict=True
        ):
            if fitted.block.has_numbers:
                found = (votes[1] + fitted.block.class_shares) / (votes[0] + 1)
            else:
                found = (votes.T + fitted.block.class_shares) / (votes.sum(axis=0)[:, None] + 1)
            assert_allclose(found, oracle.shares(terms[places].sum(axis=0), y, weights, width, 1), 0, 1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_linear_ranking_drops_the_least_weights_of_a_plain_ridge_regression(seed):
    random = np.random.default_rng(seed)
    X, weights = random.uniform(size=(90, 12)) + random.uniform(size=(90, 1)), random.random(90) + 0.1
    y = (X @ random.normal(size=12)).argsort().argsort() % 90 // 30
    plan, table, _ = prepare(X, y, {"sample_weight": weights})
    sample = plan.method.population(table).draw(None, 90)
    blocks, _ = make_blocks(table, range(12), sample, Workers(1))
    values, left, dropped = from_panels(blocks[0].values, 90).T[sample.rows[0].argsort()], list(range(12)), []
    while len(left) > 1:
        ridge = Ridge(np.sqrt(12 / 90) * weights.sum()).fit(values[:, left], np.eye(3)[y], weights)
        left = [left[i] for i in np.argsort(-np.square(ridge.coef_).sum(axis=0))]
        left, dropped = left[: int(0.8 * len(left))], left[int(0.8 * len(left)) :] + dropped
    assert rank_by_slopes(blocks, tuple(range(12)), (), [None]) == left + dropped


def test_changes_are_each_row_less_a_share_of_the_one_before_at_the_old_spread():
    random = np.random.default_rng(0)
    series, rows = random.normal(size=(3, 40)).astype(np.float32), random.permutation(40)
    for one, found in zip(series, Changes(rows, 0.7).of(series), strict=True):
        plain = np.array([one[after] - 0.7 * one[before] for before, after in pairwise(rows)])
        assert found == pytest.approx(plain * np.linalg.norm(one) / np.linalg.norm(plain), abs=1e-5)
