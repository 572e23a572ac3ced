"""The options of a search, checked against each other and against the table."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nbfast._judge import Subset
from nbfast._options import check_choice, check_count, check_flag, check_number, find_columns
from nbfast._table import Table


@dataclass(frozen=True)
class Plan:
    """The fields are named as the options of `select_features`."""

    stop: str
    tol: float
    n_features_to_select: int | None
    max_features: int | None
    direction: str
    floating: bool
    patience: int
    prune: bool

    def __post_init__(self) -> None:
        check_choice("stop", self.stop, ("no_gain", "match_full"))
        check_choice("direction", self.direction, ("forward", "backward"))
        vars(self).update(  # as builtins, for `Selection.settings`
            tol=check_number("tol", self.tol),
            floating=check_flag("floating", self.floating),
            patience=check_count("patience", self.patience, 0),
            prune=check_flag("prune", self.prune),
        )
        for name in ("n_features_to_select", "max_features"):
            if getattr(self, name) is not None:
                vars(self)[name] = check_count(name, getattr(self, name), 1)

        size, cap = self.n_features_to_select, self.max_features
        if self.prune and self.direction == "backward":
            raise ValueError('prune=True follows a forward search, so it cannot go with direction="backward"')
        if self.prune and size:
            raise ValueError("prune=True would undo n_features_to_select; use max_features with it")
        if self.patience and size:
            raise ValueError("patience has no effect with n_features_to_select, which never stops early")
        if self.patience and self.stop == "match_full" and self.direction == "forward":
            raise ValueError(
                'patience has no effect with stop="match_full", which never stops early in a forward search'
            )
        if size and cap and size > cap:
            raise ValueError(f"n_features_to_select={size} is more than max_features={cap}")

    @property
    def size_cap(self) -> float:
        return self.max_features or math.inf

    @property
    def matches_full(self) -> bool:
        return self.stop == "match_full" and self.n_features_to_select is None


@dataclass(frozen=True)
class Pool:
    """What a search may move."""

    fixed: Subset
    units: tuple[Subset, ...]  # a group or one column each, in order of their lowest column


def can_make(total: int, sizes: Counter[int]) -> bool:
    """Whether some units of these sizes hold exactly `total` columns."""
    if total <= sizes[1]:
        return total >= 0
    reachable = 1  # bit i is set when i columns can be made
    for size in sizes.elements():
        reachable |= reachable << size
    return bool(reachable >> total & 1)


def find_groups(feature_groups: Any, names: tuple[str, ...]) -> list[Subset]:
    if feature_groups is None:
        return []
    if isinstance(feature_groups, str | dict) or not isinstance(feature_groups, Iterable):
        raise TypeError(f"feature_groups must be a list of lists of columns, not {feature_groups!r}")
    groups = []
    for group in feature_groups:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise TypeError(f"feature_groups must be a list of lists of columns, but holds {group!r}")
        groups.append(find_columns("feature_groups", group, names))
    if not all(groups):
        raise ValueError("feature_groups holds an empty group")
    for j, times in Counter(j for group in groups for j in group).items():
        if times > 1:
            raise ValueError(f"feature_groups: column {names[j]!r} is in more than one group")
    return groups


def make_pool(table: Table, plan: Plan, fixed_features: Subset, groups: list[Subset]) -> Pool:
    if not table.usable:
        raise ValueError("no column is usable: every column of X is constant, so there is none to select")
    group_of = {j: group for group in groups for j in group}
    # A fixed column brings its group, after the columns that were named.
    fixed = dict.fromkeys(
        [*fixed_features, *(j for named in fixed_features for j in group_of.get(named, ()))]
    )
    units = sorted({group_of.get(j, (j,)) for j in table.usable if j not in fixed}, key=min)

    sizes = Counter(map(len, units))
    for option in ("n_features_to_select", "max_features"):
        size = getattr(plan, option)
        if size is not None and size < len(fixed):
            raise ValueError(f"{option}={size} is less than the {len(fixed)} columns of fixed_features")
        if size is not None and not fixed and size < min(sizes):
            raise ValueError(
                f"{option}={size} is less than the smallest of feature_groups, {min(sizes)} columns"
            )
    size, available = plan.n_features_to_select, len(fixed) + sum(map(len, units))
    if size is not None and size > available:
        raise ValueError(
            f"n_features_to_select={size}, but there are only {available} candidates: "
            f"X has {len(table.names)} feature(s), and constant ones do not count"
        )
    if size is not None and not can_make(size - len(fixed), sizes):
        raise ValueError(f"no choice of feature_groups makes n_features_to_select={size} columns")
    return Pool(tuple(fixed), tuple(units))
