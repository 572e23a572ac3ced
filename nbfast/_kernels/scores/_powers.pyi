from nbfast._base.arrays import Floats, Ints

def fit_powers(
    lifts: Floats, log_shares: Floats, labels: Ints, weights: Floats, least: float
) -> tuple[list[float], list[float]]: ...
