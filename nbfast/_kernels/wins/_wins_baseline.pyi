from typing import Any

from numpy.typing import NDArray

from nbfast._base.arrays import Indices, Ints, Longs

def fill_keys(
    counts: Ints, totals: Ints, labels: Ints, sizes: Indices, n_ranked: int, first: int, keys: NDArray[Any]
) -> None: ...
def read_wins(keys: NDArray[Any], wins: Longs) -> None: ...
