"""The greedy searches: forward or backward, with floating, patience and pruning."""

from abc import ABC, abstractmethod

from nbfast._selection.moves import TIE as TIE
from nbfast._selection.moves import Moves, Position


class _CallbackStopError(Exception):
    pass


class Search(ABC):
    """Walks from position to position, and keeps the one that it would return now.

    The two part where patience or floating leads the walk through subsets that are no improvement.
    """

    action: str
    undo: str

    def __init__(self, moves: Moves, full_score: float) -> None:
        self.moves, self.options, self.full_score = moves, moves.options, full_score
        self.here = self.kept = moves.start()
        self.best_of_size = {self.here.size: self.here}

    def run(self) -> tuple[Position, str]:
        """The result, and the reason for stopping."""
        try:
            reason = self._walk()
            if self.options.prune:
                self._prune()
        except _CallbackStopError:
            reason = "callback"
        return self.kept, reason

    @abstractmethod
    def _improves(self, new: Position) -> bool:
        """Whether the stopping rule prefers this position to the kept one."""

    @abstractmethod
    def _reason_for_miss(self) -> str:
        """Why the best move was not good enough."""

    def _walk(self) -> str:
        options, moves, forward = self.options, self.moves, self.action == "add"
        misses = 0
        while self.here.size != options.n_features_to_select:
            if forward and options.matches_full and self._holds(self.here, self.full_score):
                return "matched_full"
            new = moves.best(self.action, self.here, moves.allowed(self.action, self.here))
            if new is None:
                return "max_features" if forward and moves.possible("add", self.here) else "exhausted"
            keep = self._worth_keeping(new)
            if not keep and misses == options.patience:
                return self._reason_for_miss()
            kept_before = self.kept
            self._go_to(new, keep)
            if options.floating:
                self._float()
            misses = misses + 1 if self.kept is kept_before else 0
        self.kept = self.best_of_size[self.here.size]  # a floating search may have passed a better one
        return "n_features"

    def _float(self) -> None:
        """Undo earlier moves while that beats both the present subset and all seen of the new size."""
        just_moved = self.here.steps[-1].columns
        while True:
            units = self.moves.possible(self.undo, self.here).outside(just_moved)
            new = self.moves.best(self.undo, self.here, units)
            if not (new and new.beats(self.here) and new.beats(self.best_of_size.get(new.size, self.here))):
                return
            self._go_to(new, self._worth_keeping(new))

    def _prune(self) -> None:
        goal = self.full_score if self.options.matches_full else self.kept.score
        while True:
            new = self.moves.best("remove", self.kept, self.moves.possible("remove", self.kept))
            if not (new and self._holds(new, goal)):
                return
            self._go_to(new, keep=True)

    def _worth_keeping(self, new: Position) -> bool:
        return self.options.n_features_to_select is not None or self._improves(new)

    def _holds(self, position: Position, goal: float) -> bool:
        return position.score >= goal - self.options.tol - TIE

    def _go_to(self, new: Position, keep: bool) -> None:
        self.here = new
        if keep:
            self.kept = new
        if new.beats(self.best_of_size.setdefault(new.size, new)):
            self.best_of_size[new.size] = new
        if self.options.callback and self.options.callback(new.steps[-1]):
            raise _CallbackStopError


class ForwardSearch(Search):
    action, undo = "add", "remove"

    def _improves(self, new: Position) -> bool:
        # Only a larger subset has to earn tol.
        margin = self.options.tol if new.size > self.kept.size else 0.0
        return self.options.matches_full or new.beats(self.kept, margin)

    def _reason_for_miss(self) -> str:
        return "no_gain"


class BackwardSearch(Search):
    action, undo = "remove", "add"

    def _improves(self, new: Position) -> bool:
        cap = self.options.size_cap
        if self.kept.size > cap:
            return True
        if new.size >= self.kept.size:
            return new.size <= cap and new.beats(self.kept)
        if self.options.matches_full:
            return self._holds(new, self.full_score)
        return self._holds(new, max(best.score for best in self.best_of_size.values() if best.size <= cap))

    def _reason_for_miss(self) -> str:
        if not self._holds(self.kept, self.full_score):
            return "max_features"  # nothing else would have driven the score this low
        return "matched_full" if self.options.matches_full else "no_gain"


SEARCHES: dict[str, type[ForwardSearch | BackwardSearch]] = {
    "forward": ForwardSearch,
    "backward": BackwardSearch,
}
