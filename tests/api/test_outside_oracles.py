"""SciPy and scikit-learn, on continuous data where no pair lies on the radius."""

import numpy as np
import pytest
from api_helpers import METRICS, fit_classifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, mutual_info_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier, radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, minmax_scale

import nbfast

X, Y = make_classification(301, 5, n_informative=3, n_classes=3, weights=[0.5, 0.3], random_state=0)
POWERS = dict(zip(METRICS, (2, 1, np.inf), strict=True))
RADII = dict(zip(METRICS, (0.3, 0.55, 0.2), strict=True))
with_each_metric = pytest.mark.parametrize("metric", METRICS)


@with_each_metric
@pytest.mark.parametrize("others", [None, X[:1], X[:37] + 0.1], ids=["self", "one", "some"])
def test_geometry_against_scipy(isa, metric, others):
    right = X if others is None else others
    distances = nbfast.pairwise_distances(X, others, metric=metric)
    assert_allclose(distances, cdist(X, right, "minkowski", p=POWERS[metric]), rtol=1e-14)

    lists = KDTree(right).query_ball_point(X, 1.5, POWERS[metric], return_sorted=True)
    mask = nbfast.radius_mask(X, others, radius=1.5, metric=metric)
    graph = nbfast.radius_graph(X, others, radius=1.5, metric=metric)
    assert [np.flatnonzero(row).tolist() for row in mask] == lists.tolist()
    assert [row.tolist() for row in np.split(graph.indices, graph.indptr[1:-1])] == lists.tolist()
    assert isinstance(graph, sparse.csr_array)
    assert (graph.dtype, mask.dtype, graph.shape) == (bool, bool, distances.shape)


@with_each_metric
@pytest.mark.parametrize("scale", ["minmax", "rank"])
def test_counts_against_scikit_learn(metric, scale):
    scaled = minmax_scale(rankdata(X, axis=0) if scale == "rank" else X)
    radius = RADII[metric] + 1e-5  # off the grid of the ranks
    expected = radius_neighbors_graph(scaled, radius, metric=metric) @ np.eye(3)[Y]
    assert_array_equal(nbfast.neighbor_counts(X, Y, radius=radius, metric=metric, scale=scale), expected)


@with_each_metric
def test_scores_against_scikit_learn(metric):
    options = {"radius": RADII[metric], "metric": metric}
    votes = nbfast.leave_one_out(X, Y, **options)
    auc = roc_auc_score(Y, votes.proba, multi_class="ovr", average="weighted")
    for criterion, score in {
        "auc": auc,
        "pooled_auc": auc,
        "accuracy": accuracy_score(Y, votes.labels),
    }.items():
        assert nbfast.neighborhood_score(X, Y, criterion=criterion, **options) == pytest.approx(
            score, abs=1e-12
        )


def test_mutual_information_of_categories_is_shannons():
    bins = np.floor(X[:, :1])
    found = nbfast.neighborhood_score(bins, Y, criterion="mutual_information", radius=0)
    assert found == pytest.approx(mutual_info_score(bins[:, 0], Y) / np.log(2), abs=1e-12)


@with_each_metric
def test_predictions_against_scikit_learn(metric):
    queries = X[:50] + 0.05
    for options, outside in [
        ({"radius": RADII[metric]}, RadiusNeighborsClassifier(RADII[metric], metric=metric)),
        ({"relative_radius": 0}, KNeighborsClassifier(1, metric=metric)),
    ]:
        expected = make_pipeline(MinMaxScaler(), outside).fit(X, Y).predict_proba(queries)
        assert_allclose(fit_classifier(X, Y, metric=metric, **options).predict_proba(queries), expected)
