"""Small inputs that other tools get wrong."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from api_helpers import CRITERIA, METRICS, any_radius, fit_classifier, fit_selector, gridded
from numpy.testing import assert_allclose, assert_array_equal

import nbfast

pytestmark = any_radius


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("steps", [3, 7, 10, 100])
def test_points_on_the_radius_are_neighbors(isa, metric, steps):
    for column in (np.linspace(0, 1, steps + 1), np.arange(steps + 1) * (1 / steps)):
        X, options = column[:, None], {"radius": 1 / steps, "metric": metric}
        assert nbfast.radius_mask(X, **options).sum() - len(X) == 2 * steps
        assert nbfast.radius_graph(X, **options).nnz - len(X) == 2 * steps
        assert nbfast.neighbor_counts(X, np.arange(len(X)) % 2, **options).sum() == 2 * steps


@pytest.mark.parametrize("n_copies", [1, 2])
def test_scaled_and_unscaled_integers_count_alike(isa, n_copies):
    X, y = np.tile(np.arange(11)[:, None], n_copies), np.arange(11) % 3
    scaled = nbfast.neighbor_counts(X, y, radius=0.1, metric="chebyshev")
    assert_array_equal(scaled, nbfast.neighbor_counts(X, y, radius=1, metric="chebyshev", scale=None))
    assert scaled.sum(axis=1).tolist() == [1, *[2] * 9, 1]


@pytest.mark.parametrize("width", [2, 3, 5, 6, 7, 33])
def test_the_diagonal_of_a_cube_as_the_radius(isa, width):
    X, radius = [[0] * width, [1] * width], math.sqrt(width)
    assert nbfast.radius_mask(X, radius=radius).all()
    assert nbfast.neighbor_counts(X, [0, 1], radius=radius).tolist() == [[0, 1], [1, 0]]
    assert not nbfast.neighbor_counts(X, [0, 1], radius=radius * (1 - 1e-8)).any()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("size", [1e-60, 1, 1e60])
def test_a_returned_distance_as_the_radius(isa, metric, size):
    X, y = np.random.default_rng(0).normal(size=(20, 5)) * size, np.arange(20) % 2
    distances = nbfast.pairwise_distances(X, metric=metric)
    for radius in distances[0]:
        inside, options = distances <= radius, {"radius": radius, "metric": metric}
        assert_array_equal(nbfast.radius_mask(X, **options), inside)
        assert_array_equal(nbfast.radius_graph(X, **options).toarray(), inside)
        counts = nbfast.neighbor_counts(X, y, include_self=True, scale=None, **options)
        assert_array_equal(counts.sum(axis=1), inside.sum(axis=1))


@pytest.mark.parametrize("offset", [1e9, -1e9, 1e15])
@pytest.mark.parametrize("width", [1, 4])
def test_a_large_offset_does_not_merge_rows(isa, offset, width):
    X = np.tile([[offset], [offset + 1]], width)
    assert nbfast.pairwise_distances(X)[0, 1] == math.sqrt(width)
    assert nbfast.radius_graph(X, radius=0.1).nnz == nbfast.radius_mask(X, radius=0.1).sum() == 2
    assert not nbfast.neighbor_counts(X, [0, 1], radius=0.1, scale=None).any()


def test_a_query_without_neighbors():
    X, y, queries = [[0], [0.05], [1]], ["a", "a", "b"], [[9], [0], [-4]]
    assert_allclose(fit_classifier(X, y, radius=0.1).predict_proba([[9]]), [[2 / 3, 1 / 3]])
    assert fit_classifier(X, y, radius=0.1, on_empty="nearest").predict(queries).tolist() == ["b", "a", "a"]
    with pytest.raises(ValueError, match="2 of 3 rows have no neighbor"):
        fit_classifier(X, y, radius=0.1, on_empty="error").predict(queries)


def test_a_row_is_left_out_but_its_duplicates_vote():
    assert nbfast.leave_one_out([[0], [0.5]], ["a", "b"], radius=1, scale=None).labels.tolist() == ["b", "a"]
    counts = nbfast.neighbor_counts([[0], [0], [0], [1]], [0, 0, 1, 1], radius=0)
    assert counts.tolist() == [[1, 1], [1, 1], [2, 0], [0, 0]]


def test_a_tie_goes_to_the_first_class():
    assert nbfast.leave_one_out([[0], [1], [2]], ["c", "b", "a"], radius=0.5).labels[1] == "a"


@pytest.mark.parametrize("n_groups", [1, 2])
def test_equal_rows_take_memory_in_proportion(n_groups):
    n_rows = 50_000
    X, y = np.repeat(np.arange(n_groups), 3 * n_rows // n_groups).reshape(-1, 3), np.arange(n_rows) % 2
    tracemalloc.start()
    try:
        counts = nbfast.neighbor_counts(X, y, include_self=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (counts == n_rows // n_groups // 2).all()
    assert peak < 500 * n_rows


@pytest.mark.parametrize("select", [nbfast.select_features, fit_selector])
def test_equal_rows_leave_nothing_to_select(select):
    with pytest.raises(ValueError, match=r"no column .*usable|no usable column"):
        select(np.ones((50_000, 3)), np.arange(50_000) % 2)


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["no", "yes"]),
        np.array([b"no", b"yes"]),
        np.array(["no", "yes"], object),
        np.array([False, True]),
        np.array([7, 255], np.uint8),
        np.array([-128, 127], np.int8),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        np.array([-1, 3], np.float32),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_predictions_have_the_type_of_the_labels(classes):
    X, y = [[0], [0.1], [0.9], [1]], classes[[1, 1, 0, 0]]
    votes = nbfast.leave_one_out(X, y)
    for found, expected in (
        (votes.labels, y),
        (fit_classifier(X, y).predict(X), y),
        (votes.classes, classes),
    ):
        assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_singles", [1, 60])
def test_classes_of_one_member_score_finitely(criterion, n_singles):
    X, y = gridded()
    y[:n_singles] = 10 + np.arange(n_singles)
    assert np.isfinite(nbfast.SubsetScorer(X, y, criterion=criterion).score_candidates()).all()
    assert math.isfinite(nbfast.neighborhood_score(X, y, criterion=criterion))


@pytest.mark.parametrize("labels", [list("abcd"), [0, 1, 2, 3], [7, 5, 3, 1], [0.5, 1.5, 2.5, 3.5]])
def test_columns_reordered_after_fit(labels):
    X, y = gridded()
    frame = pd.DataFrame(X, columns=labels)
    classifier, selector = fit_classifier(frame, y), fit_selector(frame, y)
    for method in (classifier.predict, classifier.predict_proba, selector.transform):
        assert len(method(frame)) == len(X)
        with pytest.raises(ValueError, match="same order"):
            method(frame.iloc[:, [0, 2, 1, 3]])


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("constant", [[3.0] * 60, [np.nan] * 60, [np.nan, 3.0] * 30, ["a", None] * 30])
def test_a_constant_column_changes_nothing(criterion, constant):
    X, y = gridded()
    frame = pd.DataFrame({"constant": constant, "useful": X[:, 0]})
    selection = nbfast.select_features(frame, y, criterion=criterion, stop="match_full")
    assert (selection.features, selection.constant) == ((1,), (0,))
    assert selection.full_score == nbfast.neighborhood_score(X[:, :1], y, criterion=criterion)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("answers", [(0, 1), (False, True), ("no", "yes")])
def test_a_yes_no_column_beats_noise(seed, answers):
    random = np.random.default_rng(seed)
    y = np.arange(1000) % 2
    frame = pd.DataFrame(random.random((1000, 10)))
    frame[10] = np.array(answers)[np.where(np.arange(1000) < 700, y, 1 - y)]
    selection = nbfast.select_features(frame, y, method="radius", n_features_to_select=1)
    assert selection.features == (10,)
    assert selection.score == pytest.approx(0.70)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("hood", [{"radius": 0.1}, {"relative_radius": 0.1}])
def test_counts_beyond_sixteen_bits(width, hood):
    y = np.repeat([0, 1], [140_000, 3])
    X = np.tile(y[:, None], width)
    assert_array_equal(nbfast.neighbor_counts(X, y, **hood), np.diag([139_999, 2])[y])
    assert nbfast.neighborhood_score(X, y, **hood) == 1
