"""How time and memory grow with rows and columns, and the speed of the inner loop."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from baselines import compiled_loop
from datasets import gaussian
from workloads import RADII, STEPS, SampledSearch

import nbfast
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.simd._cpu import supported_isas
from nbfast._methods.radius.counter import NeighborCounter
from nbfast._methods.radius.counting import count_in_index
from nbfast._methods.radius.neighborhood import Neighborhood


def in_own_process(benchmark, shape, options):
    """The seconds of a selection, its features, and a note with the whole process's peak memory."""
    command = [sys.executable, Path(__file__).with_name("one_selection.py"), json.dumps([shape, options])]
    output = benchmark.pedantic(lambda: subprocess.check_output(command), rounds=1)
    seconds, features, peak = json.loads(output)
    return seconds, tuple(features), f"peak {peak / 1e6:.0f} MB"


@pytest.mark.parametrize("kind", RADII)
@pytest.mark.parametrize("shape", [(10_000, 32), (100_000, 32), (10_000, 256)], ids=str)
def test_growth(benchmark, record, shape, kind):
    seconds, features, note = in_own_process(
        benchmark, shape, {kind: RADII[kind], "n_features_to_select": STEPS}
    )
    baseline = SampledSearch(compiled_loop, *gaussian(*shape), kind, features)
    baseline.check()
    work = f"{kind}={RADII[kind]}, growth, against the compiled loop"
    record(work, f"{shape[0]:,} x {shape[1]}", seconds, baseline.seconds(), f"{note}; baseline extrapolated")


def test_memory_with_many_candidates_and_classes(benchmark, record):
    seconds, _, note = in_own_process(
        benchmark, (20_000, 1000, 26), {"radius": 0.15, "n_features_to_select": 2}
    )
    record("radius=0.15, two steps", "20,000 x 1,000, 26 classes", seconds, note=note)


@pytest.mark.parametrize("isa", supported_isas())
def test_inner_loop(benchmark, record, monkeypatch, isa):
    """A radius that leaves every pair live, so that each is tested for each candidate."""
    monkeypatch.setattr(dispatch, "pairs", dispatch.load("pairs", isa))
    X, y = gaussian(4096, 65)
    neighborhood = Neighborhood(radius=1.0)
    counter = NeighborCounter(neighborhood.read(X, y, {})[0], neighborhood.rule, Workers(1))
    index = counter.kept_index([0], range(1, 65))
    counts = benchmark.pedantic(count_in_index, (index,), rounds=10)
    assert (counts.in_row_order() == nbfast.neighbor_counts(X[:, :2], y, radius=1.0)).all()
    seconds = benchmark.stats.stats.min
    record(
        "the inner loop",
        isa,
        seconds,
        note=f"{len(y) ** 2 * 64 / seconds / 1e9:.1f} billion pair tests a second",
    )
