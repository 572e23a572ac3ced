"""An honest estimate of how well a selection classifies rows that it has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral
from statistics import fmean
from typing import Any, Unpack

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import check_random_state

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.keywords import EvaluateKeywords
from nbfast._base.messages import Message, Option, warn_caller
from nbfast._base.options import Options
from nbfast._data.containers import for_many_takes, with_row_access
from nbfast._evaluation.decision import Decision
from nbfast._evaluation.findings import Evaluation
from nbfast._evaluation.fits import run_fits
from nbfast._evaluation.judging import Judging, weight_keyword
from nbfast._evaluation.scoring import OF_ONE_CLASS, function_of, name_score, takes_weights
from nbfast._evaluation.uncertainty import find_interval, widen_to
from nbfast._held_out.dealing import as_seed
from nbfast._held_out.folds import Folds
from nbfast._held_out.splitter import Splitter
from nbfast._methods.choice import Plan, prepare, takes_a_method
from nbfast._search.selection import TIE, Selection
from nbfast._tables.table import Table
from nbfast._targets.scores import Measure, Predictions, Truth
from nbfast._targets.shown import Shown


@dataclass(frozen=True, kw_only=True)
class Evaluator(Options):
    """How the rows are split, and what is scored.

    Parameters
    ----------
    cv
        A number of folds, a scikit-learn splitter, or a list of (train, test) indices. A number gives
        shuffled, stratified folds, or stretches of an order.
    groups
        A label for each row. With a number of folds, rows with the same label stay in one fold.
        A soft search gets them too.
    order
        The order of rows that depend on their neighbors: the name of a column of X, which is then no
        candidate; a number or a time for each row; or True for the order of the table. With a number of
        folds, later rows are then predicted from earlier ones. None looks for such an order, and holds out
        whole stretches of it. False says that there is none.
    random_state
        Seeds the shuffle of the folds, the permutations, and a soft search.
    repeats
        Split the rows so many times, which steadies the score. It needs a number of folds.
    n_permutations
        Repeat everything on so many shuffles of the labels, for `p_value`. Groups that mostly have one
        label each trade them; otherwise groups of equal size do, and the labels also move within each group.
    estimator
        A scikit-learn classifier or regressor that judges each subset of `select_features`, in place of the
        model. It gets the weights, and the columns as they are in X, so give it a pipeline if they need
        scaling or encoding.
    scoring
        The name of a scikit-learn score, or a scorer. None is the AUC, weighted by class, or R² for a number.
    """

    cv: Any = 5
    groups: LabelsLike | None = None
    order: Any = None
    random_state: Any = 0
    repeats: int = 1
    n_permutations: int = 0
    estimator: Any = None
    scoring: Any = None

    def __post_init__(self) -> None:
        self._check("repeats", check_count, 1)
        self._check("n_permutations", check_count, 0)
        vars(self)["random_state"] = as_seed(self.random_state)
        if isinstance(self.cv, Iterator):  # the permutations read it again
            vars(self)["cv"] = list(self.cv)
        if self.repeats > 1 and not isinstance(self.cv, Integral | None):
            raise ValueError("repeats needs a number of folds as cv; a splitter has to do its own repeating")
        if isinstance(self.scoring, str) and self.scoring not in get_scorer_names():
            such_as = "such as accuracy, balanced_accuracy, f1_macro, neg_log_loss or r2"
            raise ValueError(Message(Option("scoring", self.scoring), " is no scikit-learn score, ", such_as))
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise TypeError(f"scoring must be the name of one score, or a scorer, not {self.scoring!r}")
        if self.estimator is None:
            return
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "fit"):
            such_as = "such as sklearn.neighbors.KNeighborsClassifier()"
            raise TypeError(f"estimator must be a scikit-learn model, {such_as}, not {self.estimator!r}")

    def run(self, X: TableLike, y: LabelsLike, options: Mapping[str, Any], final: Any = None) -> Evaluation:
        """`options` are those of the fit, and `final` is its selection on all rows, if there is one."""
        plan, table, splitter = prepare(X, y, {**options, **vars(self)}, for_folds=True)
        splitter = replace(splitter, X=for_many_takes(X))
        decision, target, weights = Decision.of(options), table.target, table.weights
        positive = decision.positive(target)
        truth = target.truth(self._measure(X, table, positive), positive)
        truth.check(self.estimator)
        self._check_judge(plan, table, decision)
        all_folds, judging = (
            self._split(table, splitter, truth),
            Judging(plan, decision, positive, self.estimator),
        )
        selection, (selections, made, full) = run_fits(judging, table, splitter, all_folds, final)
        selected, everything = (list(map(Folds.score, all_folds, each)) for each in (made, full))
        score = fmean(one.mean for one in selected)

        shuffled = self._shuffled_scores(table, splitter, truth.measure, judging, selection)
        n_as_good = sum(value >= score - TIE for value in shuffled)
        subsets = [set(fold.features) for repeat in selections for fold in repeat]
        overlaps = [len(a & b) / len(a | b) if a | b else 1.0 for a, b in combinations(subsets, 2)]
        chosen = np.array([j for subset in subsets for j in subset], np.intp)
        interval = find_interval(score, all_folds, made, truth)
        if self.scoring is None and not (selection.features and all(subsets)):
            interval = widen_to(interval, selection.held_out_score)
        plain = target.truth(Measure(weights=weights), positive)
        of_target = plain.describe(Predictions.join(sum(made, ()))) | _further_scores(plain, all_folds, made)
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
            scoring=truth.measure.name,
            repeats=self.repeats,
            judge=judging.name,
            looks_ahead=splitter.looks_ahead if splitter.makes_folds and table.kinship.order else None,
            weights=None if weights is None else weights.copy(),
            **of_target,
        )

    def _check_judge(self, plan: Plan, table: Table, decision: Decision) -> None:
        others = ["estimator"] * (self.estimator is not None)
        others += [name for name in plan.given if name in plan.method.search_only_options]
        if decision.threshold is not None and others:
            clash = " is the model's, and so cannot go with ", Option(others[0])
            raise ValueError(Message(Option("threshold"), *clash))
        is_weighted = plan.method.weigh(table) is not None
        if self.estimator is not None and is_weighted and not weight_keyword(self.estimator):
            message = Message(Option("estimator"), " takes no weights, so it is fitted without")
            warn_caller(UserWarning(message))

    def _shuffled_scores(
        self, table: Table, splitter: Splitter, measure: Measure, judging: Judging, selection: Selection
    ) -> list[float]:
        """Given the real `selection`, no shuffle is fitted on all rows."""
        if not self.n_permutations:  # a RandomState of the caller's must not move on for nothing
            return []
        plan = replace(judging.plan, running=judging.plan.running.changed(callback=None))
        judging = replace(judging, plan=plan, with_all_columns=False)
        scores, random = [], np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        blocks = table.kinship.blocks(table.n_rows)
        for _ in range(self.n_permutations):
            shuffled = replace(table, target=table.target.shuffled(blocks, random))
            of_shuffled = replace(splitter, table=shuffled)
            all_folds = self._split(shuffled, of_shuffled, shuffled.target.truth(measure, judging.positive))
            _, (_, made, _) = run_fits(judging, shuffled, of_shuffled, all_folds, selection)
            scores.append(fmean(one.mean for one in map(Folds.score, all_folds, made)))
        return scores

    def _split(self, table: Table, splitter: Splitter, truth: Truth) -> list[Folds]:
        """The folds of each repeat."""
        later = check_random_state(self.random_state).randint(2**31, size=self.repeats - 1)
        if self.repeats > 1 and splitter.looks_ahead:
            raise ValueError(
                Message(Option("repeats"), " cannot go with ", Option("order"), ", whose folds are fixed")
            )
        turns = np.arange(self.repeats) / (self.repeats * (splitter.cv if splitter.makes_folds else 1))
        splitters = (
            replace(splitter, seed=seed, turn=turn)
            for seed, turn in zip((self.random_state, *later), turns, strict=True)
        )
        return [Folds(splitter.X, table, one.split(), truth) for one in splitters]

    def _measure(self, X: TableLike, table: Table, positive: int | None) -> Measure:
        scoring, weights = self.scoring, table.weights
        if scoring is None:
            return Measure(table.target.words.score, weights)
        name, scorer = name_score(scoring), get_scorer(scoring)
        if positive is not None and isinstance(scoring, str) and scoring in OF_ONE_CLASS:
            name += f" of {table.classes.names[positive]}"
        if weights is not None and not takes_weights(scorer):
            message = Message(Option("scoring"), " takes no sample_weight, so all held-out rows count alike")
            warn_caller(UserWarning(message))
            weights = None
        all_rows = Shown(with_row_access(X), table.encoding) if function_of(scorer) is scorer else None
        return Measure(name, weights, scorer, scoring, all_rows)


@takes_a_method(Evaluator, Decision)
def evaluate(X: TableLike, y: LabelsLike, **options: Unpack[EvaluateKeywords]) -> Evaluation:
    """Fit a model inside each fold, and score the held-out rows, on joblib's active backend.

    Given options of a search that the model lacks, such as `stop`, it scores that search's plain votes.
    """
    return Evaluator.of(options).run(X, y, options)


def _further_scores(truth: Truth, all_folds: list[Folds], made: Any) -> dict[str, Any]:
    """Those that the kind of target reports whatever the scoring, each with its interval."""
    found = dict[str, Any]()
    for field, name in truth.further_scores.items():
        one = replace(truth, measure=truth.measure._replace(name=name, scorer=get_scorer(name)))
        score = fmean(one.score(Predictions.join(repeat)) for repeat in made)
        sign = -1 if name.startswith("neg_") else 1
        low, high = find_interval(score, all_folds, made, one)[::sign]
        found |= {field: sign * score, f"{field}_interval": (sign * low, sign * high)}
    return found
