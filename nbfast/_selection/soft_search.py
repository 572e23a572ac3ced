"""The soft method's search: greedy among the best of a ranking, or the ranking's own top where that wins."""

from collections.abc import Iterator

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.checks import Subset
from nbfast._base.units import Units
from nbfast._data.table import Table
from nbfast._radius.engine import without
from nbfast._selection.moves import Position
from nbfast._selection.options import Options
from nbfast._selection.pool import Pool, leading_to
from nbfast._selection.result import Step
from nbfast._soft.engine import SoftEngine

DEFAULT_MAX_FEATURES = 30
SHORTLIST = 3  # columns of the ranking for each one to select
LEAST_SIZE = 10  # that a search for its own size reckons with
PRICE = 0.07  # of a column, in rows' worth of score
PATIENCE = 10  # steps past the best size


def _in_rank_order(units: Units, ranking: list[int], most: int) -> Units:
    """A unit ranks as its best column. Of the single columns, no search needs more than the first few."""
    group_of = {j: unit for unit in units.where(units.sizes > 1) for j in unit}
    most += len(group_of)
    needed = ranking[:most] + [j for j in ranking[most:] if j in group_of]
    return Units.of(list(dict.fromkeys(group_of.get(j, (j,)) for j in needed)))


class SoftSearch:
    def __init__(
        self, engine: SoftEngine, table: Table, options: Options, pool: Pool, ranking: list[int]
    ) -> None:
        self.engine, self.table, self.fixed = engine, table, pool.fixed
        self.target, self.callback = options.n_features_to_select, options.callback
        smallest = len(pool.fixed) or int(pool.units.sizes.min())
        self.largest = self.target or options.max_features or max(DEFAULT_MAX_FEATURES, smallest)
        self.units = _in_rank_order(pool.units, ranking, SHORTLIST * self.largest)
        self.tops = {len(top): top for top in self._tops()}

    def run(self) -> tuple[Position, str]:
        """The result, and the reason for stopping."""
        here = kept = Position(self.fixed, self.engine.score(self.fixed).score if self.fixed else -np.inf, ())
        misses = 0
        while misses < PATIENCE and (units := self._allowed(here.subset)):
            shortlist = SHORTLIST * (self.target or max(LEAST_SIZE, here.size + 1))
            n_before, here = len(here.steps), self._grow(here, list(units)[: max(1, shortlist - here.size)])
            if self.target or self._worth(here) > self._worth(kept):
                kept, misses = here, 0
            else:
                misses += 1
            if self.callback and any(map(self.callback, here.steps[n_before:])):
                return kept, "callback"
        if self.target:
            return kept, "n_features"
        if kept is not here:
            return kept, "no_gain"
        return kept, "max_features" if self.units.outside(kept.subset) else "exhausted"

    def _worth(self, position: Position) -> float:
        return position.score - PRICE * position.size / self.engine.n_rows

    def _allowed(self, subset: Subset) -> Units:
        units, room = self.units.outside(subset), self.largest - len(subset)
        return leading_to(room, units) if self.target else units.where(units.sizes <= room)

    def _tops(self) -> Iterator[Subset]:
        top = self.fixed
        while units := self._allowed(top):
            yield (top := top + units[0])

    def _grow(self, here: Position, units: list[Subset]) -> Position:
        engine = self.engine
        so_far = f", score {here.score:.4f}" if here.subset else ""
        engine.progress.begin(f"step {len(here.steps) + 1}: add one of {len(units)}{so_far}", 2)
        scores = engine.score_additions(here.subset, units)
        engine.progress.advance(1)
        by_column = Units.of(units).by_column(scores, len(self.table.names))
        greedy = self._move(here, "add", units[int(scores.argmax())], by_column)
        top = self.tops.get(greedy.size)
        top_score = engine.score(top).score if top else -np.inf
        engine.progress.advance(1)
        if top is None or top_score <= greedy.score:
            return greedy
        added, removed = without(top, here.subset), without(here.subset, top)
        if removed:  # such a move is no choice among candidates
            by_column = np.full_like(by_column, np.nan)
        else:
            by_column[list(greedy.steps[-1].columns)] = greedy.score
        new = self._move(here, "add", added, by_column)
        new = self._move(new, "remove", removed, by_column) if removed else new
        return new._replace(subset=top) if removed else new  # after a swap, the ranking's order says more

    def _move(self, here: Position, action: str, columns: Subset, others: Floats) -> Position:
        subset = here.subset + columns if action == "add" else without(here.subset, columns)
        score, by_column = self.engine.score(subset).score, others.copy()
        by_column[list(columns)] = score
        return Position(subset, score, (*here.steps, Step(action, columns, score, _as_tuple(by_column))))


def _as_tuple(by_column: Floats) -> tuple[float, ...]:
    """On a wide table nearly all are NaN, and one object serves for those."""
    scores, known = [np.nan] * len(by_column), np.flatnonzero(by_column == by_column)
    for j, score in zip(known.tolist(), by_column[known].tolist(), strict=True):
        scores[j] = score
    return tuple(scores)
