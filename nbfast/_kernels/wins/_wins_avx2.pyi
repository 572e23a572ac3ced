from nbfast._kernels.wins._wins_baseline import *  # noqa: F403
