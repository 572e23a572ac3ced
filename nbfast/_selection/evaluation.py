"""An honest estimate of how well a selection classifies rows that it has not seen."""

import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import check_random_state

from nbfast._base.arrays import Floats, Indices, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.docstrings import with_options_of
from nbfast._base.messages import Message, Option
from nbfast._data.labels import as_list, read_groups
from nbfast._data.table import Table
from nbfast._radius.criteria import name_of
from nbfast._selection.copies import warn_of_copies
from nbfast._selection.findings import Evaluation as Evaluation
from nbfast._selection.findings import positive_of
from nbfast._selection.folds import Folds, Trial, Tuner, weight_keyword
from nbfast._selection.held_out import Predictions, Truth
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.search import TIE
from nbfast._selection.select import select_features, select_in
from nbfast._selection.splits import as_seed
from nbfast._selection.uncertainty import OF_ONE_CLASS, find_interval, shuffle_labels
from nbfast.metrics._numbers import read_weights


@with_options_of(Options)
def evaluate(
    X: TableLike,
    y: LabelsLike,
    *,
    cv: Any = 5,
    groups: LabelsLike | None = None,
    random_state: Any = 0,
    repeats: int = 1,
    n_permutations: int = 0,
    estimator: Any = None,
    scoring: Any = None,
    **options: Any,
) -> Evaluation:
    """Scale and select inside each fold, and score the held-out rows, on joblib's active backend.

    Parameters
    ----------
    cv
        A number of shuffled, stratified folds, a scikit-learn splitter, or a list of (train, test) indices.
    groups
        A label for each row. With a number of folds, rows with the same label stay in one fold.
        A soft search gets them too.
    random_state
        Seeds the shuffle of the folds, the permutations, and a soft search.
    repeats
        Split the rows so many times, which steadies the score. It needs a number of folds.
    n_permutations
        Repeat everything on so many shuffles of the labels, for `p_value`. Groups with one label each trade
        them whole; otherwise groups of equal size trade theirs, which also move within each group.
    estimator
        A scikit-learn classifier that judges each subset, in place of the method's own votes. It gets the
        columns as they are in X, so give it a pipeline if they need scaling or encoding. It gets the
        weights too.
    scoring
        The name of a scikit-learn score, or a scorer. None is the AUC, weighted by class.
        For a name such as "recall", the rarer of two classes is positive, unless they are 0 and 1.
    options
        Those of `select_features`.
    """
    checked = Options.of(inspect.getcallargs(select_features, X, y, **options))
    return Evaluator(cv, groups, random_state, repeats, n_permutations, estimator, scoring).run(X, y, checked)


