from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._kernels.soft.block import Block

def own_shares(
    rows: Block, columns: Indices, widths: Singles, prior: float, shares: Singles, start: int, stop: int
) -> None: ...
def class_votes(
    rows: Block,
    queries: Singles,
    query_groups: Singles,
    columns: Indices,
    widths: Singles,
    votes: Singles,
    start: int,
    stop: int,
) -> None: ...
def weight_slopes(
    rows: Block,
    columns: Indices,
    weights: Singles,
    width_share: float,
    least_width: float,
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
