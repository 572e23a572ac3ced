"""The two models: each selects its columns, and then predicts from them."""

from typing import Any, Self, Unpack

import numpy as np
from sklearn.base import RegressorMixin

from nbfast._base.arrays import Floats, Labels, LabelsLike, NumbersLike, TableLike
from nbfast._base.checks import check_number
from nbfast._base.files import FilePath
from nbfast._base.keywords import ModelKeywords, RegressorKeywords
from nbfast._base.messages import Message, Option
from nbfast._base.options import takes
from nbfast._data.alignment import refuse_misaligned
from nbfast._data.annotated import from_obs
from nbfast._estimators.base import Classifier
from nbfast._estimators.fitted import Model, holds_regressor
from nbfast._evaluation.decision import Decision, decide
from nbfast._methods.choice import takes_a_method
from nbfast._methods.soft.method import SoftMethod
from nbfast._search.running import Running
from nbfast._search.sizes import Sizes
from nbfast._stored.model_file import read_model
from nbfast._tables.table import Input


@takes_a_method(Decision)
class NeighborhoodModel(Classifier, Model):
    """Selects the columns that classify best, and classifies new rows by votes and a fit on those.

    After `fit`, `selection_` is the subset, and `threshold_` is what `predict` goes by. If the subset is
    empty, the probabilities are the class shares. Fitted on a frame, it needs only the selected columns of a
    new frame, by name and in any order. It keeps training rows, on those columns.

    Parameters
    ----------
    method
        "soft" votes by distance. "radius" is the paper's method: five folds choose its radius, its size and
        its scale. None is "soft", unless a radius, `metric` or `scale` is given.
    radius
        A fixed radius to take, so that nothing is tuned.
    relative_radius
        Likewise, from 0 (a row's nearest other row) to 1 (its farthest).
    n_neighbors
        Likewise, the number of nearest rows that vote.
    max_features
        At most so many columns. The radius method tries up to 30 if it is not given.
    max_rows
        Soft method. Of a longer table, at most so many rows select, and vote. If not given, 16,384 select,
        or more for a faint signal, and 8,192 vote for each selected column, up to 16.
    random_state
        Seeds the folds inside `fit`, and the sample of a long table.
    """

    _task = "classification"

    def __init__(self, **options: Unpack[ModelKeywords]) -> None:
        super().__init__(**options)

    def fit(
        self,
        X: TableLike,
        y: LabelsLike,
        sample_weight: NumbersLike | None = None,
        groups: LabelsLike = None,
        order: Any = None,
    ) -> Self:
        """Rows of one of `groups` never share a fold, and with the soft method never vote for each other.

        `order` replaces the constructor's. A value for each row belongs here, where folds can split it.
        """
        plan, table, splitter = self._prepare(X, y, order, sample_weight=sample_weight, groups=groups)
        decision = Decision(threshold=self.threshold, pos_label=self.pos_label)
        positive = decision.positive(table.target)
        fit = plan.fit(table, splitter)
        self.threshold_ = decision.settle(fit, positive)
        self.classes_, self._positive = table.classes.names, positive
        return self._keep_fit(X, y, table, fit)

    def predict(self, X: TableLike) -> Labels:
        """The most probable class, or the one that `threshold` calls for."""
        return self._decide(self.predict_proba(X))

    def _decide(self, answers: Floats) -> Labels:
        return self.classes_[decide(answers, self.threshold_, self._positive)]

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's probability, in the order of `classes_`. None is exactly 0 or 1."""
        return self._predict(X)

    def _restore(self) -> None:
        super()._restore()
        if "_voters" in vars(self):
            is_one_number = self.threshold_ is None or self._positive in (0, 1)
            if np.shape(self.threshold_) != (() if is_one_number else (self._voters.n_outputs,)):
                raise ValueError("its threshold does not fit its classes")


@takes(Sizes, Input, SoftMethod, Running)
class NeighborhoodRegressor(RegressorMixin, Model):  # type: ignore[misc]
    """Selects the columns that predict a number best, by the soft method, and predicts it from those.

    After `fit`, `selection_` is the subset. If that is empty, every row gets the mean. Fitted on a frame, it
    needs only the selected columns of a new frame. It keeps training rows, on those columns.

    Parameters
    ----------
    max_rows
        Of a longer table, at most so many rows select, and vote. If not given, 16,384 select, or more for a
        faint signal, and 8,192 vote for each selected column, up to 16.
    random_state
        Seeds the folds inside `fit`, and the sample of a long table.
    """

    _task = "regression"

    def __init__(self, **options: Unpack[RegressorKeywords]) -> None:
        super().__init__(**options)

    def fit(
        self,
        X: TableLike,
        y: LabelsLike,
        sample_weight: NumbersLike | None = None,
        groups: LabelsLike = None,
        order: Any = None,
    ) -> Self:
        """Rows of one of `groups` never share a fold, and never vote for each other.

        `order` replaces the constructor's. A value for each row belongs here, where folds can split it.
        """
        plan, table, splitter = self._prepare(X, y, order, sample_weight=sample_weight, groups=groups)
        return self._keep_fit(X, y, table, plan.fit(table, splitter))

    def predict(self, X: TableLike, interval: float | None = None) -> Any:
        """Each row's number. With an `interval` such as 0.9: the arrays (predicted, low, high).

        That share of new rows can be expected to lie between their ends, which come from held-out errors.
        """
        if interval is None:
            return self._predict(X)[:, 0]
        return tuple(self._predict(X, check_coverage(interval)).T)

    def score(self, X: TableLike, y: LabelsLike, sample_weight: NumbersLike | None = None) -> float:
        """The R² of `predict`."""
        y, sample_weight = from_obs(X, "y", y), from_obs(X, "sample_weight", sample_weight)
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))


def check_coverage(interval: object) -> float:
    if (coverage := check_number("interval", interval, 1)) in (0, 1):
        rule = f" must be above 0 and under 1, such as 0.9, not {interval}"
        raise ValueError(Message(Option("interval"), rule))
    return coverage


def load_either(path: FilePath) -> NeighborhoodModel | NeighborhoodRegressor:
    return (NeighborhoodRegressor if holds_regressor(read_model(path)) else NeighborhoodModel).load(path)