@dataclass
class Evaluator:
    """The arguments of `evaluate`."""

    cv: Any = 5
    groups: LabelsLike | None = None
    random_state: Any = 0
    repeats: int = 1
    n_permutations: int = 0
    estimator: Any = None
    scoring: Any = None

    def __post_init__(self) -> None:
        self.repeats = check_count("repeats", self.repeats, 1)
        self.n_permutations = check_count("n_permutations", self.n_permutations, 0)
        self.random_state = as_seed(self.random_state)
        if isinstance(self.cv, Iterator):  # the permutations read it again
            self.cv = list(self.cv)
        if self.repeats > 1 and not isinstance(self.cv, Integral | None):
            raise ValueError("repeats needs a number of folds as cv; a splitter has to do its own repeating")
        if isinstance(self.scoring, str) and self.scoring not in get_scorer_names():
            such_as = "such as accuracy, balanced_accuracy, f1_macro or neg_log_loss"
            raise ValueError(
                Message(Option("scoring", self.scoring), f" is no scikit-learn score, {such_as}")
            )
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise TypeError(f"scoring must be the name of one score, or a scorer, not {self.scoring!r}")
        can_rank = any(hasattr(self.estimator, name) for name in ("predict_proba", "decision_function"))
        if self.estimator is not None and not can_rank:
            raise TypeError(
                f"estimator needs predict_proba or decision_function, which {self.estimator!r} lacks"
            )

    def run(
        self, X: TableLike, y: LabelsLike, options: Options, tune: Tuner | None = None, final: Any = None
    ) -> Evaluation:
        """`tune` settles each fold's options. `final` is the selection on all rows, if there is one."""
        table = options.read(X, y, grouped=self.groups is not None)
        options, codes = options.with_positions(table.names), read_groups(self.groups, table.n_rows)
        if options.is_soft:
            options = replace(
                options, groups=None if self.groups is None else codes, random_state=self.random_state
            )
        if self.estimator is not None and options.is_weighted and not weight_keyword(self.estimator):
            warnings.warn(
                Message(Option("estimator"), " takes no weights, so it is fitted without"), stacklevel=3
            )
        truth, name = self._describe_score(table, read_weights(options.sample_weight, table.n_rows, "X"))
        all_folds = self._split(X, table, truth)
        warn_of_copies(table, all_folds[0].splits)
        selection: Selection = final or select_in(table, options)
        trial = Trial(options, self.estimator, tune)
        selections, made, full = zip(*(folds.run(trial) for folds in all_folds), strict=True)
        selected, everything = (list(map(Folds.score, all_folds, each)) for each in (made, full))
        score = fmean(one.mean for one in selected)

        shuffled = self._shuffled_scores(X, table, truth, trial, codes)
        n_as_good = sum(value >= score - TIE for value in shuffled)
        subsets = [set(fold.features) for repeat in selections for fold in repeat]
        overlaps = [len(a & b) / len(a | b) for a, b in combinations(subsets, 2)]
        times_chosen = np.bincount([j for subset in subsets for j in subset], minlength=len(table.names))
        return Evaluation(
            held_out_score=score,
            held_out_full_score=fmean(one.mean for one in everything),
            in_sample_score=selection.score,
            fold_scores=sum((one.by_fold for one in selected), ()),
            fold_full_scores=sum((one.by_fold for one in everything), ()),
            selections=sum(selections, ()),
            selection=selection,
            names=table.names,
            frequency=times_chosen / len(subsets),
            stability=fmean(overlaps) if overlaps else 1.0,
            interval=find_interval(score, all_folds, made, codes, name),
            p_value=(1 + n_as_good) / (1 + len(shuffled)) if shuffled else None,
            permutation_scores=tuple(shuffled),
            scoring=name,
            repeats=self.repeats,
            **_by_row(truth, Predictions.join(sum(made, ()))),
        )

    def _shuffled_scores(
        self, X: TableLike, table: Table, truth: Truth, trial: Trial, groups: Indices
    ) -> list[float]:
        if not self.n_permutations:  # a RandomState of the caller's must not move on for nothing
            return []
        trial = trial._replace(options=replace(trial.options, callback=None), with_all_attributes=False)
        scores, random = [], np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        for _ in range(self.n_permutations):
            labels = shuffle_labels(table.labels, groups, random)
            other = replace(table, labels=labels, class_sizes=np.bincount(labels))
            all_folds = self._split(X, other, replace(truth, labels=labels))
            scores.append(fmean(folds.score(folds.run(trial)[1]).mean for folds in all_folds))
        return scores

    def _split(self, X: TableLike, table: Table, truth: Truth) -> list[Folds]:
        """The folds of each repeat."""
        later = check_random_state(self.random_state).randint(2**31, size=self.repeats - 1)
        return [Folds(X, table, self.cv, self.groups, seed, truth) for seed in (self.random_state, *later)]

    def _describe_score(self, table: Table, weights: Floats | None) -> tuple[Truth, str]:
        """What it is taken against, and its name."""
        scoring, classes = self.scoring, table.classes
        if scoring is None:
            return Truth(classes, table.labels, weights), "AUC"
        name, positive = "neg_" * (getattr(scoring, "_sign", 1) < 0), None
        name += name_of(getattr(scoring, "_score_func", scoring))
        if isinstance(scoring, str) and len(classes) == 2:  # a name cannot say which class is positive
            positive = positive_of(classes, classes[table.labels])
            name += f" of {classes[positive]}" * (scoring in OF_ONE_CLASS)
        needs_every_class = len(classes) > 2 and not name.startswith("accuracy")
        return Truth(classes, table.labels, weights, get_scorer(scoring), positive, needs_every_class), name


def _by_row(truth: Truth, made: Predictions) -> dict[str, Any]:
    sums, wins = np.zeros((2, len(truth.labels), len(truth.classes)))
    np.add.at(sums, made.rows, made.scores)
    np.add.at(wins, (made.rows, made.winners), 1)
    times = wins.sum(axis=1, keepdims=True)
    predicted = truth.classes[wins.argmax(axis=1)]
    if not times.all():
        predicted = np.where(times[:, 0], np.array(as_list(predicted), object), np.array(None))
    return {
        "classes": truth.classes,
        "labels": truth.classes[truth.labels],
        "weights": None if truth.weights is None else truth.weights.copy(),
        "held_out_proba" if made.are_proba else "held_out_decision": sums / np.where(times, times, np.nan),
        "held_out_labels": predicted,
    }
