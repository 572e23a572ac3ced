"""Tells what nbfast runs on."""

import platform

import numpy as np

from nbfast._base.options import public
from nbfast._base.workers import usable_cores
from nbfast._kernels import dispatch
from nbfast._version import __version__


@public()
def show_config() -> None:
    """Print the versions, the instruction set in use, and the threads that `n_jobs=-1` takes."""
    print(f"nbfast {__version__} on Python {platform.python_version()}, NumPy {np.__version__}")
    print(f"machine: {platform.system()} {platform.machine()}")
    print(f"instruction set: {dispatch.ISA}")
    print(f"threads: {usable_cores()}")
