"""Exact, fast attribute selection by neighborhood classification AUC."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from nbfast._version import __version__

if TYPE_CHECKING:
    from nbfast._base.alerts import DataWarning
    from nbfast._config import show_config
    from nbfast._estimators.classifier import NeighborhoodClassifier
    from nbfast._estimators.model import NeighborhoodModel
    from nbfast._estimators.selector import NeighborhoodSelector
    from nbfast._estimators.selector_cv import NeighborhoodSelectorCV
    from nbfast._geometry import pairwise_distances, radius_graph, radius_mask
    from nbfast._radius.diagnosis import RadiusWarning
    from nbfast._roughset import Approximations, approximations
    from nbfast._scorer import SubsetScorer
    from nbfast._selection.evaluation import Evaluation, evaluate
    from nbfast._selection.result import Selection, Step
    from nbfast._selection.select import select_features
    from nbfast._voting import Votes, leave_one_out, neighbor_counts, neighborhood_score

__all__ = [
    "Approximations",
    "DataWarning",
    "Evaluation",
    "NeighborhoodClassifier",
    "NeighborhoodModel",
    "NeighborhoodSelector",
    "NeighborhoodSelectorCV",
    "RadiusWarning",
    "Selection",
    "Step",
    "SubsetScorer",
    "Votes",
    "__version__",
    "approximations",
    "evaluate",
    "leave_one_out",
    "neighbor_counts",
    "neighborhood_score",
    "pairwise_distances",
    "radius_graph",
    "radius_mask",
    "select_features",
    "show_config",
]

_QUICK = {
    "_base.alerts": ["DataWarning"],
    "_config": ["show_config"],
    "_geometry": ["pairwise_distances", "radius_graph", "radius_mask"],
    "_radius.diagnosis": ["RadiusWarning"],
    "_roughset": ["Approximations", "approximations"],
    "_scorer": ["SubsetScorer"],
    "_selection.result": ["Selection", "Step"],
    "_selection.select": ["select_features"],
    "_voting": ["Votes", "leave_one_out", "neighbor_counts", "neighborhood_score"],
}
# Loaded on first use, since importing scikit-learn takes longer than most selections.
_SLOW = {
    "_estimators.classifier": ["NeighborhoodClassifier"],
    "_estimators.model": ["NeighborhoodModel"],
    "_estimators.selector": ["NeighborhoodSelector"],
    "_estimators.selector_cv": ["NeighborhoodSelectorCV"],
    "_selection.evaluation": ["Evaluation", "evaluate"],
}


def __getattr__(name: str) -> Any:
    if name in ("metrics", "plot"):
        return importlib.import_module(f"nbfast.{name}")
    for module, names in (_QUICK | _SLOW).items():
        if name in names:
            return getattr(importlib.import_module(f"nbfast.{module}"), name)
    raise AttributeError(f"module 'nbfast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


def _is_the_command() -> bool:
    program = "".join(sys.argv[:1])  # "-m" while Python looks for a module to run
    return program.removesuffix(".exe").endswith("nbfast") or (program == "-m" and "nbfast" in sys.orig_argv)


# The command loads these later, once it can answer Ctrl-C without a traceback.
if not _is_the_command():
    globals().update({name: __getattr__(name) for names in _QUICK.values() for name in names})
