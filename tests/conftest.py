import pytest
from hypothesis import HealthCheck, settings

from nbfast._kernels import dispatch
from nbfast._kernels.simd._cpu import supported_isas

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=supported_isas())
def isa(request, monkeypatch):
    """Runs a test on the vectorised kernels of each instruction set that this machine has."""
    monkeypatch.setattr(dispatch, "pairs", dispatch.load("pairs", request.param))
    monkeypatch.setattr(dispatch, "soft", dispatch.load("soft", request.param))
    return request.param
