from nbfast._kernels.dense._dense_baseline import *  # noqa: F403
