"""Refuses, before any work, what is too large."""

import math
import os
import sys
from pathlib import Path

from nbfast._base.cgroups import free_memory, read_numbers
from nbfast._base.messages import Message, TableName

MAX_ROWS = 16_000_000  # category codes must be exact in float32
MAX_COLUMNS = 1_000_000  # the float32 filter's error bound holds up to here
MAX_CLASSES = 10_000
ALWAYS_FITS = 64 * 2**20


def check_shape(n_rows: int, n_columns: int, name: str) -> None:
    for count, limit, what in ((n_rows, MAX_ROWS, "rows"), (n_columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise ValueError(Message(TableName(name), f" has {count:,} {what}; the limit is {limit:,}"))


def available_memory() -> float:
    """Bytes that may still be allocated, as far as the system tells."""
    if sys.platform == "win32":
        return math.inf  # it commits memory at once, so an allocation that is too large fails cleanly
    import resource

    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    mapped = read_numbers(Path("/proc/self/status"), r"VmSize:\s*(\d+)")
    return min(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        free_memory(),
        *(kib * 1024 for kib in read_numbers(Path("/proc/meminfo"), r"MemAvailable:\s*(\d+)")),
        *(address_space - kib * 1024 for kib in mapped if address_space != resource.RLIM_INFINITY),
    )


def require_memory(n_bytes: int, what: str, remedy: str) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise MemoryError(
            Message(what, f" would take {_size(n_bytes)}, and {_size(available)} is available; ", remedy)
        )


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(0, n_bytes) / 1e6:.0f} MB"
