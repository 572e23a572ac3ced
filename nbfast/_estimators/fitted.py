"""What the two models share: the selected columns of new rows, their explanation, and the file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nbfast._base.arrays import Floats, Labels, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.files import FilePath
from nbfast._base.workers import Threads
from nbfast._data.columns import Columns
from nbfast._data.containers import take, with_row_access
from nbfast._data.frames import is_frame, labels_of
from nbfast._data.labels import as_list
from nbfast._data.matching import find_names
from nbfast._data.sparse import unnamed
from nbfast._data.times import comparable
from nbfast._estimators.base import Selector, option_names
from nbfast._explanation.explaining import find_importances, find_reasons
from nbfast._explanation.findings import Explanation
from nbfast._held_out.splitter import Splitter
from nbfast._methods.choice import Plan, prepare, restore_predictor
from nbfast._methods.interface import Fit
from nbfast._stored.model_file import damaged, read_model, write_model
from nbfast._tables.table import Table

FITTED = (
    *("selection_", "classes_", "threshold_", "n_features_in_", "feature_names_in_"),
    *("_column_names", "_target_name", "_positive", "_voters", "_file"),
)


class Model(Selector):
    _task: ClassVar[str]

    @classmethod
    def _public(cls) -> type:
        """The class whose options it has, whatever a subclass adds."""
        return next(base for base in reversed(cls.__mro__) if "_task" in vars(base))

    def _prepare(
        self, X: TableLike, y: LabelsLike, order: Any, **per_row: Any
    ) -> tuple[Plan, Table, Splitter]:
        options = self._options_of(self._public()) | per_row | ({} if order is None else {"order": order})
        prepared = prepare(X, y, options, for_folds=True, usual_task=self._task)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        return prepared

    def _keep_fit(self, X: TableLike, y: LabelsLike, table: Table, fit: Fit) -> Self:
        self._keep(X, table, fit.selection)
        self._voters = fit.predictor
        self._target_name = name if isinstance(name := getattr(y, "name", y), str) else None
        self._file: dict[str, Any] = {}  # what the command knows of the table's file, to read the next one by
        return self

    def _predict(self, X: TableLike, coverage: float = 0) -> Floats:
        places, workers = self._find(X), Threads(n_jobs=self.n_jobs).workers()
        return self._voters.predict(with_row_access(X), places, workers, coverage=coverage)

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, the mean size of its contributions; 0 for a column that is not selected.

        The contributions are those of `explain`, on 100 training rows that do not vote for themselves. So an
        importance is in the unit of the target, or is a probability. It is worked out on first use.
        """
        check_is_fitted(self)
        if self._voters.importances is None:
            self._voters.importances = find_importances(self._voters, Threads(n_jobs=self.n_jobs).workers())
        found = np.zeros(self.n_features_in_)
        found[list(self.selection_.features)] = self._voters.importances
        return found

    def explain(
        self, X: TableLike, *, n_voters: int = 5, n_background: int | None = None, random_state: int = 0
    ) -> Explanation:
        """Say why each row gets its prediction: what each selected column contributes, and which rows vote.

        The contributions are Shapley values. They are exact for up to four columns, and otherwise sampled.

        Parameters
        ----------
        X
            The rows, as `predict` takes them.
        n_voters
            How many of each row's nearest voters to give.
        n_background
            How many training rows each row is compared with. More take longer, and give steadier
            contributions. If not given, 128, or as few as 16 for a large model.
        random_state
            Seeds the background, and the orders in which the columns are tried.
        """
        places = self._find(X)
        n_background = None if n_background is None else check_count("n_background", n_background, 1)
        sampling = n_background, check_count("random_state", random_state, 0)
        return self._explain(with_row_access(X), places, check_count("n_voters", n_voters, 1), *sampling)

    def _explain(
        self,
        X: TableLike,
        places: Sequence[int],
        n_voters: int = 1,
        n_background: int | None = None,
        seed: int = 0,
    ) -> Explanation:
        model, workers = self._voters, Threads(n_jobs=self.n_jobs).workers()
        found = find_reasons(model, X, places, n_voters, n_background, seed, workers)
        classes, base = vars(self).get("classes_"), np.tile(found.base, (len(found.answers), 1))

        def of_voters(name: str) -> Any:
            """None if the model was stored without it."""
            stored = model.arrays.get(name) if places else np.zeros(0, np.intp)
            return None if stored is None else stored[found.voters]

        return Explanation(
            values=found.contributions[..., 0] if classes is None else found.contributions,
            base_values=base[:, 0] if classes is None else base,
            data=_cells(X, places),
            feature_names=list(self.selection_.names),
            output_names=None if classes is None else as_list(classes),
            predicted=self._decide(found.answers),
            voter_rows=of_voters("rows"),
            voter_labels=of_voters("numbers") if classes is None else classes[of_voters("labels")],
            voter_shares=found.shares,
        )

    def _decide(self, answers: Floats) -> Labels:
        """What `predict` makes of them."""
        return answers[:, 0]

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in `fit`, with their values unchanged."""
        found = dict(zip(self._find(X), self.selection_.features, strict=True))
        kept = take(with_row_access(X), sorted(found, key=found.__getitem__), axis=1)
        return self._output(kept) if is_frame(kept) and kept.shape[1] else unnamed(kept)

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
            remedy = "X needs the columns of fit, in order"
            raise ValueError(f"more than one column is named {twice[0]!r}, so {remedy}")
        return [found[name][0] for name in names]

    def save(self, path: FilePath) -> None:
        """Write one file, whole or not at all, which `load` of this and every later release reads.

        It is no pickle. It holds training rows: their labels, and their values in the selected columns.
        So only its owner may read it.
        """
        check_is_fitted(self)
        state, settings = self.__getstate__(), self.selection_.settings
        # These may be any kind of object, and the selection has them as lists and numbers.
        for name in ("fixed_features", "feature_groups", "categorical_features"):
            state[name] = settings[name]
        state["class_weight"] = dict(w) if isinstance(w := settings.get("class_weight"), list) else w
        state["threshold"] = dict(t) if isinstance(t := state.get("threshold"), Mapping) else t
        state["pos_label"] = comparable(state.get("pos_label"))
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            state["random_state"] = settings.get("random_state")
        if not isinstance(state.get("cv", 0), Integral):  # a splitter is code, and the fit is done
            del state["cv"]
        order = state.get("order")  # a value for each row is no use without the rows
        state["order"] = comparable(order) if np.isscalar(order) else None
        write_model(path, self._saved_part(state))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote. It runs no code from the file, and a damaged one is a ValueError."""
        state, model = read_model(path), cls.__new__(cls)
        if holds_regressor(state) != (cls._task == "regression"):
            other = "NeighborhoodRegressor" if holds_regressor(state) else "NeighborhoodModel"
            raise ValueError(f"{str(path)!r} holds a {other}; load it with that class")
        try:
            model.__setstate__(cls._saved_part(state))
            check_is_fitted(model, ["selection_", "_voters"])
        except Exception as error:
            raise damaged(path, error) from error
        return model

    @classmethod
    def _saved_part(cls, state: dict[str, Any]) -> dict[str, Any]:
        names = {*option_names(cls._public()), *FITTED, "format_version"}
        return {name: value for name, value in state.items() if name in names}

    def _restore(self) -> None:
        super()._restore()
        if stored := vars(self).get("_voters"):
            self._voters = voters = restore_predictor(stored, self.selection_.settings)
            n_names = len(self._column_names or range(self.n_features_in_))
            sizes = len(self.selection_.features), len(vars(self).get("classes_", [0])), n_names
            if sizes != (voters.n_columns, voters.n_outputs, self.n_features_in_):
                raise ValueError("its parts do not fit together")


def _cells(X: TableLike, places: Sequence[int]) -> Labels:
    if not places:
        return np.empty((X.shape[0], 0))
    columns = Columns(take(X, list(places), axis=1))
    if columns.is_plain:
        return columns.numbers().T
    factors = map(columns.factor_as_given, range(len(places)))
    return np.column_stack([np.fromiter([*one.values, None], object)[one.codes] for one in factors])


def holds_regressor(state: dict[str, Any]) -> bool:
    return "selection_" in state and "classes_" not in state
