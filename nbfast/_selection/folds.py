"""Cross-validation: scaling and selection see only a fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from nbfast._base.alerts import silenced
from nbfast._base.arrays import Indices, TableLike
from nbfast._base.messages import Message, Option
from nbfast._data.columns import Columns
from nbfast._data.labels import as_list
from nbfast._data.table import Reading, Table
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.containers import scramble, take, with_row_access
from nbfast._selection.held_out import Predictions, Truth
from nbfast._selection.options import Options
from nbfast._selection.splits import Splits

Result = TypeVar("Result")


class HeldOutScore(NamedTuple):
    mean: float  # over the folds, or of their pooled rows if some fold lacks classes
    by_fold: tuple[float, ...]  # NaN for such a fold


class FoldScore(NamedTuple):
    score: float
    made: Predictions | None  # only where needed: a path's votes can outweigh the table


@dataclass(frozen=True)
class Fold:
    X: TableLike
    whole: Reading
    truth: Truth
    train: Indices
    test: Indices
    # Rows with no label, whose scores put those of folds on one scale. Only pooled folds have them.
    reference: TableLike | None

    @property
    def n_classes(self) -> int:
        return len(self.truth.classes)

    @property
    def trained(self) -> Indices:
        """The classes of the training rows."""
        return np.unique(self.truth.labels[self.train]).astype(np.intp)

    def read(self, options: Options) -> tuple[Table, Options]:
        """The training rows, and the options for them."""
        class_weight, weights = options.class_weight, self.truth.weights
        if isinstance(class_weight, list):
            present = as_list(self.truth.classes[self.trained])
            class_weight = [pair for pair in class_weight if pair[0] in present]
        weights = None if weights is None else weights[self.train]
        options = replace(options, class_weight=class_weight, sample_weight=weights, groups=None)
        options = replace(options, categorical_features=list(self.whole.encoding.categories))
        table = options.read_part(self.whole, take(self.X, self.train), self.train)
        if options.is_soft:
            try:
                options.population(table)
            except ValueError as error:  # all rows together have passed
                raise ValueError(Message("in one fold's training rows, ", *error.args)) from None
        return table, options

    def new_rows(self, training: TrainingRows, options: Options, rows: TableLike | None = None) -> NewRows:
        """The held-out rows or others, for the radius method's votes."""
        return NewRows(training, Columns(take(self.X, self.test) if rows is None else rows), options.metric)


class Folds:
    def __init__(self, X: TableLike, table: Table, splits: Splits, truth: Truth | None = None) -> None:
        table.require_usable()
        X, self.truth = with_row_access(X), truth or Truth(table.classes, table.labels)
        held_out = np.concatenate([test for _, test in splits])
        if not self.truth.can_score(held_out):
            every = Message("no row of some class, which ", Option("scoring"), " needs")
            lack = every if self.truth.needs_every_class else "rows of only one class, which have no AUC"
            raise ValueError(Message(Option("cv"), " holds out ", lack))
        self.pooled = not all(self.truth.can_score(test) for _, test in splits)
        self.pooled_votes = self.pooled * len(held_out) * table.n_classes  # that are held for one subset
        reference = scramble(X) if self.pooled else None
        self.folds = [
            Fold(X, Reading.of(table), self.truth, train, test, reference) for train, test in splits
        ]

    def map(self, task: Callable[..., Result], options: Options, *arguments: Any) -> list[Result]:
        """task(fold, options, *arguments) for each fold, without warnings, on joblib's active backend."""
        # A fold that waits for the cluster must not take up one of its workers.
        parallel = Parallel(require=None if options.client is None else "sharedmem")
        return list(parallel(delayed(_in_silence)(task, fold, options, *arguments) for fold in self.folds))

    def score(self, made: Sequence[Predictions]) -> HeldOutScore:
        return self.combine([FoldScore(self.truth.score(one), one) for one in made])

    def combine(self, scores: Sequence[FoldScore]) -> HeldOutScore:
        by_fold = tuple(fold.score for fold in scores)
        if not self.pooled:
            return HeldOutScore(float(np.mean(by_fold)), by_fold)
        return HeldOutScore(self.truth.score(Predictions.join([f.made for f in scores if f.made])), by_fold)


@silenced()
def _in_silence(task: Callable[..., Result], *arguments: Any) -> Result:
    return task(*arguments)
