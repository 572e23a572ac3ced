"""The options of a search, checked against each other."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from nbfast._base.checks import ColumnList, check_choice, check_count, check_flag, check_number, find_columns
from nbfast._base.messages import Message, Option
from nbfast._data.table import Table
from nbfast._radius.backend import LocalBackend
from nbfast._radius.criteria import CRITERIA, Criterion, name_of
from nbfast._radius.engine import Engine
from nbfast._radius.neighborhood import Neighborhood
from nbfast._selection.pool import find_groups
from nbfast._selection.result import Step

STOPS = ("no_gain", "match_full")
DIRECTIONS = ("forward", "backward")
# The options that shape a result, in the order that it stores them.
SETTINGS = (
    *("criterion", "stop", "tol", "n_features_to_select", "max_features", "direction", "floating"),
    *("patience", "prune", "fixed_features", "feature_groups", "on_empty", "radius", "relative_radius"),
    *("metric", "scale", "categorical_features"),
)


@dataclass(frozen=True, kw_only=True)
class Options(Neighborhood):
    """All options of `select_features`. The public docstrings take their entries from here.

    Parameters
    ----------
    criterion
        The score of a subset, from the leave-one-out votes: "auc", "pooled_auc" (without the rule that equal
        rows tie), "accuracy", "dependency", "mutual_information", "discrimination", or a function
        f(counts, y) of each row's neighbors by class and its class index. Higher is better.
    stop
        "no_gain" stops before a step that gains no more than `tol`. "match_full" stops once the score is
        within `tol` of that of all attributes.
    tol
        The difference in score that `stop` disregards.
    n_features_to_select
        Exactly so many attributes; overrides `stop`.
    max_features
        At most so many attributes.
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

    criterion: Criterion = "auc"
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
        super().__post_init__()
        if not callable(self.criterion):
            check_choice("criterion", self.criterion, CRITERIA)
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
    def size_cap(self) -> float:
        return self.max_features or math.inf

    @property
    def matches_full(self) -> bool:
        return self.stop == "match_full" and self.n_features_to_select is None

    def with_positions(self, names: tuple[str, ...]) -> Self:
        """With every column given by its position, in lists that can be read again."""
        lists: dict[str, Any] = {
            name: list(find_columns(name, getattr(self, name), names)) or None
            for name in ("fixed_features", "categorical_features")
        }
        return replace(self, **lists, feature_groups=find_groups(self.feature_groups, names) or None)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS} | {"criterion": name_of(self.criterion)}

    def engine(self, table: Table) -> Engine:
        """One that works in this process, in silence."""
        return Engine(LocalBackend(table, self, self.criterion, self.workers()))
