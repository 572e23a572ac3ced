from nbfast._base.arrays import Floats, Indices, Ints, Singles
from nbfast._kernels.tree.build import Tree

BLOCK_ROWS: int
ROUGH_RANGE: float

def split_rows(columns: Floats, picked: Indices, caps: Floats, keyed: Ints, depth: int) -> None: ...
def copy_blocks(
    columns: Floats,
    picked: Indices,
    order: Ints,
    exact: Floats,
    rough: Singles | None,
    boxes: Floats | None,
    start: int,
    stop: int,
) -> None: ...
def bound_nodes(boxes: Floats) -> None: ...
def class_totals(labels: Ints, n_classes: int) -> Ints: ...
def copy_outer_rows(
    tree: Tree, metric: int, center: Floats, outer: Floats, outer_sums: Floats, start: int, stop: int
) -> None: ...
