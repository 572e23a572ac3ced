import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Floats, Indices, Singles

def find_bounds(values: Floats, low: Floats, high: Floats, has_missing: NDArray[np.uint8]) -> None: ...
def fit_scales(
    values: Floats,
    columns: Indices,
    rows: Indices,
    categorical: NDArray[np.uint8],
    scales: Floats,
    start: int,
    stop: int,
) -> None: ...
def fill_panels(
    values: Floats, columns: Indices, rows: Indices, scales: Floats, panels: Singles, start: int, stop: int
) -> None: ...
