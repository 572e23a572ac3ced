"""The real data sets in ../shared, which is no part of the project and may be absent."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the folder ../shared is absent")


def load_shared(name):
    """The attributes as a DataFrame, and the labels."""
    import pandas as pd

    table = pd.read_csv(next((SHARED / "data").glob(f"{name}.csv*")), low_memory=False)
    return table, table.pop("class")
