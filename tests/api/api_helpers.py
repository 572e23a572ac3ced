"""What the tests of the public functions share."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import nbfast

any_radius = pytest.mark.filterwarnings("ignore::nbfast.RadiusWarning")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")

METRICS = ("euclidean", "manhattan", "chebyshev")
CRITERIA = ("auc", "pooled_auc", "accuracy", "dependency", "mutual_information", "discrimination")


def fit_classifier(X, y, **options):
    return nbfast.NeighborhoodClassifier(**options).fit(X, y)


def fit_selector(X, y, **options):
    return nbfast.NeighborhoodSelector(method="radius", **options).fit(X, y)


def gridded(seed=0, n_rows=60, n_columns=4, n_classes=3):
    """Whole numbers from 0 to 8, so that there are ties, twins, and pairs exactly on a radius."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_rows) % n_classes)
    X = random.integers(0, 9, (n_rows, n_columns)).astype(float)
    X[:, 0] = np.minimum(8, X[:, 0] // 2 + 2 * y)
    X[-5:] = X[:5]
    return X, y


def python_command(code):
    """Warnings are errors, but for those of the data, as in the tests themselves."""
    allowed = "ignore:column ", "ignore:y looks like a quantity"
    return [sys.executable, "-Werror", *(f"-W{rule}" for rule in allowed), "-c", textwrap.dedent(code)]


def child_environment(**changes):
    """The child takes none of the settings of nbfast but those given."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("NBFAST_ISA", "OMP_NUM_THREADS")}
    return {**inherited, "OPENBLAS_NUM_THREADS": "1", **changes}


def run_python(code, *, check=True, **environment):
    done = subprocess.run(
        python_command(code),
        env=child_environment(**environment),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
