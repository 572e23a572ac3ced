"""One classifier that selects its columns and then votes on them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.checks import ColumnList, Subset
from nbfast._base.docstrings import with_options_of
from nbfast._base.files import FilePath
from nbfast._base.threads import count_threads
from nbfast._data.columns import Columns
from nbfast._data.frames import is_frame, labels_of
from nbfast._estimators.base import Classifier, Selector, checksum_of, option_names
from nbfast._estimators.model_file import damaged, read_model, write_model
from nbfast._estimators.voters import Voters
from nbfast._selection.evaluation import Evaluation, Evaluator
from nbfast._selection.folds import Tuner, take, with_row_access
from nbfast._selection.options import Options
from nbfast._selection.select import select_in
from nbfast._selection.splits import as_seed
from nbfast._selection.tuning import tune
from nbfast.metrics._numbers import NumbersLike

FITTED = (
    "selection_",
    "classes_",
    "n_features_in_",
    "feature_names_in_",
    "_column_names",
    "_voters",
    "_file",
)


@with_options_of(Options)
class NeighborhoodModel(Classifier, Selector):
    """Selects the columns that classify best, and classifies new rows by their neighbors on those.

    After `fit`, `selection_` is the subset. Fitted on a frame, it needs only the selected columns of a new
    frame, by name and in any order. It keeps training rows, on those columns.

    Parameters
    ----------
    method
        "soft" votes by distance, with the width that scores best on the training rows. "radius" is the
        paper's method: it chooses its radius and its size in five folds, and classifies with that radius.
    radius
        With method="radius", a fixed radius to take, so that nothing is tuned.
    relative_radius
        Likewise, from 0 (a row's nearest other row) to 1 (its farthest).
    max_features
        At most so many attributes; 30 if not given, wherever the size is tuned.
    max_rows
        Soft method. Of a longer table, at most so many rows select, and vote. If not given, 16,384 select,
        and 8,192 vote for each selected column, up to 16.
    random_state
        Seeds the sample of a long table, or the folds that tune the radius.
    """

    __module__ = "nbfast"  # pickles name the public path

    def __init__(
        self,
        *,
        method: str = "soft",
        n_features_to_select: int | None = None,
        max_features: int | None = None,
        fixed_features: ColumnList | None = None,
        feature_groups: Iterable[ColumnList] | None = None,
        categorical_features: ColumnList | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        max_rows: int | None = None,
        radius: float | None = None,
        relative_radius: float | None = None,
        metric: str = "euclidean",
        scale: str | None = "minmax",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self._store_options(locals())

    def fit(
        self,
        X: TableLike,
        y: LabelsLike,
        sample_weight: NumbersLike | None = None,
        groups: LabelsLike | None = None,
    ) -> Self:
        """Rows of one of `groups` never vote for each other, or share a fold while the radius is tuned."""
        options, tuner = self._plan(sample_weight, groups)
        table = options.read(X, y, grouped=groups is not None)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        options = options.with_positions(table.names)
        if tuner:
            options = tuner(X, table, options, groups)
        selection = select_in(table, options)
        voters = Voters.fit(table, selection.features, options)
        self._remember_columns(X, table.names)
        self.selection_, self.classes_, self._voters = selection, table.classes, voters
        self._file: dict[str, Any] = {}  # what the command knows of the table's file, to read the next one by
        return self

    def _plan(
        self, sample_weight: NumbersLike | None, groups: LabelsLike | None
    ) -> tuple[Options, Tuner | None]:
        given: dict[str, Any] = dict(self._options_of(NeighborhoodModel), sample_weight=sample_weight)
        if given["method"] != "radius":
            return Options(**given, groups=groups), None
        seed = as_seed(given.pop("random_state"))
        if given["radius"] is not None or given["relative_radius"] is not None:
            return Options(**given), None
        return Options(**given), lambda X, table, options, groups: tune(X, table, options, groups, seed)

    def _evaluate(self, X: TableLike, y: LabelsLike, sample_weight: Any, evaluator: Evaluator) -> Evaluation:
        """The held-out score of all that `fit` did, the tuning included."""
        options, tuner = self._plan(sample_weight, None)
        return evaluator.run(X, y, replace(options, progress=False), tuner, self.selection_)

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's probability, in the order of `classes_`. None is exactly 0 or 1."""
        check_is_fitted(self)
        features = self.selection_.features
        columns = Columns(self._take(X, features), taken=features)
        return self._voters.proba(columns, self.selection_.settings, count_threads(self.n_jobs))

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in `fit`, with their values unchanged."""
        check_is_fitted(self)
        kept = self._take(X, tuple(sorted(self.selection_.features)))
        return self._output(kept) if is_frame(kept) else kept

    def _take(self, X: TableLike, subset: Subset) -> TableLike:
        """By name, if both X and the table of `fit` have names."""
        if self._column_names is None or (labels := labels_of(X)) is None:
            self._check_columns(X)
            return take(with_row_access(X), list(subset), axis=1)
        given = list(map(str, labels))
        if given == self._column_names:  # which may hold a name twice
            return take(X, list(subset), axis=1)
        names = [self._column_names[j] for j in subset]
        position = {name: j for j, name in enumerate(given)}
        now, before = Counter(given), Counter(self._column_names)
        if absent := [name for name in names if name not in position]:
            raise ValueError(f"X lacks the column(s) {', '.join(map(repr, absent))}, which the model needs")
        if twice := [name for name in names if max(now[name], before[name]) > 1]:
            raise ValueError(
                f"more than one column is named {twice[0]!r}, so X needs the columns of fit, in order"
            )
        return take(X, [position[name] for name in names], axis=1)

    def save(self, path: FilePath) -> None:
        """Write one file, whole or not at all, which `load` of this and every later release reads.

        It is no pickle. It holds training rows: their labels, and their values in the selected columns.
        """
        check_is_fitted(self)
        state, settings = self.__getstate__(), self.selection_.settings
        # These may be any kind of object, and the selection has them as lists and numbers.
        state |= {
            name: settings[name] for name in ("fixed_features", "feature_groups", "categorical_features")
        }
        state["class_weight"] = dict(w) if isinstance(w := settings.get("class_weight"), list) else w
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

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_voters": self._voters.stored()} if "_voters" in state else state

    def _restore(self) -> None:
        super()._restore()
        if stored := vars(self).get("_voters"):
            self._voters = voters = Voters(**stored)
            n_names = len(self._column_names or range(self.n_features_in_))
            sizes = len(self.selection_.features), len(self.classes_), n_names
            if sizes != (len(voters.arrays["values"]), voters.n_classes, self.n_features_in_):
                raise ValueError("its parts do not fit together")

    def _checksum(self) -> int | None:
        voters = vars(self).get("_voters")
        return voters and checksum_of(voters.arrays.values(), voters.encoding, self.classes_)


def _saved_part(state: dict[str, Any]) -> dict[str, Any]:
    names = {*option_names(NeighborhoodModel), *FITTED, "format_version"}
    return {name: value for name, value in state.items() if name in names}
