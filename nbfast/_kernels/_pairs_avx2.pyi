from nbfast._kernels._pairs_baseline import *  # noqa: F403
