"""The neighborhood classifier."""

from typing import Self

from sklearn.base import ClassifierMixin
from sklearn.utils.validation import column_or_1d

from nbfast._arrays import Floats, Labels, LabelsLike, TableLike
from nbfast._diagnosis import diagnose_sample, warn
from nbfast._encoding import Encoding
from nbfast._estimators.base import Estimator
from nbfast._options import ColumnList, make_rule, make_workers
from nbfast._prediction import Ballot, Electorate
from nbfast._table import read_table


class NeighborhoodClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Classifies a row by the votes of the training rows within a radius. docs/api.md lists the options."""

    __module__ = "nbfast"  # pickles name the public path

    def __init__(
        self,
        *,
        on_empty: str = "prior",
        radius: float | None = None,
        relative_radius: float | None = None,
        metric: str = "euclidean",
        scale: str | None = "minmax",
        categorical_features: ColumnList | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.on_empty = on_empty
        self.radius = radius
        self.relative_radius = relative_radius
        self.metric = metric
        self.scale = scale
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(self, X: TableLike, y: LabelsLike) -> Self:
        """Keep a scaled copy of the training rows."""
        rule = make_rule(self.radius, self.relative_radius, self.metric, self.on_empty)
        workers = make_workers(self.n_jobs)
        table = read_table(X, y, rule.metric, self.scale, self.categorical_features)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        warn(diagnose_sample(table, rule, workers))
        self._remember_columns(X, table.names)
        self.classes_ = table.classes
        kept = Electorate.of(table, workers)
        self._encoding, self._values, self._labels = vars(kept.encoding), kept.values, kept.labels
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's share of the votes, in the order of `classes_`."""
        return self._ballot(X).proba()

    def predict(self, X: TableLike) -> Labels:
        """The class with the most votes; a tie goes to the first."""
        winners = self._ballot(X).winners()
        return self.classes_[winners]

    def _ballot(self, X: TableLike) -> Ballot:
        columns = self._check_columns(X)
        rule = make_rule(self.radius, self.relative_radius, self.metric, self.on_empty)
        electorate = Electorate(Encoding(**self._encoding), self._values, self._labels)
        return Ballot(electorate, columns, rule, self.on_empty, make_workers(self.n_jobs))
