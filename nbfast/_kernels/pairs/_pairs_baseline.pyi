from typing import Any

from numpy.typing import NDArray

from nbfast._base.arrays import Floats, Ints, Singles
from nbfast._kernels.pairs.index import Index
from nbfast._kernels.tree.build import Blocks

def count_neighbors(
    index: Index,
    known: tuple[Ints, Singles],
    queries: Blocks | None,
    query_blocks: range,
    counts: Ints,
    limits: Floats | None,
    start: int,
    stop: int,
) -> None: ...
def list_hits(
    index: Index, known: tuple[Ints, Singles], queries: Blocks, start: int, stop: int
) -> bytearray: ...
def fill_pairs(
    blocks: Floats, others: Floats, metric: int, radius: float, cells: NDArray[Any], start: int, stop: int
) -> None: ...
