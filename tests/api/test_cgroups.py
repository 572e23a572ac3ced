"""Limits of control groups, laid out in a folder as the kernel lays them out."""

import math

import pytest

from nbfast._base import cgroups, limits

GB = 10**9
LAYOUTS = {
    "version 2, nested": {
        "self": "0::/slurm/job/step",
        "slurm/memory.max": "max",
        "slurm/cpu.max": "800000 100000",
        "slurm/job/memory.max": 2 * GB,
        "slurm/job/memory.current": 19 * GB // 10,
        "slurm/job/memory.stat": f"anon 1\nfile 5\ninactive_file {GB // 10}\nactive_file {GB // 5}",
        "slurm/job/cpu.max": "250000 100000",
        "slurm/job/step/memory.max": "max",
        "slurm/job/step/cpu.max": "max 100000",
    },
    "version 1, nested": {
        "self": "4:memory:/job/step\n2:cpu,cpuacct:/job\n1:name=systemd:/other",
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        "memory/job/step/memory.limit_in_bytes": 2 * GB,
        "memory/job/step/memory.usage_in_bytes": 19 * GB // 10,
        "memory/job/step/memory.stat": f"inactive_file 7\ntotal_inactive_file {3 * GB // 10}",
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100000,
        "cpu/job/cpu.cfs_quota_us": 300000,
        "cpu/job/cpu.cfs_period_us": 100000,
    },
    "a container, which has its own group mounted as the root": {
        "self": "0::/docker/abc",
        "memory.max": GB,
        "memory.current": 6 * GB // 10,
        "cpu.max": "300000 100000",
    },
}


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "self")

    def lay_out(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return lay_out


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_tightest_limit_binds_less_what_is_in_use(lay_out, name):
    lay_out(LAYOUTS[name])
    assert (cgroups.cpu_quota(), cgroups.free_memory()) == (3, 4 * GB // 10)
    with pytest.raises(MemoryError, match="500 MB"):
        limits.require_memory(GB // 2, "it", "use less")


def test_a_system_without_them(lay_out):
    assert cgroups.cpu_quota() == cgroups.free_memory() == math.inf
