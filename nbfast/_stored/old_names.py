"""The private modules that the pickles of earlier releases name. Any of them may go, as this stands in."""

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

OLD_NAMES = {
    "nbfast._config": "show_config",
    "nbfast._geometry": "pairwise_distances radius_graph radius_mask",
    "nbfast._roughset": "Approximations approximations",
    "nbfast._scorer": "SubsetScorer",
    "nbfast._selection": "",
    "nbfast._selection.evaluation": "evaluate",
    "nbfast._selection.select": "select_features",
    "nbfast._voting": "Votes leave_one_out neighbor_counts neighborhood_score",
    "nbfast.metrics._counts": "BinaryCounts accuracy binary_counts confusion_matrix",
    "nbfast.metrics._hinge": "hinge_loss",
    "nbfast.metrics._rates": "f_measure false_positive_rate precision recall specificity",
    "nbfast.metrics._report": "report",
    "nbfast.metrics._roc": "roc_auc roc_curve",
    "nbfast.plot._confusion": "confusion_matrix",
    "nbfast.plot._evaluation": "evaluation",
    "nbfast.plot._regions": "regions",
    "nbfast.plot._roc": "roc_curves",
    "nbfast.plot._selection": "radius_sweep selection_path",
}


class OldModules:
    """The last finder on `sys.meta_path`, so that it is asked only for a module that has no file."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in OLD_NAMES else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's own kind will do."""

    def exec_module(self, module: ModuleType) -> None:
        home = importlib.import_module(module.__name__.partition("._")[0])
        vars(module).update({name: getattr(home, name) for name in OLD_NAMES[module.__name__].split()})
