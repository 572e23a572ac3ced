from nbfast._base.arrays import Bytes, Floats, Indices, Ints, Singles
from nbfast._kernels.soft.block import Block
from nbfast._kernels.soft.sparse import Entries, SparseBlock
from nbfast._methods.soft.landmarks import Basis

def fit_scales(
    values: Floats, columns: Indices, rows: Indices, categorical: Bytes, scales: Floats, start: int, stop: int
) -> None: ...
def fill_panels(
    values: Floats, columns: Indices, rows: Indices, scales: Floats, panels: Singles, start: int, stop: int
) -> None: ...
def fit_sparse_scales(
    starts: Indices, values: Floats, n_rows: int, categorical: Bytes, scales: Floats, start: int, stop: int
) -> None: ...
def standardise(columns: Ints, values: Floats, scales: Floats, placed: Singles) -> None: ...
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
def prefix_shares(
    rows: Block, columns: Indices, widths: Singles, prior: float, shares: Singles, start: int, stop: int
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
def fill_sparse_lengths(rows: SparseBlock, weights: Singles, lengths: Singles) -> None: ...
def add_length_slopes(rows: SparseBlock, columns: Indices, by_voter: Floats, slopes: Floats) -> None: ...
def sparse_slopes(
    rows: SparseBlock,
    places: Ints,
    weights: Singles,
    lengths: Singles,
    width_share: float,
    floor: float,
    slopes: Singles,
    by_voter: Singles,
    start: int,
    stop: int,
) -> None: ...
def sparse_votes(
    rows: SparseBlock,
    entries: Entries,
    picked: Ints,
    are_its_own: bool,
    weights: Singles,
    lengths: Singles,
    widths: Singles,
    votes: Singles,
    start: int,
    stop: int,
) -> None: ...
def fill_sparse_panels(rows: SparseBlock, columns: Indices, panels: Singles) -> None: ...
def bend(
    panels: Singles, curves: Singles, categorical: Bytes, bent: Singles, start: int, stop: int
) -> None: ...
def fill_similarities(
    of_basis: Basis, rows: Singles, centers: Singles, factors: Singles, terms: Singles, start: int, stop: int
) -> None: ...
def sum_similarities(
    of_basis: Basis, rows: Singles, coefficients: Singles, out: Singles, start: int, stop: int
) -> None: ...
def add_products(terms: Singles, products: Floats, start: int, stop: int) -> None: ...
def restore_centers(products: Floats, centers: Singles, totals: Floats, margin: float) -> None: ...
def solve(
    products: Floats,
    penalised: Singles | None,
    diagonal: float,
    penalties: Floats,
    solutions: Floats,
    start: int,
    stop: int,
) -> None: ...
def fill_linear_products(
    rows: Singles,
    columns: Indices,
    codes: Singles,
    shares: Floats,
    responses: Floats,
    centers: Floats,
    products: Floats,
) -> None: ...
def along_slopes(rows: Singles, columns: Indices, codes: Singles, slopes: Floats, out: Floats) -> None: ...
