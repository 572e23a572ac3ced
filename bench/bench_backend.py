"""The parts that others build on: predictions, distances, graphs and the AUC."""

from functools import partial

import numpy as np
import pytest
from baselines import MARGIN, min_max, sklearn_model, sklearn_proba
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import radius_neighbors_graph
from workloads import seconds_of

import nbfast
from nbfast import metrics

NEIGHBORS = 50


def radius_for(X):
    """One at which a row has about NEIGHBORS neighbors."""
    return float(np.median(np.sort(cdist(X[:: len(X) // 100], X), axis=1)[:, NEIGHBORS]))


def quickest(jobs):
    name = min(jobs, key=lambda name: seconds_of(jobs[name]))
    return name, partial(seconds_of, jobs[name])


def test_predict_proba(race, large_set):
    name, X, y = large_set
    if len(y) > 30_000:
        pytest.skip("scikit-learn's slower algorithms would take minutes")
    held_out = np.arange(len(y)) % 4 == 0
    X = min_max(X)
    train, test, y = X[~held_out], X[held_out], y[~held_out]
    radius = radius_for(train)
    ours = nbfast.NeighborhoodClassifier(radius=radius, scale=None, n_jobs=1).fit(train, y)
    models = {name: sklearn_model(train, y, radius, name) for name in ("brute", "kd_tree", "ball_tree")}
    algorithm, baseline = quickest(
        {name: partial(sklearn_proba, model, test, y) for name, model in models.items()}
    )
    assert_allclose(sklearn_proba(models[algorithm], test, y), ours.predict_proba(test), atol=1e-12)
    race(
        "predict_proba, against scikit-learn", name, partial(ours.predict_proba, test), baseline, 5, algorithm
    )


def test_pairwise_distances(race):
    X = np.random.default_rng(0).random((4000, 32))
    job = partial(nbfast.pairwise_distances, X, n_jobs=1)
    assert_allclose(cdist(X, X), job(), rtol=1e-14)
    race("pairwise_distances, against cdist", "4,000 x 32", job, lambda: seconds_of(lambda: cdist(X, X)), 5)


@pytest.mark.parametrize("width", [3, 10, 50])
def test_radius_graph(race, width):
    X = np.random.default_rng(0).random((20_000, width))
    radius = radius_for(X)
    job = partial(nbfast.radius_graph, X, radius=radius, n_jobs=1)
    graph = job()

    def by_tree():  # SciPy's quickest form, which gives only the pairs above the diagonal
        return cKDTree(X).query_pairs(radius * MARGIN, output_type="ndarray")

    def by_sklearn():
        return radius_neighbors_graph(X, radius * MARGIN, include_self=True)

    jobs = {"scikit-learn": by_sklearn}
    assert (by_sklearn().astype(bool) != graph).nnz == 0
    if width <= 10:  # beyond that a k-d tree takes many times longer than brute force
        jobs["cKDTree"] = by_tree
        pairs = by_tree()
        assert 2 * len(pairs) + len(X) == graph.nnz and graph[pairs[:, 0], pairs[:, 1]].all()
    name, baseline = quickest(jobs)
    race("radius_graph, against the quicker of two", f"20,000 x {width}", job, baseline, note=name)


@pytest.mark.parametrize(("size", "rounds"), [(1000, 100), (1_000_000, 5)])
def test_roc_auc(race, size, rounds):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, size)
    scores = random.normal(y)
    assert metrics.roc_auc(y, scores) == pytest.approx(roc_auc_score(y, scores), abs=1e-12)
    baseline = partial(seconds_of, partial(roc_auc_score, y, scores))
    race(
        "roc_auc, against scikit-learn",
        f"{size:,} scores",
        partial(metrics.roc_auc, y, scores),
        baseline,
        rounds,
    )
