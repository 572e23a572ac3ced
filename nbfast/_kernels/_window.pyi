from nbfast._arrays import Floats, Indices, Ints
from nbfast._kernels.index import Rule

def count_windows(
    columns: Floats, orders: Indices, caps: Floats, labels: Ints, rule: Rule, counts: Ints
) -> None: ...
