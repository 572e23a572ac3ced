"""The neighborhood classifier."""

from typing import Any, Self

from sklearn.utils.validation import column_or_1d

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.checks import ColumnList
from nbfast._base.docstrings import with_options_of
from nbfast._estimators.base import Classifier, checksum_of
from nbfast._radius.diagnosis import diagnose_sample, warn
from nbfast._radius.neighborhood import Neighborhood
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.voters import Voters


@with_options_of(Neighborhood)
class NeighborhoodClassifier(Classifier):
    """Classifies a row by the votes of the training rows within a radius."""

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
        self._store_options(locals())

    def fit(self, X: TableLike, y: LabelsLike) -> Self:
        """Keep a scaled copy of the training rows."""
        neighborhood = self._neighborhood()
        table, workers = neighborhood.read(X, y), neighborhood.workers()
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        warn(diagnose_sample(table, neighborhood.rule, workers))
        self._remember_columns(X, table.names)
        self.classes_ = table.classes
        kept = TrainingRows.of(table, workers)
        self._encoding, self._values, self._labels = vars(kept.encoding), kept.values, kept.labels
        self._training = kept
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Without the index, which is the kernels' and may change."""
        return {name: value for name, value in super().__getstate__().items() if name != "_training"}

    def _restore(self) -> None:
        if hasattr(self, "_values"):
            arrays = {"values": self._values, "labels": self._labels}
            self._training = Voters(self._encoding, arrays, len(self.classes_)).training
            if len(self._values) != self.n_features_in_:
                raise ValueError("its parts do not fit together")

    def _checksum(self) -> int | None:
        is_fitted = hasattr(self, "_values")
        return checksum_of([self._values, self._labels], self._encoding, self.classes_) if is_fitted else None

    def _neighborhood(self) -> Neighborhood:
        return Neighborhood(**self._options_of(NeighborhoodClassifier))

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's share of the votes, in the order of `classes_`."""
        columns, neighborhood = self._check_columns(X), self._neighborhood()
        return NewRows(self._training, columns, neighborhood.metric).proba(neighborhood)
