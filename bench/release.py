"""Times a job on the first release, which `make bench` builds, in a process of its own."""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "build" / "release"
NAME = "commit 697ec2c"


def _use_release() -> None:
    sys.path.insert(0, str(FOLDER))
    import nbfast

    assert Path(nbfast.__file__).is_relative_to(FOLDER)
    warnings.simplefilter("ignore", nbfast.RadiusWarning)


def start_release() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), _use_release)
