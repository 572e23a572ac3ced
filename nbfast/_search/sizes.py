"""The sizes asked for, what a search may move, and whether those sizes can be made of it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from nbfast._base.arrays import ColumnList, Subset
from nbfast._base.checks import ColumnFinder, check_count, named_column
from nbfast._base.messages import Message, Option, TableName
from nbfast._base.options import Options
from nbfast._search.units import Units
from nbfast._tables.table import Table

FIXED, GROUPS = Option("fixed_features"), Option("feature_groups")


@dataclass(frozen=True)
class Pool:
    fixed: Subset
    units: Units  # in order of their lowest column


@dataclass(frozen=True, kw_only=True)
class Sizes(Options):
    """Which subsets a search may end at.

    Parameters
    ----------
    n_features_to_select
        Exactly so many columns; overrides `stop`.
    max_features
        At most so many columns.
    fixed_features
        Columns that are always in, as names, positions or a mask. One that looks like an id stays too.
    feature_groups
        Lists of columns that go in or out together.
    """

    n_features_to_select: int | None = None
    max_features: int | None = None
    fixed_features: ColumnList | None = None
    feature_groups: Iterable[ColumnList] | None = None

    def __post_init__(self) -> None:
        for name in ("n_features_to_select", "max_features"):
            if getattr(self, name) is not None:
                self._check(name, check_count, 1)
        if isinstance(self.fixed_features, Iterator):  # it is read more than once
            vars(self)["fixed_features"] = list(self.fixed_features)
        if (size := self.n_features_to_select) and size > self.cap:
            asked = Option("n_features_to_select", size)
            raise ValueError(Message(asked, " is more than ", Option("max_features", self.max_features)))

    @property
    def cap(self) -> float:
        return self.max_features or math.inf

    def with_positions(self, names: Sequence[str]) -> Self:
        """With every column given by its position, in lists that can be read again."""
        finder = ColumnFinder(names)
        fixed = list(finder.find("fixed_features", self.fixed_features))
        groups = _find_groups(self.feature_groups, finder)
        return replace(self, fixed_features=fixed or None, feature_groups=groups or None)

    def pool(self, table: Table) -> Pool:
        """Once they are positions."""
        table.require_usable()
        named, groups = cast(Any, (self.fixed_features or (), self.feature_groups or ()))
        group_of = {j: tuple(group) for group in groups for j in group}
        # A fixed column brings its group, after the columns that were named.
        fixed = dict.fromkeys([*named, *(j for column in named for j in group_of.get(column, ()))])
        units = Units.each(np.flatnonzero(table.encoding.usable)).outside(tuple(fixed))
        if group_of:
            units = Units.of(sorted({group_of.get(unit[0], unit) for unit in units}, key=min))

        sizes = _count_sizes(units)
        for name in ("n_features_to_select", "max_features"):
            size = getattr(self, name)
            too_few = Message(Option(name, size), " is less than the ")
            if size is not None and size < len(fixed):
                raise ValueError(Message(too_few, f"{len(fixed)} columns of ", FIXED))
            if size is not None and not fixed and size < min(sizes):
                raise ValueError(Message(too_few, "smallest of ", GROUPS, f", {min(sizes)} columns"))
        size, available = self.n_features_to_select, len(fixed) + len(units.columns)
        asked = Option("n_features_to_select", size)
        if size is not None and size > available:
            why = TableName("X"), f" has {len(table.names)} feature(s), and constant ones do not count"
            raise ValueError(Message(asked, f", but there are only {available} candidates: ", *why))
        if size is not None and not can_make(size - len(fixed), sizes):
            raise ValueError(Message("no choice of ", GROUPS, " makes ", asked, " columns"))
        return Pool(tuple(fixed), units)


def next_size(size: int) -> int:
    """1, 2, 3, 4, 6, 8, 16, 32, 64 and so on."""
    return size + 1 if size < 4 else size + 2 if size < 8 else 2 * size


def can_make(total: int, sizes: Counter[int]) -> bool:
    """Whether some units of these sizes hold exactly `total` columns."""
    if total <= sizes[1]:
        return total >= 0
    reachable = 1  # bit i is set when i columns can be made
    for size in sizes.elements():
        reachable |= reachable << size
    return bool(reachable >> total & 1)


def leading_to(to_go: int, units: Units) -> Units:
    """The units that are part of some choice with exactly so many columns."""
    if units.are_single and 0 < to_go <= len(units):
        return units
    sizes = _count_sizes(units)
    fitting = [size for size in sizes if can_make(to_go - size, sizes - Counter([size]))]
    return units.where(np.isin(units.sizes, fitting))


def _count_sizes(units: Units) -> Counter[int]:
    return Counter({size: n for size, n in enumerate(np.bincount(units.sizes).tolist()) if n})


def _find_groups(feature_groups: Any, finder: ColumnFinder) -> list[list[int]]:
    if feature_groups is None:
        return []
    if isinstance(feature_groups, str | dict) or not isinstance(feature_groups, Iterable):
        raise TypeError(f"feature_groups must be a list of lists of columns, not {feature_groups!r}")
    groups = []
    for group in feature_groups:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise TypeError(f"feature_groups must be a list of lists of columns, but holds {group!r}")
        groups.append(list(finder.find("feature_groups", group)))
    if not all(groups):
        raise ValueError("feature_groups holds an empty group")
    for j, times in Counter(j for group in groups for j in group).items():
        if times > 1:
            column = named_column(j, finder.names)
            raise ValueError(Message(GROUPS, ": ", column, " is in more than one group"))
    return groups
