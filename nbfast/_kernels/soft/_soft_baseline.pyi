from nbfast._base.arrays import Bytes, Floats, Indices, Ints, Singles
from nbfast._kernels.soft.block import Block

def fit_scales(
    values: Floats, columns: Indices, rows: Indices, categorical: Bytes, scales: Floats, start: int, stop: int
) -> None: ...
def fill_panels(
    values: Floats, columns: Indices, rows: Indices, scales: Floats, panels: Singles, start: int, stop: int
) -> None: ...
def own_shares(
    rows: Block,
    places: Ints,
    columns: Indices,
    n_shared: int,
    widths: Singles,
    prior: float,
    shares: Singles,
    start: int,
    stop: int,
) -> None: ...
def class_votes(
    rows: Block,
    queries: Singles,
    are_its_own: bool,
    columns: Indices,
    widths: Singles,
    votes: Singles,
    start: int,
    stop: int,
) -> None: ...
def fill_lengths(rows: Block, columns: Indices, weights: Singles, lengths: Singles) -> None: ...
def weight_slopes(
    rows: Block,
    places: Ints,
    columns: Indices,
    weights: Singles,
    lengths: Singles,
    width_share: float,
    floor: float,
    slopes: Singles,
    start: int,
    stop: int,
) -> None: ...
def similarities(
    queries: Singles,
    curves: Singles,
    landmarks: Singles,
    caps: Singles,
    reaches: Floats,
    coefficients: Singles | None,
    out: Singles,
    start: int,
    stop: int,
) -> None: ...
