from nbfast._kernels.soft._soft_baseline import *  # noqa: F403
