"""Limits of control groups, laid out in a folder as the kernel lays them out."""

import math

import pytest

from nbfast._base import limits

GB = 10**9
LAYOUTS = {
    "version 2, nested": {
        "self": "0::/slurm/job/step",
        "slurm/memory.max": "max",
        "slurm/job/memory.max": 2 * GB,
        "slurm/job/memory.current": 19 * GB // 10,
        "slurm/job/memory.stat": f"anon 1\nfile 5\ninactive_file {GB // 10}\nactive_file {GB // 5}",
        "slurm/job/step/memory.max": "max",
    },
    "version 1, nested": {
        "self": "4:memory:/job/step\n2:cpu,cpuacct:/job\n1:name=systemd:/other",
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        "memory/job/step/memory.limit_in_bytes": 2 * GB,
        "memory/job/step/memory.usage_in_bytes": 19 * GB // 10,
        "memory/job/step/memory.stat": f"inactive_file 7\ntotal_inactive_file {3 * GB // 10}",
    },
    "a container, which has its own group mounted as the root": {
        "self": "0::/docker/abc",
        "memory.max": GB,
        "memory.current": 6 * GB // 10,
    },
}


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROOT", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "self")

    def lay_out(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return lay_out


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_tightest_limit_binds_less_what_is_in_use(lay_out, name):
    lay_out(LAYOUTS[name])
    assert limits.free_in_control_groups() == 4 * GB // 10
    with pytest.raises(MemoryError, match="500 MB"):
        limits.require_memory(GB // 2, "it", "use less")


def test_a_system_without_them(lay_out):
    assert limits.free_in_control_groups() == math.inf
