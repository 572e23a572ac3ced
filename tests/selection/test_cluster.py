"""`select_features(client=...)` on real worker processes."""

import os
import signal
import sys
import time
import types
from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from selection_tables import graded, mixed

from nbfast import RadiusWarning, evaluate, select_features
from nbfast._base import progress
from nbfast._methods.radius.counter import NeighborCounter

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=3,
            threads_per_worker=2,  # which share the worker's table
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def tables_held(client):
    held = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "nbfast" in name])
    return [name for names in held.values() for name in names]


def assert_left_clean(client):
    assert tables_held(client) == []
    wait_until(lambda: not client.cluster.scheduler.tasks)


@contextmanager
def recorded_tasks(client):
    """The kind of each finished task, and the worker that ran it."""
    tasks = []

    class Recorder(distributed.SchedulerPlugin):
        def transition(self, key, start, finish, *_, worker=None, **__):
            if (start, finish) == ("processing", "memory"):
                tasks.append((key.rpartition("-")[0], worker))

    client.cluster.scheduler.add_plugin(Recorder(), name="recorder")
    try:
        yield tasks
    finally:
        client.cluster.scheduler.remove_plugin("recorder")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radius": 0.3, "metric": "manhattan", "stop": "match_full", "prune": True},
        {"radius": 0.2, "on_empty": "nearest", "criterion": "accuracy", "scale": "rank"},
        {"direction": "backward", "floating": True, "criterion": "mutual_information"},
        {"fixed_features": [2], "feature_groups": [[0, 5]], "patience": 1, "metric": "chebyshev"},
        {"criterion": lambda counts, y: counts[np.arange(len(y)), y] @ np.arange(len(y)), "max_features": 2},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.filterwarnings("ignore::nbfast.RadiusWarning")
def test_it_gives_the_local_result(client, options):
    X, y = graded(333, 6, n_classes=3)
    assert select_features(X, y, client=client, method="radius", **options) == select_features(
        X, y, method="radius", **options
    )
    assert_left_clean(client)


@pytest.mark.parametrize("n_rows", [12, 200])
def test_text_missing_and_constant_columns(client, n_rows):
    frame, _, y = mixed(n_rows)
    options = {"fixed_features": ["same"], "n_features_to_select": 4}
    assert select_features(frame, y, client=client, method="radius", **options) == select_features(
        frame, y, method="radius", **options
    )


