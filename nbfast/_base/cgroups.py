"""The limits of Linux's control groups, versions 1 and 2. A container or a Slurm job nests its own."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:  # this system has no such file
        return ""


def read_numbers(path: Path, pattern: str = r"-?\d+") -> list[int]:
    return list(map(int, re.findall(pattern, _read(path), re.MULTILINE)))


def _groups(controller: str) -> Iterator[Path]:
    """The process's own and all above it, as each one's limit binds."""
    for controllers, path in re.findall(r"^\d+:(.*?):(.*)", _read(MEMBERSHIP), re.MULTILINE):
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (ROOT / (controllers and controller) / group for group in (own, *own.parents))


def cpu_quota() -> float:
    """In whole cores."""
    cores = math.inf
    for group in _groups("cpu"):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        match [number for name in files for number in read_numbers(group / name)]:
            case [quota, period] if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def free_memory() -> float:
    """Cached files count as free, since the kernel drops them first."""
    free = math.inf
    for group in _groups("memory"):
        for limit_file, use_file, prefix in (
            ("memory.max", "memory.current", ""),
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ):
            for limit in read_numbers(group / limit_file):
                cached = read_numbers(group / "memory.stat", rf"^{prefix}(?:in)?active_file (\d+)")
                free = min(free, limit - max(0, sum(read_numbers(group / use_file)) - sum(cached)))
    return free
