"""Plots of results. Most draw on `ax`, or on a new figure, and return the Axes."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as _error:
    if _error.name != "matplotlib":  # it is there but broken, which its own message explains better
        raise
    raise ModuleNotFoundError(
        'nbfast.plot needs matplotlib; in the nbfast source folder, run: pip install ".[plot]"',
        name="matplotlib",
    ) from None

from nbfast.plot._calibration import calibration
from nbfast.plot._comparison import critical_difference, held_out_sweep
from nbfast.plot._confusion import confusion_matrix
from nbfast.plot._evaluation import evaluation
from nbfast.plot._importances import importances
from nbfast.plot._regions import regions
from nbfast.plot._relevance import relevance
from nbfast.plot._roc import roc_curves
from nbfast.plot._selection import curve, radius_sweep, selection_path

__all__ = [
    "calibration",
    "confusion_matrix",
    "critical_difference",
    "curve",
    "evaluation",
    "held_out_sweep",
    "importances",
    "radius_sweep",
    "regions",
    "relevance",
    "roc_curves",
    "selection_path",
]
