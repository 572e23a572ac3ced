import pytest

from nbfast._diagnosis import silenced
from nbfast._kernels import threads, tree


@pytest.fixture(autouse=True)
def eager_threads(monkeypatch):
    """Small tables take the threaded paths too, and an unsuitable radius is no fault here."""
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(tree, "WORTH_A_THREAD", 1000)
    with silenced():
        yield
