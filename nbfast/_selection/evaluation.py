"""An honest estimate of how well a selection classifies rows that it has not seen."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import check_random_state

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.docstrings import with_options_of
from nbfast._base.messages import Message, Option
from nbfast._data.labels import as_list
from nbfast._data.table import Table
from nbfast._radius.criteria import name_of
from nbfast._selection.decision import find_positive
from nbfast._selection.findings import Evaluation as Evaluation
from nbfast._selection.folds import Folds
from nbfast._selection.held_out import Predictions, Truth
from nbfast._selection.judging import Judging, weight_keyword
from nbfast._selection.options import Options, given_for_radius
from nbfast._selection.rates import find_rates
from nbfast._selection.recipe import MODEL_OPTIONS, Recipe
from nbfast._selection.result import Selection
from nbfast._selection.search import TIE
from nbfast._selection.select import select_features
from nbfast._selection.splits import as_seed, split_rows
from nbfast._selection.uncertainty import OF_ONE_CLASS, find_interval, shuffle_labels, widen_to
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
    threshold: float | str | Mapping[str, float] | None = None,
    pos_label: Any = None,
    **options: Any,
) -> Evaluation:
    """Fit a `NeighborhoodModel` inside each fold, and score the held-out rows, on joblib's active backend.

    Given options of a search that the model lacks, such as `stop`, it scores that search's plain votes.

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
        Repeat everything on so many shuffles of the labels, for `p_value`. Groups that mostly have one
        label each trade them; otherwise groups of equal size do, and the labels also move within each group.
    estimator
        A scikit-learn classifier that judges each subset of `select_features`, in place of the model. It
        gets the columns as they are in X, so give it a pipeline if they need scaling or encoding. It gets
        the weights too.
    scoring
        The name of a scikit-learn score, or a scorer. None is the AUC, weighted by class.
    threshold
        When `predict` names the positive class: from this probability on; "balanced", for the highest mean
        of sensitivity and specificity; or so that held-out rows show a least rate, as in
        {"sensitivity": 0.9} or {"specificity": 0.9}. None names the most probable class. More than two
        classes take only "balanced".
    pos_label
        The positive one of two classes. If not given, it is 1 beside 0 or -1, and otherwise the rarer.
    options
        Those of `select_features`.
    """
    evaluator = Evaluator(cv, groups, random_state, repeats, n_permutations, estimator, scoring, pos_label)
    given = inspect.getcallargs(select_features, X, y, **options)
    given |= {"groups": groups, "random_state": evaluator.random_state, "threshold": threshold}
    recipe, lacking = (
        Recipe.of(given),
        [name for name in given_for_radius(given) if name not in MODEL_OPTIONS],
    )
    is_model = estimator is None and (recipe.options.is_soft or not lacking)
    if threshold is not None and not is_model:
        other = Option(lacking[0] if estimator is None else "estimator")
        raise ValueError(Message(Option("threshold"), " is the model's, and so cannot go with ", other))
    return evaluator.run(X, y, recipe, is_model)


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
    pos_label: Any = None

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
        self, X: TableLike, y: LabelsLike, recipe: Recipe, is_model: bool, final: Any = None
    ) -> Evaluation:
        """`final` is the selection on all rows, if there is one."""
        table = recipe.options.read_guarded(X, y, self.groups, for_folds=True)
        options = recipe.options.with_positions(table.names)
        positive = find_positive(table.classes, table.class_sizes, self.pos_label)
        if self.estimator is not None and options.is_weighted and not weight_keyword(self.estimator):
            warnings.warn(
                Message(Option("estimator"), " takes no weights, so it is fitted without"), stacklevel=3
            )
        weights = read_weights(options.sample_weight, table.n_rows, "X")
        truth, name = self._describe_score(table, weights, positive)
        all_folds = self._split(X, table, truth)
        judging = Judging(replace(recipe, options=options, positive=positive), is_model, self.estimator)
        selection: Selection = final or judging.select(X, table)
        selections, made, full = zip(*(_run(folds, judging) for folds in all_folds), strict=True)
        selected, everything = (list(map(Folds.score, all_folds, each)) for each in (made, full))
        score, joined = fmean(one.mean for one in selected), Predictions.join(sum(made, ()))

        shuffled = self._shuffled_scores(X, table, truth, judging)
        n_as_good = sum(value >= score - TIE for value in shuffled)
        subsets = [set(fold.features) for repeat in selections for fold in repeat]
        overlaps = [len(a & b) / len(a | b) if a | b else 1.0 for a, b in combinations(subsets, 2)]
        chosen = np.array([j for subset in subsets for j in subset], np.intp)
        proba, row_weights = (
            joined.scores if joined.are_proba else None,
            None if weights is None else weights[joined.rows],
        )
        interval = find_interval(score, all_folds, made, table.groups, name)
        if name == "AUC" and not (selection.features and all(subsets)):
            interval = widen_to(interval, selection.held_out_score)
        return Evaluation(
            held_out_score=score,
            held_out_full_score=fmean(one.mean for one in everything),
            in_sample_score=selection.score,
            fold_scores=sum((one.by_fold for one in selected), ()),
            fold_full_scores=sum((one.by_fold for one in everything), ()),
            selections=sum(selections, ()),
            selection=selection,
            names=table.names,
            frequency=np.bincount(chosen, minlength=len(table.names)) / len(subsets),
            stability=fmean(overlaps) if overlaps else 1.0,
            interval=interval,
            p_value=(1 + n_as_good) / (1 + len(shuffled)) if shuffled else None,
            permutation_scores=tuple(shuffled),
            scoring=name,
            repeats=self.repeats,
            judge=judging.name,
            pos_label=None if positive is None else as_list(table.classes)[positive],
            **find_rates(table.labels[joined.rows], joined.winners, proba, row_weights, positive)._asdict(),
            **_by_row(truth, joined),
        )

    def _shuffled_scores(self, X: TableLike, table: Table, truth: Truth, judging: Judging) -> list[float]:
        if not self.n_permutations:  # a RandomState of the caller's must not move on for nothing
            return []
        recipe = replace(judging.recipe, options=replace(judging.recipe.options, callback=None))
        judging = replace(judging, recipe=recipe, with_all_attributes=False)
        scores, random = [], np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        for _ in range(self.n_permutations):
            labels = shuffle_labels(table.labels, table.groups, random)
            other = replace(table, labels=labels, class_sizes=np.bincount(labels))
            all_folds = self._split(X, other, replace(truth, labels=labels))
            scores.append(fmean(folds.score(_run(folds, judging)[1]).mean for folds in all_folds))
        return scores

    def _split(self, X: TableLike, table: Table, truth: Truth) -> list[Folds]:
        """The folds of each repeat."""
        later = check_random_state(self.random_state).randint(2**31, size=self.repeats - 1)
        splits = (split_rows(X, table, self.cv, self.groups, seed) for seed in (self.random_state, *later))
        return [Folds(X, table, one, truth) for one in splits]

    def _describe_score(
        self, table: Table, weights: Floats | None, positive: int | None
    ) -> tuple[Truth, str]:
        """What it is taken against, and its name."""
        scoring, classes = self.scoring, table.classes
        if scoring is None:
            return Truth(classes, table.labels, weights), "AUC"
        name = "neg_" * (getattr(scoring, "_sign", 1) < 0) + name_of(getattr(scoring, "_score_func", scoring))
        positive = positive if isinstance(scoring, str) else None  # a scorer says itself which is positive
        if positive is not None and scoring in OF_ONE_CLASS:
            name += f" of {classes[positive]}"
        needs_every_class = len(classes) > 2 and not name.startswith("accuracy")
        by_order = name.startswith(("roc_auc", "average_precision"))
        return Truth(
            classes, table.labels, weights, get_scorer(scoring), positive, needs_every_class, by_order
        ), name


def _run(folds: Folds, judging: Judging) -> tuple[tuple[Any, ...], ...]:
    """By fold: the selections, their predictions, and those of all attributes."""
    return tuple(zip(*folds.map(judging, judging.recipe.options), strict=True))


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
