"""From a public function's arguments to a method, a plan and a table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import check_choice
from nbfast._base.messages import Message, Option
from nbfast._base.options import Options, Public, takes
from nbfast._data.annotated import with_obs
from nbfast._data.encoding import Encoding
from nbfast._held_out.dealing import as_seed
from nbfast._held_out.splitter import Splitter
from nbfast._methods.interface import Fit, Method
from nbfast._methods.predictor import Predictor
from nbfast._methods.radius.method import RadiusMethod
from nbfast._methods.soft.method import CRITERIA, SoftMethod
from nbfast._search.running import Running
from nbfast._search.selection import Selection
from nbfast._search.sizes import Sizes
from nbfast._tables.guards import Guard
from nbfast._tables.table import Input, Table, read_table
from nbfast._targets.reading import TASKS

METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (RadiusMethod, SoftMethod)}
SPLIT_OPTIONS = "cv", "groups", "order", "random_state"
OWN_FOLDS = "The folds are those that were given, so the score is fair only if they keep neighbors together."
# The default of each option that only the radius method takes. Any other value chooses that method.
AUTO = dict.fromkeys(RadiusMethod.defaults().keys() - SoftMethod.defaults().keys(), "auto")


@dataclass(frozen=True, kw_only=True)
class Choice(Options):
    """Which method runs, and on what kind of target.

    Parameters
    ----------
    method
        "soft" lets near rows vote by their distance, and needs no tuning. "radius" is the paper's method:
        the rows within a radius vote. None is "soft", unless an option is given that only "radius" takes:
        one of its criteria, or any of those that default to "auto".
    task
        "classification" or "regression". With None, numbers with fractions are a quantity, many whole numbers
        that look like one are refused, and all else is classes. The radius method takes only classes.
    """

    method: str | None = None
    task: str | None = None


def takes_a_method(*groups: type[Options]) -> Callable[[Public], Public]:
    """`takes`, with all the options of a search."""
    return takes(*groups, Choice, Sizes, Input, *METHODS.values(), Running, criterion=None, **AUTO)


def choose_method(arguments: Mapping[str, Any], shared: Collection[str] = ()) -> tuple[Method, list[str]]:
    """And the options that ask for the radius method. The caller has its own use for the `shared` ones."""
    unset = {**AUTO, "criterion": None}
    given = {name: v for name, v in arguments.items() if name not in unset or not _equals(v, unset[name])}
    named = [name for name in RadiusMethod.defaults() if name in given]
    if any(_equals(given.get("criterion"), name) for name in CRITERIA):
        named.remove("criterion")
    is_open = given.get("method") is None
    name = ("radius" if named else "soft") if is_open else given["method"]
    check_choice("method", name, METHODS)
    own = {*METHODS[name].defaults(), *shared, *["order"] * (given.get("order") is False)}
    for other in METHODS.values():
        for option, default in other.defaults().items():
            if option in own or _equals(given.get(option, default), default):
                continue
            if is_open:
                clash = f" is for the {other.name} method, and ", Option(named[0]), f" for the {name} method"
                raise ValueError(Message(Option(option), *clash))
            raise ValueError(Message(Option(option), " does not apply to ", Option("method", name)))
    return METHODS[name].of(given), named


@dataclass(frozen=True)
class Plan:
    """A call's options, checked. It hands them to the method, for any rows of the call's table."""

    method: Method
    sizes: Sizes
    running: Running
    given: tuple[str, ...] = ()  # the options that the caller gave, of those that choose a method

    def select(self, table: Table, splitter: Splitter, keep_one: bool = False) -> Selection:
        return self.method.select(table, splitter, self.sizes, self.running, keep_one)

    def fit(self, table: Table, splitter: Splitter) -> Fit:
        return self.method.fit(table, splitter, self.sizes, self.running, self.given)


def prepare(
    X: TableLike,
    y: LabelsLike,
    arguments: Mapping[str, Any],
    for_folds: bool = False,
    shared: Sequence[str] = (),
    usual_task: str | None = None,
) -> tuple[Plan, Table, Splitter]:
    """The table is without its ids. Folds take the options of a split, whichever method runs."""
    arguments = with_obs(X, arguments)
    seed = as_seed(arguments["random_state"]) if for_folds else 0
    method, given = choose_method(arguments, SPLIT_OPTIONS if for_folds else shared)
    sizes, running = Sizes.of(arguments), Running.of(arguments)
    method.check(sizes)
    groups, weights = arguments.get("groups"), arguments.get("sample_weight")
    check_choice("task", task := arguments.get("task"), TASKS)
    order, heeds_kinship = arguments.get("order"), for_folds or method.heeds_kinship
    guard = Guard(sizes.fixed_features, groups, weights, order, heeds_kinship, task or usual_task, bool(task))
    table = read_table(X, y, Input.of(arguments), method.geometry, guard)
    plan = Plan(method.for_target(table.target), sizes.with_positions(table.names), running, tuple(given))
    splitter = Splitter(X, table, arguments.get("cv"), seed, groups)
    if table.kinship.order and not splitter.makes_folds:
        notes = (*table.precautions.notes, OWN_FOLDS)
        table = replace(table, precautions=table.precautions._replace(notes=notes))
    return plan, table, splitter


def restore_predictor(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> Predictor:
    """From what `Predictor.stored` gave, and the settings of its selection."""
    make = METHODS[settings.get("method", "radius")].of(settings).predictor
    encoding = Encoding(**stored["encoding"])
    parts = encoding, stored["arrays"], stored["n_classes"], stored.get("power", 1.0)
    return make(*parts) if len(encoding.low) else Predictor(*parts)


def _equals(value: Any, default: object) -> bool:
    return value is default or bool(np.isscalar(value) and value == default)
