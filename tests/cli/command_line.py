"""Two ways to run the command, and a small table for it."""

import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import nbfast
from nbfast._cli import main

COMMAND = [sys.executable, "-m", "nbfast"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(nbfast.__file__).parents[1])}


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a failure ends with, after any warnings."""
        *warnings, last = self.err.splitlines()
        assert self.status != 0 and last.startswith("nbfast: error: ")
        assert all(line.startswith("nbfast: warning: ") for line in warnings)
        return last


def run(*arguments):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        status = main(list(map(str, arguments)))
    return Run(status, out.getvalue(), err.getvalue())


def spawn(*arguments, prelude="", **environment):
    """In a process of its own, after the statements of `prelude`."""
    script = f"import runpy, sys\n{prelude}\nrunpy.run_module('nbfast', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env={**ENVIRONMENT, **environment},
        capture_output=True,
        text=True,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def make_table():
    """The label is second, so that no attribute's number in the file is its index in X plus one."""
    random = np.random.default_rng(0)
    sick = np.arange(60) % 2
    return pd.DataFrame(
        {
            "id": np.arange(60) + 1,
            "kind": np.where(sick, "ill", "well"),
            "noise": random.random(60).round(3),
            "strong": (2 * sick + random.normal(size=60)).round(3),
            "weak": (sick + random.normal(size=60)).round(3),
            "ward": random.integers(1, 7, 60),
            "flat": 1,
        }
    )


def save(folder, table=None):
    """Return the arguments that read the table."""
    (make_table() if table is None else table).to_csv(folder / "table.csv", index=False)
    return [folder / "table.csv", "--target", "kind", "--drop", "1"]
