import numpy as np
import oracle
from awkward_rows import METRICS, THREADS, numeric_pairs
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import nbfast


@settings(max_examples=60)
@given(numeric_pairs(), METRICS, THREADS)
def test_distances_match_to_the_last_bit(isa, tables, metric, n_jobs):
    X, Y, _ = tables
    found = nbfast.pairwise_distances(X, Y, metric=metric, n_jobs=n_jobs)
    assert_array_equal(found, oracle.distances(X, Y, range(X.shape[1]), metric))


@settings(max_examples=100)
@given(numeric_pairs(), METRICS, THREADS, st.booleans(), st.floats(0, 1), st.sampled_from([1, 1 - 2e-9]))
def test_mask_and_graph_on_and_just_under_a_true_distance(
    isa, tables, metric, n_jobs, alone, quantile, shrink
):
    X, Y, _ = tables
    distances = oracle.distances(X, X if alone else Y, range(X.shape[1]), metric)
    radius = shrink * np.quantile(distances, quantile, method="lower")
    expected = distances <= radius * oracle.MARGIN
    arguments = {"Y": None if alone else Y, "radius": radius, "metric": metric, "n_jobs": n_jobs}
    assert_array_equal(nbfast.radius_mask(X, **arguments), expected)
    graph = nbfast.radius_graph(X, **arguments)
    assert_array_equal(graph.indices, np.nonzero(expected)[1])
    assert_array_equal(graph.toarray(), expected)
