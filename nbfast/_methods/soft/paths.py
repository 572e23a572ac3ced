"""The soft method's two paths of growing subsets. Each is walked only as far as it is asked for."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

import numpy as np

from nbfast._base.arrays import Subset, without
from nbfast._base.workers import Workers
from nbfast._methods.soft.blocks import make_whole_blocks
from nbfast._methods.soft.engine import SoftEngine
from nbfast._methods.soft.linear_ranking import Changes, rank_by_slopes
from nbfast._methods.soft.markers import Markers
from nbfast._methods.soft.ranking import rank_columns
from nbfast._methods.soft.sampling import Sample
from nbfast._search.selection import Position, Step
from nbfast._search.sizes import Pool, Sizes, leading_to, next_size
from nbfast._search.units import Units
from nbfast._tables.table import Table

SHORTLIST = 3  # columns of the ranking for each one to select
# The greedy steps of a search for its own size, and for a given one. A later step adds several columns of the
# ranking: by then the best of many candidates is mostly the luckiest.
GREEDY_STEPS, FOR_GIVEN_SIZE = 11, 20


def find_paths(table: Table, sample: Sample, sizes: Sizes, pool: Pool, workers: Workers) -> list["Path"]:
    """The greedy one, and the linear one."""
    blocks, _ = make_whole_blocks(table, sample, workers)
    engine, columns = SoftEngine(blocks, workers), without(table.usable, pool.fixed)
    order = table.kinship.order
    changes = [
        Changes(order.places[rows].argsort(), order.memory.lag_one) if order and order.memory else None
        for rows in sample.rows
    ]
    markers = Markers.find(table, table.usable, blocks, sample)
    return [
        GreedyPath(
            engine, rank_columns(engine, columns, pool.fixed, table.target.coarseness), sizes, pool, markers
        ),
        Path(engine, rank_by_slopes(blocks, columns, pool.fixed, changes), sizes, pool, markers),
    ]


class Path:
    """The first columns of a ranking."""

    def __init__(
        self, engine: SoftEngine, ranking: list[int], sizes: Sizes, pool: Pool, markers: Markers | None
    ) -> None:
        self.engine, self.ranking, self.pool, self.markers = engine, ranking, pool, markers
        self.n_columns, self.given_size = len(engine.blocks[0].caps), sizes.n_features_to_select
        self.largest = self.given_size or sizes.max_features or self.n_columns
        self._greedy_end = len(pool.fixed) + GREEDY_STEPS
        if self.given_size:
            self._greedy_end = min(self.given_size, len(pool.fixed) + FOR_GIVEN_SIZE)
        self._reach, self._walked = 0, list[Position]()

    def subset(self, size: int) -> Subset:
        """The smallest with so many columns, or else the largest."""
        return self._extend(self.pool.fixed, size)

    def walk(self, size: int, callback: Callable[[Step], object] | None) -> tuple[Position, str]:
        """To that subset; and why it stopped."""
        n_heard = 0
        for here in self._positions(size):
            # A stride that has passed the size is taken back first.
            if callback and any(map(callback, here.steps[n_heard:])) and here.size <= size:
                return here, "callback"
            n_heard = len(here.steps)
        if self.given_size:
            return here, "n_features"
        if self._allowed(here.subset):
            return here, "no_gain"
        return here, "max_features" if self.pool.units.outside(here.subset) else "exhausted"

    def _positions(self, size: int) -> Iterator[Position]:
        """From the fixed columns on, or else from the first step."""
        fixed, i = self.pool.fixed, 0
        self._walked = self._walked or [
            Position(fixed, self.engine.score(fixed).score if fixed else -np.inf, ())
        ]
        for i in count(0 if fixed else 1):
            if i == len(self._walked):
                if not self._allowed(self._walked[-1].subset):
                    return
                self._walked.append(self._grow(self._walked[-1]))
            yield self._walked[i]
            if self._walked[i].size >= size:
                break
        if spare := self._spare(self._walked[i].subset, size):
            yield self._move(self._walked[i], "remove", spare, {})

    def _spare(self, subset: Subset, size: int) -> Subset:
        """The part of a stride that passed this size, as far as it is whole units."""
        spare = set(subset[max(size, len(self.pool.fixed)) :])
        if spare and not self.pool.units.are_single:
            groups = self.pool.units.where(self.pool.units.sizes > 1)
            spare.difference_update(*[unit for unit in groups if not spare.issuperset(unit)])
        return tuple(j for j in subset if j in spare)

    def _stride(self, size: int) -> int:
        """The size that a step from this one aims at."""
        return size + 1 if size < self._greedy_end else min(next_size(size), self.largest)

    def _grow(self, here: Position) -> Position:
        return self._move(here, "add", self._extend(here.subset, self._stride(here.size))[here.size :], {})

    def _extend(self, subset: Subset, size: int) -> Subset:
        """By the first units of the ranking that it lacks, to at least so many columns."""
        while len(subset) < (size := min(size, self.largest)):
            # Where units differ in size, or classes lack a marker, each one that is taken changes the rest.
            in_turn = not self.pool.units.are_single or self._rations(subset)
            units = self._allowed(subset, 1 if in_turn else size - len(subset))
            if not units:
                break
            subset += tuple(chain.from_iterable(units))
        return subset

    def _allowed(self, subset: Subset, most: int = 1) -> list[Subset]:
        """The first so many units that may be added."""
        if len(subset) + most > self._reach:  # a wide table has too many units to put them all in order
            self._reach = SHORTLIST * max(self.given_size or GREEDY_STEPS, len(subset) + most)
            self._units = _in_rank_order(self.pool.units, self.ranking, self._reach)
        taken, room = set(subset), self.largest - len(subset)
        units: Iterable[Subset] = (unit for unit in self._units if unit[0] not in taken and len(unit) <= room)
        if self.given_size and not self.pool.units.are_single:
            units = leading_to(room, Units.of(list(units)))
        if self.markers and self._rations(subset):
            units = self.markers.ration(subset, units, room)
        return list(islice(units, most))

    def _rations(self, subset: Subset) -> bool:
        """Groups of columns are the caller's own rule for what goes together, and are left as they are."""
        return bool(self.markers and self.pool.units.are_single and self.markers.lacking(subset))

    def _move(self, here: Position, action: str, columns: Subset, others: dict[int, float]) -> Position:
        subset = here.subset + columns if action == "add" else without(here.subset, columns)
        score, by_column = self.engine.score(subset).score, [np.nan] * self.n_columns
        for j, found in (others | dict.fromkeys(columns, score)).items():
            by_column[j] = found
        return Position(subset, score, (*here.steps, Step(action, columns, score, tuple(by_column))))

    def _switch(self, here: Position, subset: Subset, others: dict[int, float]) -> Position:
        """To another subset. A swap is no choice among candidates, and takes that subset's order."""
        added, removed = without(subset, here.subset), without(here.subset, subset)
        new = self._move(here, "add", added, {} if removed else others)
        return self._move(new, "remove", removed, {})._replace(subset=subset) if removed else new


