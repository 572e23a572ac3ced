"""What is too large is refused by its size, and memory is given back."""

from functools import partial

import numpy as np
import pytest
from api_helpers import fit_classifier, linux_only, run_python
from scipy import sparse

import nbfast
from nbfast._base import limits

LABELLED = [
    nbfast.neighbor_counts,
    nbfast.leave_one_out,
    nbfast.neighborhood_score,
    nbfast.approximations,
    nbfast.select_features,
    fit_classifier,
]
CAPPED = """
        import re, resource
        from pathlib import Path
        import numpy as np, scipy.sparse, nbfast

        def leave_room(megabytes):
            mapped = int(re.search(r"VmSize:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
            hard = resource.getrlimit(resource.RLIMIT_AS)[1]
            resource.setrlimit(resource.RLIMIT_AS, (mapped + int(megabytes * 2**20), hard))
"""


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 100e6)


@pytest.mark.parametrize("function", [*LABELLED, nbfast.pairwise_distances])
@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((16_000_001, 1), "16,000,001 rows; the limit is 16,000,000"),
        ((2, 1_000_001), "1,000,001 columns; the limit is 1,000,000"),
    ],
)
def test_too_many_rows_or_columns(function, shape, message):
    for X in (np.broadcast_to(0.0, shape), sparse.coo_array(shape)):
        with pytest.raises(ValueError, match=message):
            function(X, [0, 1])


@pytest.mark.parametrize("function", LABELLED)
def test_too_many_classes(function):
    with pytest.raises(ValueError, match="10,001 classes; the limit is 10,000"):
        function(np.zeros((10_001, 1)), np.arange(10_001))


@pytest.mark.parametrize("function", LABELLED)
def test_a_sparse_table_too_large_to_densify(little_memory, function):
    function = partial(function, method="radius") if function is nbfast.select_features else function
    with pytest.raises(MemoryError, match=r"50,000 dense numbers, would take [48]0\.0 GB, and 100 MB"):
        function(sparse.csr_array((100_000, 50_000)), np.arange(100_000) % 2)


def test_floats_that_are_not_copied_need_no_room_for_a_copy(little_memory):
    X = np.random.default_rng(0).random((1_000_000, 8), np.float32)  # as 16 bytes a cell, 128 MB
    y = X[:, 3] > 0.5
    assert nbfast.NeighborhoodModel().fit(X, y).selection_.features == (3,)
    with pytest.raises(MemoryError, match="would take 128 MB"):
        nbfast.select_features(X, y, method="radius")


def test_the_copies_that_a_search_and_a_fold_do_make_are_refused(little_memory):
    X = np.random.default_rng(0).random((200, 200_000), np.float32)
    with pytest.raises(MemoryError, match="200,000 columns to search would take 166 MB"):
        nbfast.select_features(X, np.arange(200) % 2, n_features_to_select=1)
    with pytest.raises(MemoryError, match="a copy of a part of X would take 128 MB"):
        nbfast.evaluate(X.reshape(-1, 100), np.arange(400_000) % 2, n_features_to_select=1, max_rows=100)


@pytest.mark.parametrize("function", LABELLED)
def test_counts_too_large(little_memory, function):
    with pytest.raises(MemoryError, match="rows in 9,000 classes would take"):
        function(np.arange(9000)[:, None], np.arange(9000).astype(str))


def test_square_arrays_are_refused_and_the_graph_is_not(little_memory):
    X = np.arange(100_000)[:, None]
    with pytest.raises(MemoryError, match=r"100,000 x 100,000 array would take 80\.0 GB.*radius_graph"):
        nbfast.pairwise_distances(X)
    with pytest.raises(MemoryError, match=r"100,000 x 2,000 array would take 200 MB.*radius_graph"):
        nbfast.radius_mask(X, X[:2000], radius=1)
    assert nbfast.radius_graph(X, radius=1).nnz == 3 * len(X) - 2
    with pytest.raises(MemoryError, match=r"edges or more would take.*smaller radius"):
        nbfast.radius_graph(X, radius=1e6)


@linux_only
def test_an_address_space_cap_counts_as_the_memory_there_is():
    done = run_python(
        CAPPED
        + """
        X = np.random.default_rng(0).random((20_000, 3))
        leave_room(300)
        try:
            nbfast.pairwise_distances(X)
        except MemoryError as error:
            print(error)
        print(nbfast.select_features(X, X[:, 1] > 0.5, method="radius", n_jobs=1).features[0])
    """
    )
    assert "would take 3.2 GB, and 31" in done.stdout
    assert done.stdout.endswith("radius\n1\n")


@linux_only
def test_a_failed_allocation_is_a_memory_error():
    """The allocations that fail are large: within a few kB of a cap, NumPy and CPython fail worse."""
    done = run_python(
        CAPPED
        + """
        import threading
        from nbfast._base import limits

        limits.ALWAYS_FITS = float("inf")  # no refusal beforehand
        X = np.random.default_rng(0).random((12_000, 4))
        y = (np.arange(len(X)) % 2000).astype(str)
        unlimited = resource.getrlimit(resource.RLIMIT_AS)
        threading.stack_size(2**28)
        for job in (
            lambda: nbfast.select_features(X, y, method="radius", n_features_to_select=1, n_jobs=1).score,
            lambda: nbfast.leave_one_out(X, y, radius=0.3, n_jobs=1).counts.sum(),
            lambda: nbfast.radius_mask(X, radius=0.15, n_jobs=1).sum(),
            lambda: nbfast.radius_graph(X, radius=0.15, n_jobs=2).nnz,  # its thread has no room
        ):
            leave_room(60)
            try:
                job()
            except MemoryError:
                resource.setrlimit(resource.RLIMIT_AS, unlimited)
                print(job() > 0)
    """
    )
    assert done.stdout.split() == ["True"] * 4


@linux_only
def test_ten_thousand_small_fits_do_not_grow_memory():
    done = run_python("""
        import gc, os, sys
        from pathlib import Path
        import numpy as np, nbfast

        X = np.random.default_rng(0).random((24, 3))
        y = X[:, 0] > 0.5
        jobs = [
            lambda: nbfast.select_features(X, y, max_features=1),
            lambda: nbfast.select_features(X, y, radius=0.3, criterion="accuracy", max_features=1),
            lambda: nbfast.leave_one_out(X, y, categorical_features=[2]),
            lambda: nbfast.approximations(X, y, scale="rank"),
            lambda: nbfast.radius_graph(X, radius=0.3),
        ]
        for n_rounds in (100, 500, 500, 500, 500):
            for job in jobs * n_rounds:
                job()
            gc.collect()
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(pages * os.sysconf("SC_PAGE_SIZE"), sys.getallocatedblocks())
    """)
    resident_bytes, objects = np.diff(np.array(done.stdout.split(), int).reshape(5, 2), axis=0).T
    assert resident_bytes.min() < 250_000  # a leak grows in every stretch; the heap settles in a few steps
    assert objects.sum() < 1000
