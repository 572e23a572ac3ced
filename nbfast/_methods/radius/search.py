"""The greedy searches: forward or backward, with floating, patience and pruning."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import without
from nbfast._base.checks import check_choice, check_count, check_flag, check_number
from nbfast._base.messages import Message, Option
from nbfast._base.options import Options
from nbfast._methods.radius.engine import Engine
from nbfast._search.selection import TIE, Position, Step
from nbfast._search.sizes import Pool, Sizes, leading_to
from nbfast._search.units import Units

STOPS = ("no_gain", "match_full")
DIRECTIONS = ("forward", "backward")


@dataclass(frozen=True, kw_only=True)
class Walk(Options):
    """How the search moves, and when it stops.

    Parameters
    ----------
    stop
        "no_gain", the default, stops before a step that gains no more than `tol`. "match_full" stops once
        the score is within `tol` of that of all columns. A search for a reduct never stops sooner.
    tol
        The difference in score that `stop` disregards; 0 by default.
    direction
        "forward", the default, starts empty and adds columns; "backward" starts with all and removes them.
    floating
        After each step, undo earlier ones where that scores better.
    patience
        Go on through so many steps in a row that fail the stopping rule.
    prune
        After a forward search, remove the columns that are no longer needed.
    """

    stop: str = "no_gain"
    tol: float = 0.0
    direction: str = "forward"
    floating: bool = False
    patience: int = 0
    prune: bool = False

    def __post_init__(self) -> None:
        check_choice("stop", self.stop, STOPS)
        check_choice("direction", self.direction, DIRECTIONS)
        self._check("tol", check_number)
        self._check("patience", check_count, 0)
        self._check("floating", check_flag)
        self._check("prune", check_flag)

    def check(self, sizes: Sizes) -> None:
        if conflict := self._conflict(sizes.n_features_to_select):
            raise ValueError(Message(*conflict))

    def _conflict(self, size: int | None) -> tuple[object, ...]:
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
        return ()


class _CallbackStopError(Exception):
    pass


class Search:
    """Walks from position to position, and keeps the one that it would return now.

    The two part where patience or floating leads the walk through subsets that are no improvement.
    """

    def __init__(
        self,
        options: Walk,
        engine: Engine,
        sizes: Sizes,
        pool: Pool,
        callback: Callable[[Step], object] | None,
        full_score: float,
        seeks_reduct: bool,
    ) -> None:
        self.options, self.engine, self.seeks_reduct = options, engine, seeks_reduct
        self.pool, self.callback = pool, callback
        self.target, self.cap = sizes.n_features_to_select, sizes.cap
        self.is_forward = options.direction == "forward"
        self.matches_full = options.stop == "match_full" and self.target is None
        self.action, self.undo = ("add", "remove") if self.is_forward else ("remove", "add")
        self.full_score = full_score

    def run(self) -> tuple[Position, str]:
        """The result, and the reason for stopping."""
        subset = self.pool.fixed
        if not self.is_forward:
            subset = tuple(sorted([*subset, *self.pool.units.columns.tolist()]))
        # The empty subset loses to any other, so that the first step is always taken.
        self.here = self.kept = Position(subset, self.engine.score(subset) if subset else -np.inf, ())
        self.best_of_size = {self.here.size: self.here}
        try:
            reason = self._walk()
            if self.options.prune:
                self._prune()
        except _CallbackStopError:
            reason = "callback"
        return self.kept, reason

    def is_minimal(self, found: Position) -> bool | None:
        """Whether dropping any one column loses its score, or the full one if that is lower."""
        if self.target or not self.seeks_reduct:
            return None
        scores = self.engine.score_removals(found.subset, Units.each(np.array(found.subset, np.intp)))
        return bool(scores.max() < min(found.score, self.full_score) - TIE)

    def _walk(self) -> str:
        misses = 0
        while self.here.size != self.target:
            if self.is_forward and self.matches_full and self._holds(self.here, self.full_score):
                return "matched_full"
            new = self._best(self.action, self.here, self._allowed())
            if new is None:
                return "max_features" if self.is_forward and self._possible("add", self.here) else "exhausted"
            keep = self._is_worth_keeping(new)
            if not keep and misses == self.options.patience:
                return self._reason_for_miss()
            kept_before = self.kept
            self._go_to(new, keep)
            if self.options.floating:
                self._float()
            misses = misses + 1 if self.kept is kept_before else 0
        self.kept = self.best_of_size[self.here.size]  # a floating search may have passed a better one
        return "n_features"

    def _float(self) -> None:
        """Undo earlier moves while that beats both the present subset and all seen of the new size."""
        just_moved = self.here.steps[-1].columns
        while True:
            units = self._possible(self.undo, self.here).outside(just_moved)
            new = self._best(self.undo, self.here, units)
            if not (new and new.beats(self.here) and new.beats(self.best_of_size.get(new.size, self.here))):
                return
            self._go_to(new, self._is_worth_keeping(new))

    def _prune(self) -> None:
        goal = self.full_score if self.matches_full else self.kept.score
        goal = min(goal, self.full_score) if self.seeks_reduct else goal
        while True:
            new = self._best("remove", self.kept, self._possible("remove", self.kept))
            if not (new and self._holds(new, goal)):
                return
            self._go_to(new, keep=True)

    def _is_worth_keeping(self, new: Position) -> bool:
        """Whether the stopping rule prefers this position to the kept one."""
        kept, cap = self.kept, self.cap
        if self.target is not None or kept.size > cap:
            return True
        if self.is_forward:  # only a larger subset has to earn tol
            goes_on = self.matches_full or (self.seeks_reduct and not self._holds(kept, self.full_score))
            return goes_on or new.beats(kept, self.options.tol if new.size > kept.size else 0.0)
        if new.size >= kept.size:
            return new.size <= cap and new.beats(kept)
        if self.matches_full:
            return self._holds(new, self.full_score)
        return self._holds(new, max(best.score for best in self.best_of_size.values() if best.size <= cap))

    def _reason_for_miss(self) -> str:
        if not self.is_forward and not self._holds(self.kept, self.full_score):
            return "max_features"  # nothing else would have driven the score this low
        return "matched_full" if self.matches_full else "no_gain"

    def _holds(self, position: Position, goal: float) -> bool:
        return position.score >= goal - self.options.tol - TIE

    def _go_to(self, new: Position, keep: bool) -> None:
        self.here = new
        if keep:
            self.kept = new
        if new.beats(self.best_of_size.setdefault(new.size, new)):
            self.best_of_size[new.size] = new
        if self.callback and self.callback(new.steps[-1]):
            raise _CallbackStopError

    def _possible(self, action: str, here: Position) -> Units:
        """A move adds or removes one unit of the pool."""
        if action == "add":
            return self.pool.units.outside(here.subset)
        units = self.pool.units.inside(here.subset)
        return units.where(units.sizes < here.size)

    def _allowed(self) -> Units:
        """The moves after which more of their kind can still end at a size that the options allow."""
        units = self._possible(self.action, self.here)
        if self.target is not None:
            return leading_to(abs(self.target - self.here.size), units)
        if self.is_forward:
            return units.where(units.sizes <= self.cap - self.here.size)
        small_enough = units.sizes <= self.cap
        if small_enough.sum() == 1 and not self.pool.fixed:  # nothing else could be the result
            return units.where(~small_enough)
        return units

    def _best(self, action: str, here: Position, units: Units) -> Position | None:
        """Where the best of these moves leads. The first wins a tie."""
        if not units:
            return None
        engine, adds = self.engine, action == "add"
        so_far = f", score {here.score:.4f}" if np.isfinite(here.score) else ""
        engine.workers.begin(f"step {len(here.steps) + 1}: {action} one of {len(units)}{so_far}", len(units))
        scores = (engine.score_additions if adds else engine.score_removals)(here.subset, units)
        best = int(np.argmax(scores >= scores.max() - TIE))
        by_column = units.by_column(scores, len(engine.table.names))
        step = Step(action, units[best], float(scores[best]), tuple(by_column.tolist()))
        subset = here.subset + step.columns if adds else without(here.subset, step.columns)
        if not self.is_forward:
            subset = tuple(sorted(subset))
        return Position(subset, step.score, (*here.steps, step))
