"""Picks the few columns of a table that predict best, and makes a model of them."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from nbfast._stored.old_names import OldModules
from nbfast._version import __version__

if TYPE_CHECKING:
    from nbfast._base.messages import DataWarning
    from nbfast._comparison.compare import compare
    from nbfast._comparison.findings import Comparison
    from nbfast._estimators.classifier import NeighborhoodClassifier
    from nbfast._estimators.model import NeighborhoodModel, NeighborhoodRegressor
    from nbfast._estimators.relevance_selector import RelevanceSelector
    from nbfast._estimators.selector import NeighborhoodSelector
    from nbfast._estimators.selector_cv import NeighborhoodSelectorCV
    from nbfast._evaluation.evaluate import evaluate
    from nbfast._evaluation.findings import Evaluation
    from nbfast._explanation.findings import Explanation
    from nbfast._functions.config import show_config
    from nbfast._functions.geometry import pairwise_distances, radius_graph, radius_mask
    from nbfast._functions.scorer import SubsetScorer
    from nbfast._functions.select import select_features
    from nbfast._functions.voting import (
        Approximations,
        Votes,
        approximations,
        leave_one_out,
        neighbor_counts,
        neighborhood_score,
    )
    from nbfast._methods.radius.diagnosis import RadiusWarning
    from nbfast._relevance.findings import Discovery, Relevance
    from nbfast._relevance.relevance import relevance
    from nbfast._search.selection import Selection, Step

__all__ = [
    "Approximations",
    "Comparison",
    "DataWarning",
    "Discovery",
    "Evaluation",
    "Explanation",
    "NeighborhoodClassifier",
    "NeighborhoodModel",
    "NeighborhoodRegressor",
    "NeighborhoodSelector",
    "NeighborhoodSelectorCV",
    "RadiusWarning",
    "Relevance",
    "RelevanceSelector",
    "Selection",
    "Step",
    "SubsetScorer",
    "Votes",
    "__version__",
    "approximations",
    "compare",
    "evaluate",
    "leave_one_out",
    "neighbor_counts",
    "neighborhood_score",
    "pairwise_distances",
    "radius_graph",
    "radius_mask",
    "relevance",
    "select_features",
    "show_config",
]

# Their modules. Those from `_evaluation` on load scikit-learn, which takes longer than most searches.
_HOMES = (
    *("_base.messages", "_search.selection", "_methods.radius.diagnosis", "_functions.config"),
    *("_functions.select", "_functions.geometry", "_functions.scorer", "_functions.voting"),
    *("_relevance.findings", "_relevance.relevance", "_explanation.findings"),
    *("_evaluation.evaluate", "_estimators.classifier", "_estimators.selector", "_estimators.selector_cv"),
    *("_estimators.model", "_estimators.relevance_selector", "_comparison.compare"),
)


def __getattr__(name: str) -> Any:
    if name in ("metrics", "plot"):
        return importlib.import_module(f"nbfast.{name}")
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"nbfast.{home}"), name):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'nbfast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


def _is_the_command() -> bool:
    program = "".join(sys.argv[:1])  # "-m" while Python looks for a module to run
    return program.removesuffix(".exe").endswith("nbfast") or (program == "-m" and "nbfast" in sys.orig_argv)


sys.meta_path.append(OldModules())
if not _is_the_command():  # which loads the kernels later, once it can answer Ctrl-C without a traceback
    __getattr__("leave_one_out")
