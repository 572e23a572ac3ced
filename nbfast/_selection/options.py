"""The options of a search, checked against each other."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnFinder, ColumnList, check_choice, check_count, check_flag, check_number
from nbfast._base.messages import Message, Option
from nbfast._data.encoding import RAW
from nbfast._data.table import Table, read_table
from nbfast._radius.backend import LocalBackend
from nbfast._radius.criteria import CRITERIA, name_of
from nbfast._radius.engine import Engine
from nbfast._radius.neighborhood import Neighborhood
from nbfast._selection.pool import find_groups
from nbfast._selection.result import Step
from nbfast._soft.sampling import Sampling

METHODS = ("radius", "soft")
SOFT_CRITERION = "log_score"
STOPS = ("no_gain", "match_full")
DIRECTIONS = ("forward", "backward")
# The options that shape a result, in the order that it stores them.
RADIUS_SETTINGS = (
    *("criterion", "stop", "tol", "n_features_to_select", "max_features", "direction", "floating"),
    *("patience", "prune", "fixed_features", "feature_groups", "on_empty", "radius", "relative_radius"),
    *("metric", "scale", "categorical_features"),
)
SOFT_SETTINGS = (
    *("method", "criterion", "n_features_to_select", "max_features", "fixed_features", "feature_groups"),
    *("categorical_features", "class_weight", "max_rows", "random_state"),
)
RADIUS_ONLY = [name for name in RADIUS_SETTINGS if name not in SOFT_SETTINGS]
SOFT_ONLY = [field.name for field in fields(Sampling)]


@dataclass(frozen=True, kw_only=True)
class Options(Neighborhood, Sampling):
    """All options of `select_features`. The public docstrings take their entries from here.

    Parameters
    ----------
    method
        "radius" is the paper's: the rows within a radius vote. "soft" lets near rows vote by their distance.
        It picks better columns, finds interactions, and needs no tuning. It refuses the options from `stop`
        to `prune`, the radii, `on_empty`, `metric` and `scale`.
    criterion
        The score of a subset, from the leave-one-out votes; higher is better. None is the method's own:
        "auc", or "log_score" for the soft method. With a radius there are also "pooled_auc" (without the
        rule that equal rows tie), "accuracy", "dependency", "mutual_information", "discrimination", and any
        function f(counts, y) of each row's neighbors by class and its class index.
    stop
        "no_gain" stops before a step that gains no more than `tol`. "match_full" stops once the score is
        within `tol` of that of all attributes.
    tol
        The difference in score that `stop` disregards.
    n_features_to_select
        Exactly so many attributes; overrides `stop`.
    max_features
        At most so many attributes. Where the soft method chooses the size, 30 if not given.
    direction
        "forward" starts empty and adds attributes; "backward" starts with all and removes them.
    floating
        After each step, undo earlier ones where that scores better.
    patience
        Go on through so many steps in a row that fail the stopping rule.
    prune
        After a forward search, remove the attributes that are no longer needed.
    fixed_features
        Columns that are always in, as names, positions or a mask.
    feature_groups
        Lists of columns that go in or out together.
    progress
        Draw a bar on standard error.
    callback
        Is called with each `Step` as it is taken. A true result stops the search.
    client
        A Dask client, whose workers then share the work.
    """

    method: str = "radius"
    criterion: Any = None
    stop: str = "no_gain"
    tol: float = 0.0
    n_features_to_select: int | None = None
    max_features: int | None = None
    direction: str = "forward"
    floating: bool = False
    patience: int = 0
    prune: bool = False
    fixed_features: ColumnList | None = None
    feature_groups: Iterable[ColumnList] | None = None
    progress: bool = False
    callback: Callable[[Step], object] | None = None
    client: Any = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        self._refuse_foreign()
        super().__post_init__()
        self.check_sampling()
        criteria = [SOFT_CRITERION] if self.is_soft else list(CRITERIA)
        if self.criterion is None:
            vars(self)["criterion"] = criteria[0]
        if self.is_soft or not callable(self.criterion):
            check_choice("criterion", self.criterion, criteria)
        if self.is_soft:
            vars(self)["relative_radius"] = None
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function of one step, not {self.callback!r}")
        check_choice("stop", self.stop, STOPS)
        check_choice("direction", self.direction, DIRECTIONS)
        given = vars(self)  # they become builtins, for `Selection.settings`
        given.update(tol=check_number("tol", self.tol), patience=check_count("patience", self.patience, 0))
        for name in ("floating", "prune", "progress"):
            given[name] = check_flag(name, given[name])
        for name in ("n_features_to_select", "max_features"):
            given[name] = None if given[name] is None else check_count(name, given[name], 1)
        if conflict := self._conflict():
            raise ValueError(Message(*conflict))

    def _refuse_foreign(self) -> None:
        for name in RADIUS_ONLY if self.is_soft else SOFT_ONLY:
            value, default = getattr(self, name), getattr(Options, name)
            if value is not default and not (np.isscalar(value) and value == default):
                raise ValueError(Message(Option(name), " does not apply to ", Option("method", self.method)))

    def _conflict(self) -> tuple[object, ...]:
        size, cap = self.n_features_to_select, self.max_features
        prune, sized = Option("prune", True), Option("n_features_to_select")
        no_effect = Message(Option("patience"), " has no effect with ")
        if self.prune and self.direction == "backward":
            return prune, " follows a forward search, so it cannot go with ", Option("direction", "backward")
        if self.prune and size:
            return prune, " would undo ", sized, "; use ", Option("max_features"), " with it"
        if self.patience and size:
            return no_effect, sized, ", which never stops early"
        if self.patience and self.stop == "match_full" and self.direction == "forward":
            return no_effect, Option("stop", "match_full"), ", which never stops early in a forward search"
        if size and cap and size > cap:
            return Option("n_features_to_select", size), " is more than ", Option("max_features", cap)
        return ()

    @property
    def is_soft(self) -> bool:
        return self.method == "soft"

    @property
    def size_cap(self) -> float:
        return self.max_features or math.inf

    @property
    def matches_full(self) -> bool:
        return self.stop == "match_full" and self.n_features_to_select is None

    def with_positions(self, names: tuple[str, ...]) -> Self:
        """With every column given by its position, in lists that can be read again."""
        finder = ColumnFinder(names)
        lists: dict[str, Any] = {
            name: list(finder.find(name, getattr(self, name))) or None
            for name in ("fixed_features", "categorical_features")
        }
        return replace(self, **lists, feature_groups=find_groups(self.feature_groups, finder) or None)

    def settings(self) -> dict[str, Any]:
        names = SOFT_SETTINGS if self.is_soft else RADIUS_SETTINGS
        return {name: getattr(self, name) for name in names} | {"criterion": name_of(self.criterion)}

    def read(self, X: TableLike, y: LabelsLike, grouped: bool = False) -> Table:
        if self.is_soft:  # it clips every column, so only a range can overflow, as in this metric
            return read_table(
                X, y, "chebyshev", RAW, self.categorical_features, grouped or self.groups is not None
            )
        return super().read(X, y, grouped)

    def engine(self, table: Table) -> Engine:
        """One that works in this process, in silence."""
        return Engine(LocalBackend(table, self, self.criterion, self.workers()))