class GreedyPath(Path):
    """Adds the best among the first of a ranking, or switches to the ranking's own top where that wins."""

    def subset(self, size: int) -> Subset:
        *_, last = self._positions(min(size, self._greedy_end))
        return self._extend(last.subset, size)

    def _grow(self, here: Position) -> Position:
        if here.size >= self._greedy_end:
            return super()._grow(here)
        engine, shortlist = self.engine, SHORTLIST * (self._greedy_end - (not self.given_size))
        units = self._allowed(here.subset, max(1, shortlist - here.size))
        so_far = f", score {here.score:.4f}" if here.subset else ""
        engine.workers.begin(f"step {len(here.steps) + 1}: add one of {len(units)}{so_far}", 2)
        scores = engine.score_additions(here.subset, units)
        engine.workers.advance(1)
        by_column = {j: score for unit, score in zip(units, scores, strict=True) for j in unit}
        greedy = self._move(here, "add", units[scores.index(max(scores))], by_column)
        top = self._extend(self.pool.fixed, greedy.size)
        is_better = len(top) == greedy.size and engine.beats(top, greedy.subset)
        engine.workers.advance(1)
        if not is_better:
            return greedy
        return self._switch(here, top, by_column | dict.fromkeys(greedy.steps[-1].columns, greedy.score))


def likelier_at(paths: list[Path], size: int, luck: float) -> Path:
    """For a size that is given, so that no folds run: by the votes on each row left out in turn."""
    greedy, linear = paths
    engine, n_steps = greedy.engine, size - len(greedy.pool.fixed)
    lead = engine.score(greedy.subset(size)).score - engine.score(linear.subset(size)).score
    is_same = set(greedy.subset(size)) == set(linear.subset(size))
    return greedy if is_same or lead >= luck * n_steps / engine.n_rows else linear


def _in_rank_order(units: Units, ranking: list[int], most: int) -> list[Subset]:
    """A unit ranks as its best column. Of the single columns, no search needs more than the first few."""
    if units.are_single:
        return [(j,) for j in ranking[:most]]
    group_of = {j: unit for unit in units.where(units.sizes > 1) for j in unit}
    most += len(group_of)
    needed = ranking[:most] + [j for j in ranking[most:] if j in group_of]
    return list(dict.fromkeys(group_of.get(j, (j,)) for j in needed))
