from nbfast._base.arrays import Indices, Ints, Singles
from nbfast._kernels.dense.rows import DenseRows
from nbfast._kernels.pairs.index import Rule
from nbfast._kernels.tree.build import Points

RUN: int

def fill_rough(points: Points, order: Ints, rough: Singles, start: int, stop: int) -> None: ...
def count_changes(
    rows: DenseRows,
    rule: Rule,
    shared: Indices,
    candidates: Indices,
    removes: bool,
    counts: Ints,
    start: int,
    stop: int,
) -> None: ...
