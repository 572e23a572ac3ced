"""Exact, fast attribute selection by neighborhood classification AUC."""

import importlib
from typing import TYPE_CHECKING, Any

from nbfast._base.alerts import DataWarning
from nbfast._config import show_config
from nbfast._geometry import pairwise_distances, radius_graph, radius_mask
from nbfast._radius.diagnosis import RadiusWarning
from nbfast._roughset import Approximations, approximations
from nbfast._scorer import SubsetScorer
from nbfast._selection.result import Selection, Step
from nbfast._selection.select import select_features
from nbfast._version import __version__
from nbfast._voting import Votes, leave_one_out, neighbor_counts, neighborhood_score

if TYPE_CHECKING:
    from nbfast._estimators.classifier import NeighborhoodClassifier
    from nbfast._estimators.model import NeighborhoodModel
    from nbfast._estimators.selector import NeighborhoodSelector
    from nbfast._estimators.selector_cv import NeighborhoodSelectorCV
    from nbfast._selection.evaluation import Evaluation, evaluate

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

# Loaded on first use, since importing scikit-learn takes longer than most selections.
_LAZY_NAMES = {
    "Evaluation": "_selection.evaluation",
    "evaluate": "_selection.evaluation",
    "NeighborhoodClassifier": "_estimators.classifier",
    "NeighborhoodModel": "_estimators.model",
    "NeighborhoodSelector": "_estimators.selector",
    "NeighborhoodSelectorCV": "_estimators.selector_cv",
}


def __getattr__(name: str) -> Any:
    if name in ("metrics", "plot"):
        return importlib.import_module(f"nbfast.{name}")
    if name in _LAZY_NAMES:
        return getattr(importlib.import_module(f"nbfast.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module 'nbfast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
