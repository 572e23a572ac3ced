import threading
from contextlib import nullcontext

import numpy as np
import pytest

from nbfast._kernels.threads import LONGEST_CHUNK, Workers


@pytest.mark.parametrize("keep_pool", [False, True])
@pytest.mark.parametrize("n_threads", [1, 2, 7])
@pytest.mark.parametrize("n_items", [0, 1, 100])
def test_each_item_is_done_once_and_no_thread_remains(keep_pool, n_threads, n_items):
    before, times_done, progress = set(threading.enumerate()), np.zeros(n_items, int), []
    workers = Workers(n_threads)
    workers.on_progress = progress.append

    def task(start, stop):
        times_done[start:stop] += 1

    with workers if keep_pool else nullcontext():
        workers.run(task, n_items, LONGEST_CHUNK / 10, progress=n_items)
    assert (times_done == 1).all()
    assert sum(progress) == pytest.approx(n_items)
    assert set(threading.enumerate()) <= before


def test_an_error_on_a_helper_thread_reaches_the_caller():
    failed = threading.Event()

    def task(start, stop):
        if threading.current_thread() is threading.main_thread():
            failed.wait()
        else:
            failed.set()
            raise MemoryError("on the helper")

    with pytest.raises(MemoryError, match="on the helper"):
        Workers(2).run(task, 10, LONGEST_CHUNK)
