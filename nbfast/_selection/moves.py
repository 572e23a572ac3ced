"""The moves open to a subset, and the best of them."""

from typing import NamedTuple

import numpy as np

from nbfast._base.checks import Subset
from nbfast._base.units import Units
from nbfast._radius.engine import Engine, without
from nbfast._selection.options import Options
from nbfast._selection.pool import Pool, leading_to
from nbfast._selection.result import Step

TIE = 1e-12  # scores this close count as equal


class Position(NamedTuple):
    """A subset, and the moves that led to it."""

    subset: Subset
    score: float
    steps: tuple[Step, ...]

    @property
    def size(self) -> int:
        return len(self.subset)

    def beats(self, other: "Position", margin: float = 0.0) -> bool:
        return self.score > other.score + margin + TIE


class Moves:
    """A move adds or removes one unit of the pool."""

    def __init__(self, engine: Engine, options: Options, pool: Pool) -> None:
        self.engine, self.options, self.pool = engine, options, pool

    def start(self) -> Position:
        subset = self.pool.fixed
        if self.options.direction == "backward":
            subset = tuple(sorted([*subset, *self.pool.units.columns.tolist()]))
        # The empty subset loses to any other, so that the first step is always taken.
        return Position(subset, self.engine.score(subset) if subset else -np.inf, ())

    def possible(self, action: str, here: Position) -> Units:
        if action == "add":
            return self.pool.units.outside(here.subset)
        units = self.pool.units.inside(here.subset)
        return units.where(units.sizes < here.size)

    def allowed(self, action: str, here: Position) -> Units:
        """The moves after which more of their kind can still end at a size that the options allow."""
        units = self.possible(action, here)
        target, cap = self.options.n_features_to_select, self.options.size_cap
        if target is not None:
            return leading_to(abs(target - here.size), units)
        if action == "add":
            return units.where(units.sizes <= cap - here.size)
        small_enough = units.sizes <= cap
        if small_enough.sum() == 1 and not self.pool.fixed:  # nothing else could be the result
            return units.where(~small_enough)
        return units

    def best(self, action: str, here: Position, units: Units) -> Position | None:
        """Where the best of these moves leads. The first wins a tie."""
        if not units:
            return None
        engine, adds = self.engine, action == "add"
        so_far = f", score {here.score:.4f}" if np.isfinite(here.score) else ""
        engine.progress.begin(f"step {len(here.steps) + 1}: {action} one of {len(units)}{so_far}", len(units))
        scores = (engine.score_additions if adds else engine.score_removals)(here.subset, units)
        best = int(np.argmax(scores >= scores.max() - TIE))
        by_column = units.by_column(scores, len(engine.table.names))
        step = Step(action, units[best], float(scores[best]), tuple(by_column.tolist()))
        subset = here.subset + step.columns if adds else without(here.subset, step.columns)
        if self.options.direction == "backward":
            subset = tuple(sorted(subset))
        return Position(subset, step.score, (*here.steps, step))
