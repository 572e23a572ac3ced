"""A selection on two worker processes, against one thread."""

import pytest
from datasets import gaussian
from workloads import seconds_of, select

from nbfast._base.workers import usable_cores

distributed = pytest.importorskip("distributed")


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_two_workers(race):
    X, y = gaussian(50_000, 32)
    results = []
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        race(
            "relative_radius=0.1, two Dask workers against one thread",
            "50,000 x 32",
            lambda: results.append(select(X, y, client=client)),
            lambda: seconds_of(lambda: results.append(select(X, y))),
            rounds=1,
        )
    assert results[0] == results[1]
