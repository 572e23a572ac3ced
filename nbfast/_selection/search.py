"""The greedy searches: forward or backward, with floating, patience and pruning."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbfast._judge import Subset
from nbfast._scorer import SubsetScorer
from nbfast._selection.plan import Plan, Pool, can_make
from nbfast._selection.progress import ProgressBar
from nbfast._selection.result import Step

TIE = 1e-12  # scores this close count as equal


@dataclass(frozen=True)
class Position:
    """A subset, and the moves that led to it."""

    subset: Subset
    score: float
    steps: tuple[Step, ...]


class _CallbackStopError(Exception):
    pass


class Search:
    def __init__(
        self,
        scorer: SubsetScorer,
        plan: Plan,
        pool: Pool,
        full_score: float,
        callback: Callable[[Step], object] | None,
        bar: ProgressBar | None,
    ) -> None:
        self.scorer, self.plan, self.pool, self.full_score = scorer, plan, pool, full_score
        self.callback, self.bar = callback, bar
        self.forward = plan.direction == "forward"
        self.cap = plan.max_features or math.inf
        self.goal: float | None = None  # what pruning must keep to, once it has begun

        start = pool.fixed if self.forward else tuple(sorted(pool.fixed + sum(pool.units, ())))
        # The empty subset loses to any other, so that the first step is always taken.
        self.here = Position(start, scorer._verdict(start).score if start else -math.inf, ())
        self.kept = self.here  # what the search would return now
        self.best_score = self.here.score if len(start) <= self.cap else -math.inf
        self.best_of_size = {len(start): self.here}

    def run(self) -> tuple[Position, str]:
        try:
            reason = self._advance()
            if self.plan.prune:
                self._prune()
        except _CallbackStopError:
            return self.kept, "callback"
        return self.kept, reason

    def _advance(self) -> str:
        plan = self.plan
        action, undo = ("add", "remove") if self.forward else ("remove", "add")
        misses = 0
        while not (reason := self._reason_to_rest()):
            step = self._best_move(action, self._allowed(action))
            if step is None:
                return "max_features" if self.forward and self._movable(action) else "exhausted"
            misses = 0 if self._keeps(self._after(step)) else misses + 1
            if misses > plan.patience:
                return self._reason_to_refuse()
            self._take(step)
            if plan.floating:
                self._float(undo, step.columns)
                misses = 0 if self.kept is self.here else misses
        if reason == "n_features":
            self.kept = self.best_of_size[len(self.here.subset)]
        return reason

    def _reason_to_rest(self) -> str | None:
        """Why no further step need be scored."""
        if len(self.here.subset) == self.plan.n_features_to_select:
            return "n_features"
        if self.forward and self.plan.matches_full and self._holds(self.here.score, self.full_score):
            return "matched_full"
        return None

    def _reason_to_refuse(self) -> str:
        """Why the best step was not good enough."""
        goal = self.full_score if self.plan.matches_full else self.best_of_size[max(self.best_of_size)].score
        if not self.forward and not self._holds(self.kept.score, goal):
            return "max_features"  # nothing else would have driven the score this low
        return "matched_full" if self.plan.matches_full else "no_gain"

    def _holds(self, score: float, goal: float) -> bool:
        return score >= goal - self.plan.tol - TIE

    def _keeps(self, position: Position) -> bool:
        """Whether this position would replace the kept one."""
        plan, kept = self.plan, self.kept
        if plan.n_features_to_select is not None or self.goal is not None:
            return True
        if self.forward:
            if len(position.subset) <= len(kept.subset):
                return plan.matches_full or position.score > kept.score + TIE
            return plan.matches_full or position.score > kept.score + plan.tol + TIE
        if len(kept.subset) > self.cap:
            return True
        if len(position.subset) >= len(kept.subset):
            return len(position.subset) <= self.cap and position.score > kept.score + TIE
        return self._holds(position.score, self.full_score if plan.matches_full else self.best_score)

    def _float(self, action: str, last_moved: Subset) -> None:
        """Undo earlier moves while that beats both the present subset and all seen of the new size."""
        while step := self._best_move(action, [unit for unit in self._movable(action) if unit != last_moved]):
            record = self.best_of_size.get(len(self._after(step).subset), self.here)
            if step.score <= max(self.here.score, record.score) + TIE:
                return
            self._take(step)

    def _prune(self) -> None:
        self.here = self.kept
        self.goal = self.full_score if self.plan.matches_full else self.here.score
        while (step := self._best_move("remove", self._movable("remove"))) and self._holds(
            step.score, self.goal
        ):
            self._take(step)

    def _movable(self, action: str) -> list[Subset]:
        inside = set(self.here.subset)
        if action == "add":
            return [unit for unit in self.pool.units if unit[0] not in inside]
        return [unit for unit in self.pool.units if unit[0] in inside and len(unit) < len(inside)]

    def _allowed(self, action: str) -> list[Subset]:
        """The moves that respect max_features, and leave n_features_to_select within reach."""
        units, size = self._movable(action), len(self.here.subset)
        if self.plan.n_features_to_select is None:
            return [unit for unit in units if action == "remove" or size + len(unit) <= self.cap]
        to_go, sizes = abs(self.plan.n_features_to_select - size), Counter(map(len, units))
        fitting = {length for length in sizes if can_make(to_go - length, sizes - Counter([length]))}
        return [unit for unit in units if len(unit) in fitting]

    def _best_move(self, action: str, units: list[Subset]) -> Step | None:
        if not units:
            return None
        if self.bar:
            self.bar.start(len(self.here.steps) + 1, action, len(units), self.here.score)
        self.scorer._selected = self.here.subset
        scores = (
            self.scorer._score_additions(units) if action == "add" else self.scorer._score_removals(units)
        )
        best = int(np.argmax(scores >= scores.max() - TIE))
        by_column = self.scorer._by_column(
            [j for unit in units for j in unit], np.repeat(scores, list(map(len, units)))
        )
        return Step(action, units[best], float(scores[best]), tuple(by_column.tolist()))

    def _after(self, step: Step) -> Position:
        if step.action == "add":
            subset = self.here.subset + step.columns
        else:
            subset = tuple(j for j in self.here.subset if j not in step.columns)
        return Position(
            subset if self.forward else tuple(sorted(subset)), step.score, (*self.here.steps, step)
        )

    def _take(self, step: Step) -> None:
        here = self.here = self._after(step)
        if self._keeps(here):
            self.kept = here
        if len(here.subset) <= self.cap:
            self.best_score = max(self.best_score, here.score)
        if here.score > self.best_of_size.setdefault(len(here.subset), here).score + TIE:
            self.best_of_size[len(here.subset)] = here
        if self.callback and self.callback(step):
            raise _CallbackStopError
