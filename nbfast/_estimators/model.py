"""One classifier that selects its columns and then votes on them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nbfast._base.arrays import Floats, Labels, LabelsLike, TableLike
from nbfast._base.checks import ColumnList, Subset
from nbfast._base.docstrings import with_options_of
from nbfast._base.files import FilePath
from nbfast._base.threads import count_threads
from nbfast._data.columns import Columns
from nbfast._data.frames import is_frame, labels_of
from nbfast._data.matching import find_names
from nbfast._data.times import comparable
from nbfast._estimators.base import Classifier, Selector, checksum_of, option_names
from nbfast._estimators.model_file import damaged, read_model, write_model
from nbfast._selection.containers import take, with_row_access
from nbfast._selection.decision import decide, find_positive
from nbfast._selection.evaluation import Evaluation, Evaluator, evaluate
from nbfast._selection.options import Auto, Options
from nbfast._selection.recipe import Recipe
from nbfast._selection.voters import Voters
from nbfast.metrics._numbers import NumbersLike

FITTED = (
    *("selection_", "classes_", "threshold_", "n_features_in_", "feature_names_in_"),
    *("_column_names", "_target_name", "_positive", "_voters", "_file"),
)


@with_options_of(evaluate, Options)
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

    __module__ = "nbfast"  # pickles name the public path

    def __init__(
        self,
        *,
        method: str | None = None,
        n_features_to_select: int | None = None,
        max_features: int | None = None,
        fixed_features: ColumnList | None = None,
        feature_groups: Iterable[ColumnList] | None = None,
        categorical_features: ColumnList | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        max_rows: int | None = None,
        radius: float | Auto | None = "auto",
        relative_radius: float | Auto | None = "auto",
        metric: str = "auto",
        scale: str | None = "auto",
        threshold: float | str | Mapping[str, float] | None = None,
        pos_label: Any = None,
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
        """Rows of one of `groups` never share a fold, and with the soft method never vote for each other."""
        recipe = self._recipe(sample_weight, groups)
        table = recipe.options.read_guarded(X, y, groups, for_folds=True)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        positive = find_positive(table.classes, table.class_sizes, self.pos_label)
        fitted = replace(recipe, positive=positive).fit(X, table)
        self._keep(X, table, fitted.selection)
        self.classes_, self.threshold_ = table.classes, fitted.threshold
        self._voters, self._positive = fitted.voters, positive
        self._target_name = name if isinstance(name := getattr(y, "name", None), str) else None
        self._file: dict[str, Any] = {}  # what the command knows of the table's file, to read the next one by
        return self

    def _recipe(self, sample_weight: NumbersLike | None, groups: LabelsLike | None) -> Recipe:
        return Recipe.of(
            self._options_of(NeighborhoodModel) | {"sample_weight": sample_weight, "groups": groups}
        )

    def _evaluate(self, X: TableLike, y: LabelsLike, sample_weight: Any, evaluator: Evaluator) -> Evaluation:
        """The held-out score of all that `fit` did."""
        return evaluator.run(X, y, self._recipe(sample_weight, evaluator.groups), True, self.selection_)

    def predict(self, X: TableLike) -> Labels:
        """The most probable class, or the one that `threshold` calls for."""
        return self._decide(self.predict_proba(X))

    def _decide(self, proba: Floats) -> Labels:
        return self.classes_[decide(proba, self.threshold_, self._positive)]

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's probability, in the order of `classes_`. None is exactly 0 or 1."""
        check_is_fitted(self)
        kept = self._take(X, features := self.selection_.features)
        if not features:
            return self._voters.without_votes(with_row_access(X).shape[0])
        columns = Columns(kept, taken=features)
        return self._voters.proba(columns, self.selection_.settings, count_threads(self.n_jobs))

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in `fit`, with their values unchanged."""
        check_is_fitted(self)
        kept = self._take(X, tuple(sorted(self.selection_.features)))
        return self._output(kept) if is_frame(kept) and kept.shape[1] else kept

    def _take(self, X: TableLike, subset: Subset) -> TableLike:
        """By name, if both X and the table of `fit` have names."""
        if self._column_names is None or (labels := labels_of(X)) is None:
            self._check_columns(X)
            return take(with_row_access(X), list(subset), axis=1)
        given = list(map(str, labels))
        if given == self._column_names:  # which may hold a name twice
            return take(X, list(subset), axis=1)
        names = [self._column_names[j] for j in subset]
        found, before = (
            dict(zip(names, find_names(names, self._column_names, given), strict=True)),
            Counter(self._column_names),
        )
        if absent := [name for name in names if not found[name]]:
            raise ValueError(f"X lacks the column(s) {', '.join(map(repr, absent))}, which the model needs")
        if twice := [name for name in names if max(len(found[name]), before[name]) > 1]:
            raise ValueError(
                f"more than one column is named {twice[0]!r}, so X needs the columns of fit, in order"
            )
        return take(X, [found[name][0] for name in names], axis=1)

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

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_voters": self._voters.stored()} if "_voters" in state else state

    def _restore(self) -> None:
        super()._restore()
        if stored := vars(self).get("_voters"):
            self._voters = voters = Voters(**stored)
            # Format 1 has none of these.
            later = {"threshold_": None, "_positive": None, "_target_name": None}
            self.__dict__ = later | self.__dict__
            if np.shape(self.threshold_) != (
                () if self.threshold_ is None or self._positive in (0, 1) else (voters.n_classes,)
            ):
                raise ValueError("its threshold does not fit its classes")
            n_names = len(self._column_names or range(self.n_features_in_))
            sizes = len(self.selection_.features), len(self.classes_), n_names
            if sizes != (voters.n_columns, voters.n_classes, self.n_features_in_):
                raise ValueError("its parts do not fit together")

    def _checksum(self) -> int | None:
        voters = vars(self).get("_voters")
        return voters and checksum_of(voters.arrays.values(), voters.encoding, self.classes_)


def _saved_part(state: dict[str, Any]) -> dict[str, Any]:
    names = {*option_names(NeighborhoodModel), *FITTED, "format_version"}
    return {name: value for name, value in state.items() if name in names}
