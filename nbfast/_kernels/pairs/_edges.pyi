import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Ints, Longs

def place_edges(
    hits: NDArray[np.uint64], query_order: Ints, cursors: Longs, neighbors: Ints | None
) -> None: ...
