from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._kernels.relevance.coded import Coded, Context

def pair_sums(columns: Coded, responses: Singles, sums: Singles, start: int, stop: int) -> None: ...
def sparse_pair_sums(
    columns: Coded, lanes: Singles, totals: Floats, sums: Singles, start: int, stop: int
) -> None: ...
def log_p_values(
    columns: Coded, context: Context, tested: Indices, logs: Floats, start: int, stop: int
) -> None: ...
