import math

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from nbfast._kernels import dispatch
from nbfast._kernels.simd._cpu import supported_isas
from nbfast._methods.radius import counter

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of whichever local modules are loaded, and has no setting for that.
# The examples would then differ between a wheel and a checkout, and with the order of the tests.
providers.is_local_module_file = lambda _: False


@pytest.fixture(params=supported_isas())
def isa(request, monkeypatch):
    """Runs a test on the vectorised kernels of each instruction set that this machine has."""
    for family in dispatch.FAMILIES:
        monkeypatch.setattr(dispatch, family, dispatch.load(family, request.param))
    return request.param


@pytest.fixture
def in_trees(monkeypatch):
    """Makes a short table take the paths of a long one."""
    monkeypatch.setattr(counter.NeighborCounter, "tests_every_pair", lambda *_: False)


@pytest.fixture(params=["dense", "tree"])
def layout(request, monkeypatch):
    is_dense = request.param == "dense"
    monkeypatch.setattr(counter, "PATIENCE", math.inf)
    monkeypatch.setattr(
        counter.NeighborCounter, "tests_every_pair", lambda self, *_: is_dense and not self.rule.needs_tree
    )
