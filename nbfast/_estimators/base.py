"""What the estimators share: input tags, column checks, and a stored form that outlives the kernels."""

import inspect
from functools import cache
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from nbfast._base.arrays import Bools, TableLike
from nbfast._data.columns import NUMERIC_KINDS, Columns, is_frame
from nbfast._data.table import Table
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in
from nbfast._selection.storage import check_version

FORMAT_VERSION = 1


@cache
def option_names(public: type) -> tuple[str, ...]:
    return tuple(inspect.signature(public).parameters)


class Estimator(BaseEstimator):  # type: ignore[misc]
    scale: str | None

    def _store_options(self, arguments: dict[str, Any]) -> None:
        """Unchecked, as scikit-learn asks of a constructor."""
        for name in [name for name in arguments if name != "self"]:
            setattr(self, name, arguments[name])

    def _options_of(self, public: type) -> dict[str, Any]:
        """Only those of the public class: a subclass may use another option's name for its own ends."""
        return {name: getattr(self, name) for name in option_names(public)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.scale is not None
        return tags

    def _remember_columns(self, X: TableLike, names: tuple[str, ...]) -> None:
        has_labels = hasattr(X, "columns")
        validate_data(self, X if has_labels else np.empty((0, len(names))), skip_check_array=True)
        self._column_names = list(names) if has_labels else None

    def _check_columns(self, X: TableLike) -> Columns:
        check_is_fitted(self)
        columns = Columns(X)
        validate_data(
            self, columns.source if columns.labels is None else X, reset=False, skip_check_array=True
        )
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
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        check_version(state.pop("format_version", None), FORMAT_VERSION, f"the pickled {type(self).__name__}")
        if "selection_" in state:
            state["selection_"] = Selection._from_document(state["selection_"])
        # An option that is newer than the pickle takes its default.
        options = inspect.signature(type(self)).parameters.values()
        self.__dict__.update({option.name: option.default for option in options}, **state)


class Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    selection_: Selection

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _select(self, X: TableLike, table: Table, options: Options) -> None:
        selection = select_in(table, options)
        self._remember_columns(X, table.names)
        self.selection_ = selection

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.features)

    def transform(self, X: TableLike) -> Any:
        """The selected columns of X, in their order in X, with their values unchanged."""
        columns = self._check_columns(X)
        if is_frame(X) and columns.non_numeric and not self._outputs_frames():
            # scikit-learn would first convert every column to one type, which fails for some mixtures.
            return self._as_array(columns.source.iloc[:, self.get_support()])
        return super().transform(columns.source if columns.labels is None else X)

    @staticmethod
    def _as_array(frame: Any) -> Any:
        if all(dtype.kind in NUMERIC_KINDS + "b" for dtype in frame.dtypes):
            return check_array(frame, dtype=None, ensure_all_finite=False, copy=True)
        return frame.to_numpy(copy=True)

    def _outputs_frames(self) -> bool:
        chosen = getattr(self, "_sklearn_output_config", {})  # where `set_output` keeps its choice
        return bool(chosen.get("transform", get_config()["transform_output"]) != "default")
