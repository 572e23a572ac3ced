"""All that fitting a model does, for `NeighborhoodModel` and for the folds of `evaluate` alike."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import TableLike
from nbfast._data.table import Reading, Table
from nbfast._radius.prediction import TrainingRows
from nbfast._selection.calibration import GATE, LEAST_POWER, Calibration, Calibrator, Tally, can_be_checked
from nbfast._selection.decision import Rule
from nbfast._selection.folds import Fold, Folds
from nbfast._selection.options import Options, given_for_radius, method_of
from nbfast._selection.pool import make_pool
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in, with_held_out
from nbfast._selection.soft_folds import N_FOLDS, SoftFolds, SoftJob
from nbfast._selection.splits import as_seed, deal_rows
from nbfast._selection.tuning import tune
from nbfast._selection.voters import RADIUS_PRIOR, Voters
from nbfast._soft.classifier import most_voters

RADII = {"radius", "relative_radius"}
MODEL_OPTIONS = {*RADII, "metric", "scale"}  # of those that only the radius method takes


class Fitted(NamedTuple):
    selection: Selection
    voters: Voters
    threshold: Any
    table: Table  # as it was scaled in the end
    options: Options  # as they were tuned


@dataclass(frozen=True)
class Recipe:
    options: Options
    seed: Any  # of the radius method's folds
    tunes_radius: bool
    tunes_scale: bool
    rule: Rule | None
    positive: int | None = None  # as all rows have it, so that every fold agrees

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """The radius method takes the groups and the seed for its folds alone."""
        given, seed = dict(arguments), as_seed(arguments["random_state"])
        if by_radius := method_of(given) == "radius":
            given |= {"groups": None, "random_state": 0}
        named = given_for_radius(given)
        tunes = by_radius and all(given[name] is None for name in RADII.intersection(named))
        return cls(
            Options.of(given), seed, tunes, tunes and "scale" not in named, Rule.of(given["threshold"])
        )

    def fit(self, X: TableLike, table: Table) -> Fitted:
        options = self.options.with_positions(table.names)
        if self.rule:
            self.rule.check(table.n_classes)
        if options.is_soft:
            selection, calibration = select_in(table, options, for_model=True)
        else:
            if self.tunes_radius:
                options = tune(X, table, options, self.seed, self.tunes_scale)
            if options.scale != table.encoding.scale:
                table = options.read_part(Reading.of(table), X, np.arange(table.n_rows))
            selection, calibration = self._select_by_radius(X, table, options)
        voters = Voters.fit(table, selection.features, options, calibration)
        is_empty = not selection.features
        threshold = self.rule and self.rule.settle(voters.shares, self.positive, calibration, is_empty)
        return Fitted(selection, voters, threshold, table, options)

    def _select_by_radius(
        self, X: TableLike, table: Table, options: Options
    ) -> tuple[Selection, Calibration | None]:
        selection = select_in(table, options).selection
        if not (splits := deal_rows(table, N_FOLDS, self.seed)):  # other folds than those that tuned
            return with_held_out(selection, None, None), None
        tallies = Folds(X, table, splits).map(
            _tally_by_radius, replace(options, progress=False, callback=None)
        )
        found = Calibrator(tallies, table.labels, table.groups, table.class_sizes / table.n_rows)
        calibration = found.fit(tallies, [RADIUS_PRIOR])
        has_signal: bool | None = calibration.gain >= GATE
        if not has_signal and not can_be_checked(table.labels, np.ones(table.n_rows), table.groups):
            has_signal = None
        if has_signal is False and self.tunes_radius:  # so small a gain is what the tuning leaves on noise
            calibration = replace(calibration, power=LEAST_POWER)
        return with_held_out(selection, calibration.auc, has_signal), calibration


def vote_with_all(fitted: Fitted) -> Voters:
    """The same kind of votes on every usable column."""
    table, options, calibration = fitted.table, replace(fitted.options, progress=False), None
    if options.is_soft:
        everyone, pool = options.population(table), make_pool(table, options.settings())
        job = SoftJob(table, options, pool, everyone, options.workers(), ExitStack())
        if job.splits:
            folds = SoftFolds(job, 1 if job.is_long else N_FOLDS, everyone.limit())
            calibration = folds.at_subset(table.usable, most_voters(everyone, len(table.usable)))
    return Voters.fit(table, table.usable, options, calibration)


def _tally_by_radius(fold: Fold, options: Options) -> Tally:
    table, options = fold.read(options)
    held_out = fold.new_rows(TrainingRows.of(table, options.workers()), options)
    counts = held_out.counts(options, select_in(table, options).selection.features)
    votes, shares = np.zeros((1, fold.n_classes, len(counts))), np.zeros(fold.n_classes)
    votes[0, fold.trained], shares[fold.trained] = counts.T, table.class_sizes / table.n_rows
    return Tally(votes, shares, fold.test, np.ones(len(counts)))
