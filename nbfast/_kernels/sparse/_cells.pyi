from nbfast._base.arrays import Floats, Indices, Ints

def widen_bounds(columns: Indices, values: Floats, bounds: Floats, counts: Indices) -> None: ...
def pick_cells(
    starts: Indices, columns: Indices, values: Floats, rows: Indices, places: Ints, picked: Floats
) -> None: ...
def fold_cells(
    starts: Indices,
    columns: Indices,
    values: Floats,
    places: Ints,
    factors: Floats,
    fills: Floats,
    sums: Floats,
) -> None: ...
