import pytest

from nbfast._base import workers
from nbfast._base.messages import silenced
from nbfast._kernels.tree import build


@pytest.fixture(autouse=True)
def eager_threads(monkeypatch):
    """Small tables take the threaded paths too, and an unsuitable radius is no fault here."""
    monkeypatch.setattr(workers, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(build, "WORTH_A_THREAD", 1000)
    with silenced():
        yield
