"""What the estimators share: input tags, column checks, and a stored form that outlives the kernels."""

import inspect
from functools import cache
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from nbfast._base.arrays import Bools, Indices, Labels, LabelsLike, TableLike
from nbfast._base.messages import each_of, warn_of_data
from nbfast._data.alignment import refuse_misaligned
from nbfast._data.annotated import as_table, from_obs, is_anndata
from nbfast._data.cells import NUMERIC_KINDS, TIME_KINDS
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._data.frames import Frame, is_frame, labels_of
from nbfast._data.labels import for_sklearn
from nbfast._data.sparse import NamedSparse
from nbfast._search.selection import Selection
from nbfast._stored.estimators import FORMAT_VERSION, checksum_of, migrate
from nbfast._tables.table import Table
from nbfast.metrics import accuracy


@cache
def option_names(public: type) -> tuple[str, ...]:
    return tuple(inspect.signature(public).parameters)


def _as_sklearn_knows(X: TableLike) -> TableLike:
    """For its check of the columns, which finds names only in a frame."""
    if is_frame(X):
        return Frame(X).native
    if (labels := labels_of(X)) is None or not (is_anndata(X) or isinstance(X, NamedSparse)):
        return X
    import pandas as pd

    if len(set(labels)) < len(labels):
        raise ValueError("several genes of X have the same name; call var_names_make_unique() on it first")
    return pd.DataFrame(np.empty((0, len(labels))), columns=list(labels))


def _warn_of_lost_categories(kept: Columns) -> None:
    values = {j: kept.factor(j).values for j in sorted(kept.declared_categorical) if not kept.levels(j)}
    coded = [j for j, known in values.items() if len(known) > 2 and not isinstance(known[0], str | bytes)]
    if coded:
        warn_of_data(
            each_of(list(map(kept.describe, coded))),
            " holds categories with numbers as codes, which the next step will take for quantities; "
            'keep its type with set_output(transform="pandas")',
        )


class Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        """Unchecked, as scikit-learn asks of a constructor."""
        for name, value in options.items():
            setattr(self, name, value)

    def _options_of(self, public: type) -> dict[str, Any]:
        """Only those of the public class: a subclass may use another option's name for its own ends."""
        return {name: getattr(self, name) for name in option_names(public)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = getattr(self, "scale", "auto") is not None
        return tags

    def _remember_columns(self, X: TableLike, names: tuple[str, ...]) -> None:
        has_labels, X = labels_of(X) is not None, _as_sklearn_knows(X)
        validate_data(self, X if has_labels else np.empty((0, len(names))), skip_check_array=True)
        self._column_names = list(names) if has_labels else None

    def _check_columns(self, X: TableLike) -> Columns:
        check_is_fitted(self)
        columns = Columns(X)
        known = columns.source if columns.labels is None else _as_sklearn_knows(X)
        validate_data(self, known, reset=False, skip_check_array=True)
        # scikit-learn compares only labels that are text.
        if self._column_names is not None and columns.labels is not None:
            for j, (fitted, given) in enumerate(zip(self._column_names, columns.names, strict=True)):
                if fitted != given:
                    raise ValueError(
                        f"the columns of X must be those of fit, in the same order: at position {j}, "
                        f"fit had column {fitted} and X has column {given}"
                    )
        return columns

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "format_version": FORMAT_VERSION}
        if "selection_" in state:
            state["selection_"] = state["selection_"].__getstate__()
        if "_voters" in state:
            state |= {"_voters": self._voters.stored(), "checksum": self._checksum()}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrate(state, type(self))
        checksum = state.pop("checksum", None)  # the first release wrote none
        if "selection_" in state:
            state["selection_"] = Selection._from_document(state["selection_"])
        self.__dict__.update(state)
        try:
            self._restore()
            if checksum is not None and checksum != self._checksum():
                raise ValueError("its training rows or classes have changed")
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"the stored {type(self).__name__} is damaged: {error}") from error

    def _restore(self) -> None:
        """Check what was unpickled, and rebuild what is not stored."""

    def _checksum(self) -> int:
        """Of the parts in which a changed bit would pass for data."""
        classes = vars(self).get("classes_", np.empty(0))
        return checksum_of(self._voters.arrays.values(), self._voters.encoding, classes)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: Labels

    def predict(self, X: TableLike) -> Labels:
        """The most probable class; a tie goes to the first."""
        winners: Indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def score(self, X: TableLike, y: LabelsLike, sample_weight: Any = None) -> float:
        """The accuracy of `predict`."""
        y, sample_weight = from_obs(X, "y", y), from_obs(X, "sample_weight", sample_weight)
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        if for_sklearn(self.classes_) is self.classes_ or np.asarray(y).dtype.kind in TIME_KINDS:
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        return accuracy(y, predicted, sample_weight=sample_weight)


class Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    selection_: Selection

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _keep(self, X: TableLike, table: Table, selection: Selection) -> None:
        self._remember_columns(X, table.names)
        self.selection_ = selection

    def _restore(self) -> None:
        if hasattr(self, "selection_") and max(self.selection_.features, default=0) >= self.n_features_in_:
            raise ValueError("it selects a column that it does not have")

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.features)

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in X, with their values unchanged."""
        columns = self._check_columns(X)
        if columns.frame and not (columns.is_plain and self._container() == "default"):
            if not (kept := self.get_support(indices=True).tolist()):
                # Polars and Arrow would lose the rows too. scikit-learn makes the container from this.
                return np.empty((columns.n_rows, 0))
            # scikit-learn would first convert every column to one type, which fails for some mixtures.
            return self._output(take(columns.source, kept, axis=1))
        if columns.labels is not None and columns.is_sparse:
            return self._transform(columns.source.tocsr())
        return super().transform(columns.source if columns.labels is None else _as_sklearn_knows(as_table(X)))

    def _output(self, kept: TableLike) -> Any:
        """The selected columns of a frame, in the container that was asked for."""
        frame = Frame(kept)
        if (container := self._container()) == "pandas":
            return frame.to_pandas()
        _warn_of_lost_categories(Columns(kept))  # Polars has categories only of text
        if container != "default":
            return kept
        if frame.is_pandas and set(frame.kinds).issubset(NUMERIC_KINDS + "b"):
            return check_array(kept, dtype=None, ensure_all_finite=False, copy=True)
        return frame.to_array()

    def _container(self) -> str:
        chosen = getattr(self, "_sklearn_output_config", {})  # where `set_output` keeps its choice
        return str(chosen.get("transform", get_config()["transform_output"]))
