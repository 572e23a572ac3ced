from nbfast._base.arrays import Bytes, Floats, Indices, Ints, Singles

def fill_ranges(values: Floats, ordered: Floats, codes: Bytes) -> None: ...
def fill_sparse_ranges(
    ends: Indices, values: Floats, n_rows: int, codes: Bytes, zeros: Bytes, start: int, stop: int
) -> None: ...
def count_codes(ends: Indices, codes: Bytes, counts: Ints) -> None: ...
def fill_features(
    counts: Ints,
    categorical: Bytes,
    curves: Floats,
    starts: Indices,
    features: Singles,
    variances: Floats,
    start: int,
    stop: int,
) -> None: ...
def fill_values(codes: Bytes, features: Singles, owners: Indices, values: Singles) -> None: ...
