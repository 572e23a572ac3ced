"""Refuses, before any work, what is too large."""

import math
import os
import re
import sys
from pathlib import Path
from typing import Any

from nbfast._base.messages import Message, TableName

MAX_ROWS = 16_000_000  # category codes must be exact in float32
MAX_COLUMNS = 1_000_000  # the float32 filter's error bound holds up to here
MAX_CLASSES = 10_000
ALWAYS_FITS = 64 * 2**20
MEMBERSHIP, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_shape(n_rows: int, n_columns: int, name: str) -> None:
    for count, limit, what in ((n_rows, MAX_ROWS, "rows"), (n_columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise ValueError(Message(TableName(name), f" has {count:,} {what}; the limit is {limit:,}"))


def require_memory(n_bytes: int, what: str, remedy: str) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_memory()):
        sizes = f" would take {_size(n_bytes)}, and {_size(available)} is available; "
        raise MemoryError(Message(what, sizes, remedy))


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(0, n_bytes) / 1e6:.0f} MB"


def available_memory() -> float:
    """Bytes that may still be allocated, as far as the system tells."""
    import psutil

    bounds = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            bounds.append(address_space - process.memory_info().vms)
    return min(*bounds, free_in_control_groups())


def free_in_control_groups() -> float:
    """psutil knows only the machine's memory. A container or a Slurm job nests groups, and each one binds."""
    free = math.inf
    for controller, path in _find(MEMBERSHIP, r"^\d+:(memory|):/(.*)"):
        names = ("limit_in_bytes", "usage_in_bytes", "total_") if controller else ("max", "current", "")
        for folder in (ROOT / controller / group for group in (Path(path), *Path(path).parents)):
            limits, used = (list(map(int, _find(folder / f"memory.{name}", r"\d+"))) for name in names[:2])
            # Cached files count as free, since the kernel drops them first.
            cached = map(int, _find(folder / "memory.stat", rf"^{names[2]}(?:in)?active_file (\d+)"))
            free = min(free, min(limits, default=math.inf) - max(0, sum(used) - sum(cached)))
    return free


def _find(path: Path, pattern: str) -> list[Any]:
    try:
        return re.findall(pattern, os.fsdecode(path.read_bytes()), re.MULTILINE)
    except OSError:  # this system has no such file
        return []
