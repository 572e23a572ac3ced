"""The soft method inside folds: each searches its training rows, and its model predicts the held-out ones."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from nbfast._base.arrays import Floats, Subset
from nbfast._base.lazy import lazy
from nbfast._base.workers import THREADED_ROWS, Workers
from nbfast._held_out.credit import Credit, credit
from nbfast._held_out.splitter import Splitter
from nbfast._methods.soft.blocks import stays_sparse
from nbfast._methods.soft.engine import BLOCK_ROWS
from nbfast._methods.soft.model import Setting, find_setting, rough_effort
from nbfast._methods.soft.paths import Path
from nbfast._methods.soft.sampling import RARE, Population, Sample
from nbfast._methods.soft.sparse_votes import SparseVoters
from nbfast._methods.soft.training import Effort, Parts, Training
from nbfast._tables.table import Table
from nbfast._targets.loss import HeldOut, Loss, Weighted

Result = TypeVar("Result")
FindPaths: TypeAlias = Callable[[Sample, Workers], list[Path]]
Split: TypeAlias = tuple[Population, Population]  # the training rows, and the held-out ones
FEWEST_HELD_OUT = 4096  # of a fold that has more
# Of a fold's search, in pairs of rows times columns. With more, Ctrl-C would wait too long for a whole fold,
# and the kernels' own threads do as well.
MOST_THREADED_WORK = 1e9


def split_population(everyone: Population, splitter: Splitter) -> list[Split]:
    """A fold that cannot be searched is dropped."""
    splits = splitter.split_for_fit(np.flatnonzero(everyone.weights))
    sides = [(everyone.among(train), everyone.among(test)) for train, test in splits]
    return [(train, test) for train, test in sides if train.can_vote]


class Tried(NamedTuple):
    lifts: Floats
    credit: Credit


class SoftFold:
    def __init__(
        self, number: int, table: Table, split: Split, find_paths: FindPaths, n_sampled: int, workers: Workers
    ) -> None:
        self.number, self.table, (self.train, test), self.workers = number, table, split, workers
        self._find_paths, self._n_sampled = find_paths, n_sampled
        most = max(n_sampled // 4, FEWEST_HELD_OUT, RARE * table.target.n_strata)
        (self.rows,), (weights,), _ = test.draw(None, most)
        weights = weights * (sum(test.weights[rows].sum() for rows in test.members) / weights.sum())
        (trained,), (trained_weights,), _ = self.train.draw(None, self.train.limit())
        self.sides = Weighted(trained, trained_weights), Weighted(self.rows, weights)
        self._prepared: Training | None = None

    @lazy
    def paths(self) -> list[Path]:
        return self._find_paths(self.train.draw(BLOCK_ROWS, self._n_sampled), self.workers)

    def predict(self, subset: Subset, losses: Sequence[Loss], effort: Effort) -> list[Parts]:
        training = Training(self.table, subset, self.train, effort, self.workers)
        return training.predict(subset, training.queries(self.rows), losses, self.number)

    def vote_with_all(self, losses: Sequence[Loss], effort: Effort) -> list[Parts]:
        if not stays_sparse(self.table):
            return self.predict(self.table.usable, losses, effort)
        voters = SparseVoters.fit(self.table, self.train, self.workers)
        return [Parts.of_votes(voters.votes(self.table.points.columns, self.rows, self.workers))] * len(
            losses
        )

    def predict_roughly(self, subset: Subset, loss: Loss, effort: Effort) -> Parts:
        """It prepares the tops of the rankings too, from which the next subsets will come."""
        if self._prepared is None or not self._prepared.places.keys() >= set(subset):
            tops = [j for path in self.paths for j in path.ranking[: 4 * len(subset) + 30]]
            columns = tuple(dict.fromkeys([*subset, *tops]))
            self._prepared = Training(self.table, columns, self.train, effort, self.workers)
            self._queries = self._prepared.queries(self.rows)
        return self._prepared.predict(subset, self._queries, [loss], self.number)[0]


class SoftFolds:
    """Each of them searches a sample of at most `n_sampled` rows."""

    def __init__(
        self,
        table: Table,
        everyone: Population,
        splits: Sequence[Split],
        n_folds: int,
        find_paths: FindPaths,
        n_sampled: int,
        workers: Workers,
        earlier: Sequence[SoftFold],
    ) -> None:
        """The first so many of the splits. The `earlier` ones have been made already."""
        self.is_a_part = n_folds < len(splits)
        self.workers, self.n_sampled, self._effort = workers, n_sampled, rough_effort(everyone, n_sampled)
        n_rows = min(int(everyone.sizes.sum()), n_sampled)
        self._work = n_rows * min(n_rows, BLOCK_ROWS) * (len(table.usable) + 30)
        in_turn = workers.client is not None or n_rows < THREADED_ROWS or self._work > MOST_THREADED_WORK
        self._n_threads = 1 if in_turn else min(workers.n_threads, n_folds)
        of_a_fold = workers if self._n_threads == 1 else Workers(workers.n_threads // self._n_threads)
        later = (
            SoftFold(i, table, splits[i], find_paths, n_sampled, of_a_fold)
            for i in range(len(earlier), n_folds)
        )
        self.folds = [*earlier, *later]
        held_out = HeldOut.of(
            [fold.sides for fold in self.folds], table.target.strata, table.groups, everyone.groups
        )
        self._order = table.kinship.order
        self.loss = table.target.loss(held_out, everyone.weights)
        self.tried = dict[tuple[int, int], Tried]()  # by path, and the least size that the folds reached
        self._by_subsets = dict[tuple[frozenset[int], ...], Tried]()

    def gain_at(self, path: int, size: int) -> tuple[int, float]:
        """Of a rough model on each fold's own subset, and the least size among those."""
        self.workers.begin(f"trying {size} columns on held-out rows", len(self.folds))
        subsets = self.each(lambda fold: fold.paths[path].subset(size))
        reached = min(map(len, subsets))
        if (key := tuple(map(frozenset, subsets))) not in self._by_subsets:  # the paths often agree
            by_fold = dict(zip(self.folds, subsets, strict=True))
            parts = self.each(lambda fold: fold.predict_roughly(by_fold[fold], self.loss, self._effort))
            blend = find_setting(self.loss, parts, self._effort).blend
            self._by_subsets[key] = Tried(blend.lifts, credit(self.loss, blend, reached, self._order))
        return reached, self.tried.setdefault((path, reached), self._by_subsets[key]).credit.for_size

    @property
    def best_gain(self) -> float:
        """Of all that were tried, as evidence of a signal."""
        return max(one.credit.for_gate for one in self.tried.values())

    def lifts_at(self, path: int, size: int) -> Floats:
        return self.tried[path, self.gain_at(path, size)[0]].lifts

    def settings(
        self, predict: Callable[[SoftFold], list[Parts]], losses: Sequence[Loss], effort: Effort
    ) -> list[Setting]:
        """Under each loss, for which `predict` gives a fold's parts."""
        self.workers.begin("fitting the model on held-out rows", len(self.folds))
        by_loss = zip(*self.each(predict), strict=True)
        return [find_setting(loss, parts, effort) for loss, parts in zip(losses, by_loss, strict=True)]

    def each(self, task: Callable[[SoftFold], Result]) -> list[Result]:
        found: list[Any] = [None] * len(self.folds)

        def run(start: int, stop: int) -> None:
            found[start:stop] = map(task, self.folds[start:stop])

        if self._n_threads == 1:
            run(0, len(found))
        else:
            self.workers.run(run, len(found), self._work, len(found))
        return found
