"""Scores any subsets of one table, for the searches, the folds and `SubsetScorer`."""

from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.checks import Subset
from nbfast._base.progress import SILENT, Progress
from nbfast._radius.backend import Backend, LocalBackend, SubsetScore
from nbfast._radius.criteria import VOTE_BASED
from nbfast._radius.diagnosis import diagnose

REMEMBERED_COLUMNS = 1_000_000  # in the keys of the remembered scores


class Engine:
    """It has no current subset. A constant column adds nothing to a subset."""

    def __init__(
        self, local: LocalBackend, backend: Backend | None = None, progress: Progress = SILENT
    ) -> None:
        """`local` says what is scored, and does the work unless another back end is given."""
        self.table, self.progress = local.table, progress
        self._local, self._backend = local, backend or local
        self._usable = frozenset(local.table.usable)
        self._scores: dict[Subset, SubsetScore] = {}
        self._remembered = 0
        self._empty_shares: dict[Subset, float] = {}

    def score(self, subset: Subset) -> float:
        return self._look_up_one(subset).score

    def score_subsets(self, subsets: Sequence[Subset]) -> Floats:
        return np.array([found.score for found in self._look_up(list(map(self._effective, subsets)), {})])

    def score_additions(self, selected: Subset, items: Sequence[Subset]) -> Floats:
        base = self._effective(selected)
        effective = [self._effective(item) for item in items]
        singles = list(dict.fromkeys(item[0] for item in effective if len(item) == 1))
        shared = self._backend.additions(base, singles) if singles else []
        known = dict(zip(((*base, j) for j in singles), shared, strict=True))
        return np.array([found.score for found in self._look_up([base + item for item in effective], known)])

    def score_removals(self, selected: Subset, items: Sequence[Subset]) -> Floats:
        return self.score_subsets([without(selected, item) for item in items])

    def empty_share(self, subset: Subset) -> float:
        """Before `on_empty="nearest"` fills the empty neighborhoods."""
        if not self._local.rule.reach_nearest:
            return self._look_up_one(subset).empty_share
        if subset not in self._empty_shares:
            n_empty = self._backend.count_empty(self._effective(subset))
            self._empty_shares[subset] = n_empty / self.table.n_rows
        return self._empty_shares[subset]

    def diagnose(self, subset: Subset) -> str | None:
        if self._local.criterion not in VOTE_BASED:
            return None
        shares = self.empty_share(subset), self._look_up_one(subset).crowded_share
        return diagnose(self.table, self._local.rule, self._effective(subset), *shares, self._local.workers)

    def _effective(self, subset: Subset) -> Subset:
        return subset if self._usable.issuperset(subset) else tuple(j for j in subset if j in self._usable)

    def _look_up_one(self, subset: Subset) -> SubsetScore:
        return self._look_up([self._effective(subset)], {})[0]

    def _look_up(self, subsets: list[Subset], known: dict[Subset, SubsetScore]) -> list[SubsetScore]:
        """Scores are remembered for a while: a search asks again about the subsets it has chosen."""
        missing = [subset for subset in subsets if subset not in known and subset not in self._scores]
        known.update(zip(missing, self._backend.subsets(missing), strict=True))
        found = [known.get(subset) or self._scores[subset] for subset in subsets]
        if self._remembered > REMEMBERED_COLUMNS:
            self._scores, self._remembered = {}, 0
        self._scores.update(known)
        self._remembered += sum(map(len, known)) + 10 * len(known)
        return found


def without(subset: Subset, columns: Subset) -> Subset:
    return tuple(filterfalse(set(columns).__contains__, subset))
