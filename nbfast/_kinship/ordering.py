"""Finds the order of a table's rows: the one that the caller gives, or one in which they have a memory."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, cells_of
from nbfast._base.messages import Message
from nbfast._data.columns import Columns
from nbfast._kinship.clocks import ORDER, Clock, find_clocks, read_clock
from nbfast._kinship.kinship import Kinship
from nbfast._kinship.memory import Cells, Memory, find_memory
from nbfast._kinship.order import Order

SEEN = (
    "Neighboring rows resemble each other in {}, so they count for less than independent rows, "
    "and only other stretches of rows judge them."
)
GIVEN = "The rows follow {}, so only other stretches of rows judge them."
APART = " The classes lie apart in that order, so a mere drift may pass for a signal."
MOST_CODES = 16  # columns of categories, which are tried as the stores of a panel


class Layout(NamedTuple):
    """The rows, side by side with their neighbors by one clock."""

    clock: Clock
    rows: Indices
    memory: Memory | None


def find_order(
    given: Any, columns: Columns, table: Cells, kinship: Kinship, counts: Bools
) -> tuple[Order, str] | None:
    """And a sentence on it. `given` is the option, and `kinship` has the rows' other ties."""
    if given is False or given is np.False_ or not counts.any():
        return None
    clocks = find_clocks(columns, table) if given is None else [read_clock(given, columns, table)]
    layouts = [
        Layout(clock, rows, _measure(table, rows[counts[rows]], kinship))
        for clock in clocks
        for rows in _side_by_side(clock.keys, table, kinship.groups is None)
    ]
    # Of equals the first wins, so a time is preferred to the order of a table that is sorted by it.
    (keys, name), rows, memory = max(layouts, key=lambda one: one.memory.slowest if one.memory else 0)
    if given is None and memory is None:
        return None
    if kinship.copies is not None:  # a copy is as old as its original
        keys = keys[np.unique(kinship.copies, return_index=True)[1][kinship.copies]]
    order = Order.of(keys, rows, counts, table.target.categories, memory, given is not None)
    if np.ptp(order.progress[counts]):
        sentence = (SEEN if given is None else GIVEN).format(name)
        return order, sentence + APART * bool(memory and order.parts_classes)
    if given is not None:
        raise ValueError(Message(ORDER, " has the same value in every row, so no row comes before another"))
    return None


def _side_by_side(keys: Floats, table: Cells, may_be_panel: bool) -> Iterator[Indices]:
    """By time. In a panel, which has many stores at each time, also store after store."""
    yield (rows := keys.argsort(kind="stable"))
    starts = np.flatnonzero(np.diff(keys[rows], prepend=-np.inf) != 0)
    if may_be_panel and 2 < len(starts) <= len(rows) / 1.5:
        for j in list(table.encoding.categories)[:MOST_CODES]:
            if cells_of(keys, table.values[j]).max() + 1 > 0.95 * len(rows):
                stores = table.values[j][rows]
                break
        else:  # the stores are not named, but may come in the same turn each time
            stores = np.arange(len(rows)) - starts.repeat(np.diff(starts, append=len(rows)))
        yield rows[stores.argsort(kind="stable")]


def _measure(table: Cells, rows: Indices, kinship: Kinship) -> Memory | None:
    """The rows of one group are alike anyway. So a run of them shows by its first, and copies by one."""
    n_rows, groups = len(rows), kinship.groups
    if kinship.copies is not None:
        rows = rows[np.sort(np.unique(kinship.copies[rows], return_index=True)[1])]
    if groups is not None:
        rows = rows[np.diff(groups[rows], prepend=-1) != 0]
        if len(np.unique(groups[rows])) < len(rows) / 4:  # they come again and again, each with its own level
            table = table._replace(groups=groups)
    if (memory := find_memory(table, rows)) is None:
        return None
    size = n_rows / len(rows)
    return memory._replace(usual=size * memory.usual, slowest=size * memory.slowest)
