"""The options of a search, checked against each other."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from nbfast._base.arrays import Indices, LabelsLike, TableLike
from nbfast._base.checks import ColumnFinder, ColumnList, check_choice, check_count, check_flag, check_number
from nbfast._base.messages import Message, Option
from nbfast._data.encoding import RAW
from nbfast._data.table import Guard, Reading, Table, read_table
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
Callback: TypeAlias = Callable[[Step], object] | None
# The default of each option that only the radius method takes. Any other value chooses that method.
Auto: TypeAlias = Literal["auto"]


def given_for_radius(arguments: Mapping[str, Any]) -> list[str]:
    """The names of the options among these that only the radius method takes."""
    given = [name for name in RADIUS_ONLY if not _is_text(arguments.get(name, "auto"), "auto")]
    criterion = arguments.get("criterion")
    return ["criterion"] * (criterion is not None and not _is_text(criterion, SOFT_CRITERION)) + given


def method_of(arguments: Mapping[str, Any]) -> Any:
    method = arguments.get("method")
    return method if method is not None else "radius" if given_for_radius(arguments) else "soft"


def _is_text(value: object, text: str) -> bool:
    return isinstance(value, str) and value == text


@dataclass(frozen=True, kw_only=True)
class Options(Neighborhood, Sampling):
    """All options of `select_features`. The public docstrings take their entries from here.

    Parameters
    ----------
    method
        "soft" lets near rows vote by their distance, and needs no tuning. "radius" is the paper's method:
        the rows within a radius vote. None is "soft", unless an option is given that only "radius" takes:
        its criteria, those from `stop` to `prune`, the radii, `on_empty`, `metric` and `scale`.
    criterion
        The score of a subset, from the leave-one-out votes; higher is better. None is the method's own:
        "auc", or "log_score" for the soft method. With a radius there are also "pooled_auc" (without the
        rule that equal rows tie), "accuracy", "dependency", "mutual_information", "discrimination", and any
        function f(counts, y) of each row's neighbors by class and its class index.
    stop
        "no_gain", the default, stops before a step that gains no more than `tol`. "match_full" stops once
        the score is within `tol` of that of all attributes.
    tol
        The difference in score that `stop` disregards; 0 by default.
    n_features_to_select
        Exactly so many attributes; overrides `stop`.
    max_features
        At most so many attributes.
    direction
        "forward", the default, starts empty and adds attributes; "backward" starts with all and removes them.
    floating
        After each step, undo earlier ones where that scores better.
    patience
        Go on through so many steps in a row that fail the stopping rule.
    prune
        After a forward search, remove the attributes that are no longer needed.
    fixed_features
        Columns that are always in, as names, positions or a mask. One that looks like an id stays too.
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
    callback: Callback = None
    client: Any = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a public function's arguments, which may leave the method open."""
        given, method = given_for_radius(arguments), method_of(arguments)
        taken = {name: value for name, value in arguments.items() if name in given or name not in RADIUS_ONLY}
        if given and arguments.get("method") is None and (soft := _not_at_default(taken, SOFT_ONLY)):
            clash = Option(soft), " is for the soft method, and ", Option(given[0]), " for the radius method"
            raise ValueError(Message(*clash))
        return super().of(taken | {"method": method})

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if foreign := _not_at_default(vars(self), RADIUS_ONLY if self.is_soft else SOFT_ONLY):
            raise ValueError(Message(Option(foreign), " does not apply to ", Option("method", self.method)))
        super().__post_init__()
        self.check_sampling()
        criteria = [SOFT_CRITERION] if self.is_soft else list(CRITERIA)
        if self.criterion is None:
            vars(self)["criterion"] = criteria[0]
        if self.is_soft or not callable(self.criterion):
            check_choice("criterion", self.criterion, criteria)
        if self.is_soft:
            vars(self)["relative_radius"] = None
        if isinstance(self.fixed_features, Iterator):  # it is read more than once
            vars(self)["fixed_features"] = list(self.fixed_features)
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

    def read_guarded(self, X: TableLike, y: LabelsLike, groups: LabelsLike | None, for_folds: bool) -> Table:
        """Without its ids. Groups are the options' own, or those that only folds will heed."""
        groups = self.groups if groups is None else groups
        guard = Guard(self.fixed_features, groups, with_copies=for_folds or self.is_soft)
        return read_table(X, y, *self._geometry, self.categorical_features, guard)

    def read_part(self, whole: Reading, part: TableLike, rows: Indices) -> Table:
        return whole.read(part, rows, *self._geometry)

    @property
    def _geometry(self) -> tuple[str, str | None]:
        # The soft method clips every column, so only a range can overflow, as in this metric.
        return ("chebyshev", RAW) if self.is_soft else (self.metric, self.scale)

    def engine(self, table: Table) -> Engine:
        """One that works in this process, in silence."""
        return Engine(LocalBackend(table, self, self.criterion, self.workers()))


def _not_at_default(arguments: Mapping[str, Any], names: Iterable[str]) -> str | None:
    for name in names:
        default = getattr(Options, name)
        value = arguments.get(name, default)
        if value is not default and not (np.isscalar(value) and value == default):
            return name
    return None
