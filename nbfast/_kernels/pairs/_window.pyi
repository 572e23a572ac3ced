from nbfast._base.arrays import Floats, Indices, Ints
from nbfast._kernels.pairs.index import Rule

def count_windows(
    columns: Floats, orders: Indices, caps: Floats, labels: Ints, rule: Rule, counts: Ints
) -> None: ...
