"""The soft method on one table, from its paths to a selection or a model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._held_out.size import SMALL
from nbfast._held_out.splitter import Splitter
from nbfast._methods.interface import Fit
from nbfast._methods.predictor import Predictor
from nbfast._methods.soft.blocks import stays_sparse
from nbfast._methods.soft.engine import BLOCK_ROWS
from nbfast._methods.soft.folds import SoftFold, SoftFolds, Split, split_population
from nbfast._methods.soft.model import (
    Setting,
    checking_effort,
    full_effort,
    make_predictor,
    unchecked_settings,
)
from nbfast._methods.soft.paths import Path, find_paths, likelier_at
from nbfast._methods.soft.sampling import Population, Sample
from nbfast._methods.soft.sparse_votes import SparsePredictor
from nbfast._methods.soft.trial import CLEAR_GAIN, Choice, choose_size, judge, trials
from nbfast._search.report import report
from nbfast._search.selection import NO_SIGNAL, Position, Selection, Step, with_held_out
from nbfast._search.sizes import Sizes
from nbfast._tables.table import Table
from nbfast._targets.loss import HeldOut, Loss, Weighted

Callback: TypeAlias = Callable[[Step], object] | None


class SoftSearch:
    def __init__(
        self,
        table: Table,
        everyone: Population,
        splitter: Splitter,
        sizes: Sizes,
        settings: dict[str, Any],
        workers: Workers,
    ) -> None:
        self.table, self.everyone, self.splitter = table, everyone, splitter
        self.sizes, self.pool, self.settings, self.workers = sizes, sizes.pool(table), settings, workers

    def select(self, callback: Callback, keep_one: bool) -> tuple[Selection, Choice]:
        if size := self.sizes.n_features_to_select:  # no folds run
            paths = self._find_paths(self.everyone.draw(BLOCK_ROWS, self.everyone.limit()), self.workers)
            return self._report(paths[0], *paths[0].walk(size, callback)), Choice(paths, 0, size, None, None)
        find_paths = partial(self._find_paths, workers=self.workers)
        choice = choose_size(self.table, self.everyone, self._first_clear_folds((0, 1), SMALL), find_paths)
        path, curve = choice.paths[choice.path], choice.curve
        if choice.has_signal is False and not (keep_one or self.pool.fixed):
            empty = self._report(path, Position((), 0.0, ()), NO_SIGNAL)
            return replace(empty, held_out_score=self.table.target.words.score_by_chance, curve=curve), choice
        found, stop_reason = path.walk(choice.size, callback)
        selection = self._report(path, found, NO_SIGNAL if choice.has_signal is False else stop_reason)
        folds, size = choice.folds, min(found.size, choice.size)  # a callback may have stopped the walk
        held_out = (folds.loss, folds.lifts_at(choice.path, size)) if folds else None
        return self._with_held_out(replace(selection, curve=curve), held_out, choice.has_signal), choice

    def fit(self, callback: Callback) -> Fit:
        selection, choice = self.select(callback, keep_one=False)
        subset, folds = selection.features, choice.folds
        if self.sizes.n_features_to_select:
            selection, folds = self._check_given_size(selection, choice.paths[0])
        if subset and folds:
            losses = folds.loss.variants(folds.lifts_at(choice.path, len(subset)))
            effort = checking_effort(self.everyone, len(subset))
            settings = folds.settings(
                lambda fold: fold.predict(fold.paths[choice.path].subset(len(subset)), losses, effort),
                losses,
                effort,
            )
        else:
            settings = self._unchecked_settings()
        predictor, (loss, blend, *_), finish = make_predictor(
            self.table, subset, self.everyone, settings, self.workers
        )
        predictor.learn_usual_rows(self.table, subset)
        selection = replace(selection, notes=(*selection.notes, *finish.notes))
        if selection.recalls:  # those of the search are of a rough model
            selection = self._with_recalls(selection, loss, blend.lifts)
        return Fit(
            selection, predictor, (loss, blend.lifts) if subset and folds else None, self.vote_with_all
        )

    def vote_with_all(self) -> Predictor:
        """On every usable column, and with no regression."""
        usable = self.table.usable
        if folds := next(self._all_folds(), None):
            effort = full_effort(self.everyone, len(usable))._replace(n_landmarks=0)
            losses = folds.loss.variants(np.zeros((folds.loss.n_outputs, len(folds.loss.strata))))
            settings = folds.settings(lambda fold: fold.vote_with_all(losses, effort), losses, effort)
        else:
            settings = self._unchecked_settings()
        if stays_sparse(self.table):
            return SparsePredictor(self.table, self.everyone, settings, self.workers)
        return make_predictor(self.table, usable, self.everyone, settings, self.workers)[0]

    @lazy
    def _splits(self) -> list[Split]:
        return split_population(self.everyone, self.splitter)

    def _find_paths(self, sample: Sample, workers: Workers) -> list[Path]:
        paths = find_paths(self.table, sample, self.sizes, self.pool, workers)
        size = self.sizes.n_features_to_select
        return [likelier_at(paths, size, self.table.target.luck)] if size else paths

    def _all_folds(self) -> Iterator[SoftFolds]:
        """Given a size, their samples do not grow, as that of the result does not."""
        table, everyone, splits, folds = self.table, self.everyone, self._splits, None
        enough = table.target.enough_held_out if self.splitter.is_random else math.inf
        for n_folds, n_sampled in trials(everyone, splits, enough):
            if n_sampled == everyone.limit() or not self.sizes.n_features_to_select:
                earlier: list[SoftFold] = folds.folds if folds and folds.n_sampled == n_sampled else []
                folds = SoftFolds(
                    table, everyone, splits, n_folds, self._find_paths, n_sampled, self.workers, earlier
                )
                yield folds

    def _first_clear_folds(self, paths: tuple[int, ...], size: int) -> SoftFolds | None:
        """Those on which one of the paths is clear at this size; or else the last."""
        folds = None
        for folds in self._all_folds():
            if not folds.is_a_part or any(folds.gain_at(path, size)[1] >= CLEAR_GAIN for path in paths):
                break
        return folds

    def _check_given_size(self, selection: Selection, path: Path) -> tuple[Selection, SoftFolds | None]:
        """With its held-out score."""
        size = len(selection.features)
        if (folds := self._first_clear_folds((0,), size)) is None:
            return with_held_out(selection, None, None), None
        held_out = folds.loss, folds.lifts_at(0, size)
        return self._with_held_out(selection, held_out, judge(folds, path, self.table)), folds

    def _with_held_out(
        self, selection: Selection, held_out: tuple[Loss, Floats] | None, has_signal: bool | None
    ) -> Selection:
        if held_out is None or has_signal is None:
            return with_held_out(selection, None, has_signal)
        return with_held_out(
            self._with_recalls(selection, *held_out), held_out[0].score(held_out[1]), has_signal
        )

    def _with_recalls(self, selection: Selection, loss: Loss, lifts: Floats) -> Selection:
        if not (recalls := loss.recalls(lifts)):
            return selection
        names = self.table.target.name_strata()
        return replace(selection, recalls={str(names[k]): recall for k, recall in recalls.items()})

    def _unchecked_settings(self) -> list[Setting]:
        everyone, strata = self.everyone, self.table.target.strata
        rows = np.concatenate(everyone.members)
        sides = (Weighted(rows, everyone.weights[rows]),) * 2
        all_rows = HeldOut.of([sides], strata, self.table.groups, everyone.groups)
        return unchecked_settings(self.table.target.loss(all_rows, everyone.weights))

    def _report(self, path: Path, found: Position, stop_reason: str) -> Selection:
        engine, table = path.engine, self.table
        self.workers.begin("scoring the result", 1)
        return report(
            table,
            self.sizes,
            self.settings,
            found,
            stop_reason,
            engine.score_prefixes(found.subset),
            full_score=engine.score(table.usable).score,
            empty_share=0.0,
            full_empty_share=0.0,
            ranking=tuple(dict.fromkeys([*found.subset, *path.ranking, *range(len(table.names))])),
            auc=engine.auc(found.subset),
            **(path.markers.describe(table, found.subset) if path.markers else {}),
        )
