"""Opens the fixtures that hold NumPy's own pickles."""

import pickle

import numpy as np
import pytest


def unpickle(path):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("needs NumPy 2, which wrote the pickle")
    return pickle.loads(path.read_bytes())
