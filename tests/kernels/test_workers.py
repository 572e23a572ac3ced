import _thread
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from nbfast._base.workers import LONGEST_CHUNK, Workers


@pytest.mark.parametrize("n_threads", [1, 2, 7])
@pytest.mark.parametrize("n_items", [0, 1, 100])
def test_each_item_is_done_once_and_no_thread_remains(n_threads, n_items):
    before, times_done, progress = _thread._count(), np.zeros(n_items, int), []
    workers = Workers(n_threads)
    workers.bar = SimpleNamespace(update=progress.append, total=n_items, n=0)

    def task(start, stop):
        times_done[start:stop] += 1

    workers.run(task, n_items, LONGEST_CHUNK / 10, progress=n_items)
    assert (times_done == 1).all()
    assert sum(progress) == pytest.approx(n_items)
    assert _thread._count() <= before


def test_an_error_on_a_helper_thread_reaches_the_caller():
    failed = threading.Event()

    def task(start, stop):
        if threading.get_ident() == threading.main_thread().ident:
            failed.wait()
        else:
            failed.set()
            raise MemoryError("on the helper")

    with pytest.raises(MemoryError, match="on the helper"):
        Workers(2).run(task, 10, LONGEST_CHUNK)