def test_the_soft_method_spreads_its_blocks(client):
    X, y = graded(4200, 6)
    options = {"method": "soft", "max_features": 3, "groups": np.arange(len(y)) // 3}
    with recorded_tasks(client) as tasks:
        found = select_features(X, y, client=client, **options)
    assert found == select_features(X, y, **options)
    assert len({worker for _, worker in tasks}) > 1
    assert_left_clean(client)


def test_more_candidates_than_one_batch(client):
    X, y = graded(100, 300)
    options = {"n_features_to_select": 2}
    assert select_features(X, y, client=client, method="radius", **options) == select_features(
        X, y, method="radius", **options
    )


def test_more_workers_than_candidates_share_the_work(client):
    X, y = graded(2000, 2)
    options = {"fixed_features": [0], "n_features_to_select": 2}
    with recorded_tasks(client) as tasks:
        found = select_features(X, y, client=client, method="radius", **options)
    assert found == select_features(X, y, method="radius", **options)
    assert len({worker for kind, worker in tasks if kind == "nbfast_count_additions"}) > 1


@pytest.mark.parametrize("n_columns", [3, 24])
def test_a_tree_for_each_candidate(client, n_columns):
    def force_apart():  # the choice is timed, so no table makes it certain
        NeighborCounter.timed_choice, NeighborCounter.prefers_apart = (
            NeighborCounter.prefers_apart,
            lambda *_: True,
        )

    def restore():
        NeighborCounter.prefers_apart = NeighborCounter.timed_choice

    X, y = graded(500, n_columns)
    client.run(force_apart)
    try:
        with recorded_tasks(client) as tasks:
            found = select_features(X, y, method="radius", n_features_to_select=3, client=client)
    finally:
        client.run(restore)
    assert found == select_features(X, y, method="radius", n_features_to_select=3)
    assert "nbfast_count_additions" not in dict(tasks)


def test_a_table_large_enough_to_time_the_choice_of_trees(client):
    X, y = graded(6000, 4)
    options = {"n_features_to_select": 3, "radius": 0.1}
    assert select_features(X, y, client=client, method="radius", **options) == select_features(
        X, y, method="radius", **options
    )


def test_the_table_is_sent_once(client):
    held = []
    select_features(
        *graded(),
        method="radius",
        n_features_to_select=3,
        client=client,
        callback=lambda _: held.extend(tables_held(client)),
    )
    assert (len(held), len(set(held))) == (9, 1)


def test_progress_callback_and_warnings_stay_with_the_caller(client, capsys, monkeypatch):
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    with pytest.warns(RadiusWarning):
        found = select_features(*graded(), radius=1e-5, client=client, progress=True, callback=lambda _: True)
    assert (len(found.features), found.stop_reason) == (1, "callback")
    assert "43% step 1" in capsys.readouterr().err


def test_errors_are_passed_on_and_the_cluster_stays_usable(client):
    X, y = graded(200)

    def broken(counts, y):
        raise KeyError("from the criterion")

    with pytest.raises(KeyError, match="from the criterion"):
        select_features(X, y, criterion=broken, client=client)
    with pytest.raises(ValueError, match="returned NaN"):
        select_features(X, y, criterion=lambda counts, y: np.nan, client=client)
    with pytest.raises(ValueError, match="no neighbor") as local:
        select_features(X, y, radius=0.01, on_empty="error")
    with pytest.raises(ValueError, match="no neighbor") as remote:
        select_features(X, y, radius=0.01, on_empty="error", client=client)
    assert str(remote.value) == str(local.value)
    assert_left_clean(client)
    assert select_features(X, y, method="radius", client=client) == select_features(X, y, method="radius")


def test_what_is_no_client_is_refused(client):
    with pytest.raises(TypeError, match="client must be"):
        select_features(*graded(), method="radius", client=client.cluster)


def test_a_step_moves_no_more_than_its_counts_between_workers(client):
    def start_counting(dask_worker):
        from distributed.comm.tcp import TCP

        async def write(comm, message, *args, **kwargs):
            n_bytes = await TCP.plain_write(comm, message, *args, **kwargs)
            if isinstance(message, dict) and "data" in message:
                dask_worker.bytes_served += n_bytes
            return n_bytes

        dask_worker.bytes_served, TCP.plain_write, TCP.write = 0, TCP.write, write

    def stop_counting(dask_worker):
        from distributed.comm.tcp import TCP

        TCP.write = TCP.plain_write
        return dask_worker.bytes_served

    n_rows, n_candidates, n_classes = 2900, 40, 3  # too few rows for a tree for each candidate
    X, y = graded(n_rows, n_candidates + 1, n_classes)
    client.run(start_counting)
    try:
        select_features(X, y, method="radius", fixed_features=[0], n_features_to_select=2, client=client)
    finally:
        served = sum(client.run(stop_counting).values())
    documented = 4 * n_rows * (n_candidates * n_classes + 1)
    assert 0.1 * documented < served < 1.1 * documented


def test_a_worker_killed_in_the_middle_of_a_step(client, tmp_path):
    X, y = graded(1000, 8)
    armed, fired = tmp_path / "armed", tmp_path / "fired"

    def criterion(counts, y):
        if armed.exists() and not fired.exists():
            fired.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)  # the worker that is scoring this step's counts
        return counts[np.arange(len(y)), y].sum() / counts.sum()

    options = {"criterion": criterion, "n_features_to_select": 4}
    expected = select_features(X, y, method="radius", **options)
    before = set(client.run(os.getpid).values())

    def arm_then_await_the_replacement(step):
        if fired.exists():
            client.wait_for_workers(3, timeout=60)
            assert len(tables_held(client)) == 3
        armed.touch()

    assert (
        select_features(
            X, y, client=client, callback=arm_then_await_the_replacement, method="radius", **options
        )
        == expected
    )
    assert before - set(client.run(os.getpid).values()) == {int(fired.read_text())}
    assert_left_clean(client)


def test_a_criterion_that_the_workers_cannot_import_leaves_nothing_behind(client, monkeypatch):
    module = types.ModuleType("only_on_the_client")
    exec("def criterion(y, proba): return 0.5", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with pytest.raises(Exception, match="No module named 'only_on_the_client'"):  # Dask drops its type
        select_features(*graded(), criterion=module.criterion, client=client)
    assert not [name for name in client.cluster.scheduler.worker_plugins if "nbfast" in name]
    assert_left_clean(client)


def test_evaluate_under_the_dask_backend_of_joblib(client):
    X, y = graded()
    with joblib.parallel_config(backend="dask", client=client):
        found = evaluate(
            X, y, cv=8, max_features=1, client=client
        )  # more folds than the workers have threads
    assert found.selections == evaluate(X, y, cv=8, max_features=1).selections
