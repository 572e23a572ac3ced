"""One classifier that selects its columns and then votes on them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nbfast._base.arrays import Floats, Labels, LabelsLike, NumbersLike, TableLike
from nbfast._base.files import FilePath
from nbfast._base.workers import Threads
from nbfast._data.containers import take, with_row_access
from nbfast._data.frames import is_frame, labels_of
from nbfast._data.matching import find_names
from nbfast._data.times import comparable
from nbfast._estimators.base import Classifier, Selector, option_names
from nbfast._evaluation.decision import Decision, decide
from nbfast._methods.choice import METHODS, prepare, restore_predictor, takes_a_method
from nbfast._stored.model_file import damaged, read_model, write_model

FITTED = (
    *("selection_", "classes_", "threshold_", "n_features_in_", "feature_names_in_"),
    *("_column_names", "_target_name", "_positive", "_voters", "_file"),
)
NOT_OFFERED = ("sample_weight", "groups", "callback", "client")


@takes_a_method(
    Decision, omit=[*NOT_OFFERED, *(name for kind in METHODS.values() for name in kind.model_lacks)]
)
class NeighborhoodModel(Classifier, Selector):
    """Selects the columns that classify best, and classifies new rows by their neighbors on those.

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
    max_features
        At most so many attributes. The radius method tries up to 30 if it is not given.
    max_rows
        Soft method. Of a longer table, at most so many rows select, and vote. If not given, 16,384 select,
        or more for a faint signal, and 8,192 vote for each selected column, up to 16.
    random_state
        Seeds the folds inside `fit`, and the sample of a long table.
    """

    def fit(
        self, X: TableLike, y: LabelsLike, sample_weight: NumbersLike | None = None, groups: LabelsLike = None
    ) -> Self:
        """Rows of one of `groups` never share a fold, and with the soft method never vote for each other."""
        options = self._options_of(NeighborhoodModel) | {"sample_weight": sample_weight, "groups": groups}
        plan, table = prepare(X, y, options, for_folds=True)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        decision = Decision.of(options)
        positive = decision.positive(table.target)
        fit = plan.fit(X, table)
        self.threshold_ = decision.settle(fit, positive)
        self._keep(X, table, fit.selection)
        self.classes_, self._voters, self._positive = table.target.classes, fit.predictor, positive
        self._target_name = name if isinstance(name := getattr(y, "name", None), str) else None
        self._file: dict[str, Any] = {}  # what the command knows of the table's file, to read the next one by
        return self

    def predict(self, X: TableLike) -> Labels:
        """The most probable class, or the one that `threshold` calls for."""
        return self._decide(self.predict_proba(X))

    def _decide(self, proba: Floats) -> Labels:
        return self.classes_[decide(proba, self.threshold_, self._positive)]

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's probability, in the order of `classes_`. None is exactly 0 or 1."""
        places = self._find(X)
        return self._voters.proba(with_row_access(X), places, Threads(n_jobs=self.n_jobs).workers())

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in `fit`, with their values unchanged."""
        found = dict(zip(self._find(X), self.selection_.features, strict=True))
        kept = take(with_row_access(X), sorted(found, key=found.__getitem__), axis=1)
        return self._output(kept) if is_frame(kept) and kept.shape[1] else kept

    def _find(self, X: TableLike) -> Sequence[int]:
        """Where X has the selected columns: by name, if both it and the table of `fit` have names."""
        check_is_fitted(self)
        features, fitted = self.selection_.features, self._column_names
        if fitted is None or (labels := labels_of(X)) is None:
            self._check_columns(X)
            return features
        given = list(map(str, labels))
        if given == fitted:  # which may hold a name twice
            return features
        names, before = [fitted[j] for j in features], Counter(fitted)
        found = dict(zip(names, find_names(names, fitted, given), strict=True))
        if absent := [name for name in names if not found[name]]:
            raise ValueError(f"X lacks the column(s) {', '.join(map(repr, absent))}, which the model needs")
        if twice := [name for name in names if max(len(found[name]), before[name]) > 1]:
            raise ValueError(
                f"more than one column is named {twice[0]!r}, so X needs the columns of fit, in order"
            )
        return [found[name][0] for name in names]

    def save(self, path: FilePath) -> None:
        """Write one file, whole or not at all, which `load` of this and every later release reads.

        It is no pickle. It holds training rows: their labels, and their values in the selected columns.
        So only its owner may read it.
        """
        check_is_fitted(self)
        state, settings = self.__getstate__(), self.selection_.settings
        # These may be any kind of object, and the selection has them as lists and numbers.
        state |= {
            name: settings[name] for name in ("fixed_features", "feature_groups", "categorical_features")
        }
        state["class_weight"] = dict(w) if isinstance(w := settings.get("class_weight"), list) else w
        state["threshold"] = dict(t) if isinstance(t := self.threshold, Mapping) else t
        state["pos_label"] = comparable(self.pos_label)
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            state["random_state"] = settings.get("random_state")
        write_model(path, _saved_part(state))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote. It runs no code from the file, and a damaged one is a ValueError."""
        state, model = read_model(path), cls.__new__(cls)
        try:
            model.__setstate__(_saved_part(state))
            check_is_fitted(model, ["selection_", "_voters"])
        except Exception as error:
            raise damaged(path, error) from error
        return model

    def _restore(self) -> None:
        super()._restore()
        if stored := vars(self).get("_voters"):
            self._voters = voters = restore_predictor(stored, self.selection_.settings)
            is_one_number = self.threshold_ is None or self._positive in (0, 1)
            if np.shape(self.threshold_) != (() if is_one_number else (voters.n_classes,)):
                raise ValueError("its threshold does not fit its classes")
            n_names = len(self._column_names or range(self.n_features_in_))
            sizes = len(self.selection_.features), len(self.classes_), n_names
            if sizes != (voters.n_columns, voters.n_classes, self.n_features_in_):
                raise ValueError("its parts do not fit together")


def _saved_part(state: dict[str, Any]) -> dict[str, Any]:
    names = {*option_names(NeighborhoodModel), *FITTED, "format_version"}
    return {name: value for name, value in state.items() if name in names}
