from nbfast._kernels.pairs._pairs_baseline import *  # noqa: F403
