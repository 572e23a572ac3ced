"""The commands, each named as it is typed."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

import nbfast
from nbfast._base.messages import each_of, silenced
from nbfast._base.workers import Threads
from nbfast._cli.files.raw_table import Source
from nbfast._data.encoding import RAW
from nbfast._data.numerals import parse_number
from nbfast._evaluation.decision import Decision
from nbfast._methods.choice import SPLIT_OPTIONS, choose_method, prepare
from nbfast._search.selection import MOST_SHOWN
from nbfast._targets.numbers.intervals import can_cover

from . import console, report
from .comparing import compare as compare
from .files import Dataset, ReadOptions, check_output, read_dataset
from .files.new_rows import FittedTable, describe_file, read_new_rows
from .files.writing import write_columns, write_csv
from .outputs import Outputs
from .scoring import describe_scores
from .wording import reword


def select(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    with _in_terms_of(dataset):
        selection = nbfast.select_features(dataset.X, dataset.labels, **options)
    whole, brief = (report.selection(selection, dataset, most) for most in (math.inf, MOST_SHOWN))
    outputs.show("The columns that predict", dataset, whole, selection, brief)


def relevance(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read(file, flags, outputs)
    if dataset.covariates is None:
        options["covariates"] = dataset.find_attributes(flags.get("covariates", ()), "--covariates")
    else:
        options["covariates"] = dataset.covariates
    with _in_terms_of(dataset):
        found = nbfast.relevance(dataset.X, dataset.labels, **options)
    whole, brief = report.relevance(found, dataset, len(found.names)), report.relevance(found, dataset)
    outputs.show("The columns linked with", dataset, whole, found, brief=brief)


def evaluate(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    if "estimator" in options:
        from .estimators import make_estimator

        options["estimator"] = make_estimator(options["estimator"], dataset.is_quantity, dataset.is_sparse)
    with _in_terms_of(dataset):
        found = nbfast.evaluate(dataset.X, dataset.labels, **options)
    outputs.show("Predicting", dataset, report.evaluation(found, dataset), found)


def fit(file: str, model: str, **flags: Any) -> None:
    from nbfast._evaluation.evaluate import Evaluator

    check_output(model, file, suffixes=None, flag="--model", force=True)
    _refuse_other_file(model)
    for name in {"plot", "report"} & flags.keys():
        _refuse_same(flags[name], model, f"--{name}")
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    with _in_terms_of(dataset):
        evaluator = Evaluator.of(options)
        # A model takes its kind of target for granted, so whatever evaluate would refuse is refused first.
        with silenced():
            _, table, _ = prepare(dataset.X, dataset.labels, options | vars(evaluator), for_folds=True)
        Decision.of(options).positive(table.target)
        fitted = nbfast.NeighborhoodRegressor() if dataset.is_quantity else nbfast.NeighborhoodModel()
        shared = fitted.get_params().keys() & options.keys() - {"cv"}  # those folds are for the score
        fitted.set_params(**{name: options[name] for name in shared})
        labels = dataset.labels if options["task"] != "classification" else dataset.labels.astype("category")
        fitted.fit(dataset.X, labels, dataset.weights, dataset.groups)
        fitted._file = describe_file(dataset, flags)
        found = evaluator.run(dataset.X, dataset.labels, options, fitted.selection_)
    threshold = getattr(fitted, "threshold_", None)
    whole, brief = (report.model(found, threshold, dataset, most) for most in (math.inf, MOST_SHOWN))
    outputs.show("A model of", dataset, whole, found, brief, save=lambda: fitted.save(model))
    holds = " It holds the training rows' target and selected columns." * bool(fitted.selection_.features)
    console.say(f"Saved to {model}.{holds}")


def predict(
    file: str,
    model: str,
    output: str | None = None,
    keep: Sequence[str] = (),
    interval: float | None = None,
    n_jobs: int = -1,
    force: bool = False,
    **flags: Any,
) -> None:
    if output is not None:
        _refuse_same(output, model, "--output")
        check_output(output, file, flags.get("samples"), force=force)
    from nbfast._estimators.model import check_coverage, load_either

    fitted = load_either(model)
    has_classes = isinstance(fitted, nbfast.NeighborhoodModel)
    if has_classes and interval is not None:
        raise ValueError("--interval is for a model of numbers; this one gives probabilities")
    names = fitted._column_names or [f"x{j}" for j in range(fitted.n_features_in_)]
    voters, features = fitted._voters, fitted.selection_.features
    encoding = voters.encoding
    coded, spelled = encoding.categories | encoding.levels, encoding.spellings
    classes = fitted.classes_.tolist() if has_classes else None
    known = FittedTable(names, features, coded, spelled, fitted._target_name, classes, **fitted._file)
    rows = read_new_rows(file, ReadOptions(**flags), known, keep)
    for warning in rows.table.warnings:
        console.warn(warning)
    with _in_terms_of(rows):
        coverage = check_coverage(0.9 if interval is None else interval)
        if interval is None and not can_cover(voters.arrays, coverage):
            coverage = 0
            console.warn(
                "the model was fitted on too few rows for a 90% interval; --interval sets a narrower one"
            )
        workers = Threads(n_jobs=n_jobs).workers()
        made = voters.predict(rows.X, range(len(features)), workers, coverage=coverage)
    if not features:
        console.note("The model has no column, as none beat chance, so every row gets the same answer.")
    columns: list[tuple[str, Any]]
    if has_classes:
        columns = [("predicted", fitted._decide(made))]
        columns += zip((f"p_{label}" for label in fitted.classes_.tolist()), made.T, strict=True)
    else:
        columns = list(zip(("predicted", "low", "high"), made.T, strict=False))
    if taken := [name for name, _ in rows.kept if name in dict(columns)]:
        raise ValueError(f"--keep: the output has a column {taken[0]!r} of its own; rename the file's")
    columns[:0] = rows.kept
    if output is None:
        write_csv(text := StringIO(), columns, lineterminator="\n")
        console.say(text.getvalue().removesuffix("\n"))
    else:
        write_columns(output, columns)
        console.say(f"Wrote {len(made):,} rows to {output} (read as {', '.join(rows.table.form)}).")
    if rows.labels is not None and rows.target_index is not None:
        console.note(describe_scores(fitted, made, rows.labels, rows.table.title(rows.target_index)))


def _refuse_other_file(model: str) -> None:
    """A model may have any suffix, so a slip could cost a table."""
    from nbfast._estimators.model import load_either

    if Path(model).exists() and Path(model).stat().st_size:
        try:
            load_either(model)
        except ValueError:
            raise ValueError(f"--model {model!r} exists and is no sound model; remove it first") from None


def _refuse_same(output: str, model: str, flag: str) -> None:
    if Path(output).resolve() == Path(model).resolve():
        raise ValueError(f"{flag} {output!r} is the model's file")


def _read(file: str, flags: dict[str, Any], outputs: Outputs) -> tuple[Dataset, dict[str, Any]]:
    """Return the dataset, and the flags that are left for the library."""
    reading = {field.name for field in fields(ReadOptions)}
    dataset = read_dataset(file, ReadOptions(**{name: flags[name] for name in reading & flags.keys()}))
    outputs.tell(dataset.describe())
    for warning in dataset.warnings:
        console.warn(warning)
    if isinstance(order := flags.get("order"), str):
        order = dataset.find_attribute(order, "--order") if dataset.order is None else dataset.order
    return dataset, {name: value for name, value in flags.items() if name not in reading} | {
        "order": order,
        "task": "regression" if dataset.is_quantity else flags.get("task"),
        "categorical_features": dataset.listed,
        "groups": dataset.groups,
        "progress": console.shows_progress(),
    }


def _read_for_search(file: str, flags: dict[str, Any], outputs: Outputs) -> tuple[Dataset, dict[str, Any]]:
    dataset, options = _read(file, flags, outputs)
    together = flags.get("feature_groups", ())
    options |= {
        "fixed_features": dataset.find_attributes(flags.get("fixed_features", ()), "--fixed-features"),
        "feature_groups": [dataset.find_attributes([given], "--feature-groups") for given in together],
        "sample_weight": dataset.weights,
    }
    if isinstance(weights := options.get("class_weight"), dict):  # The labels may be numbers.
        labels = {str(label): label for label in dataset.classes}
        options["class_weight"] = {
            labels.get(text, text if (number := parse_number(text, ".")) is None else number): weight
            for text, weight in weights.items()
        }
    with _in_terms_of(dataset):
        method, _ = choose_method(flags, shared=SPLIT_OPTIONS)
    if method.geometry.scale != RAW and not dataset.is_sparse:  # on RAW, a gap is information
        _point_out_marks(dataset)
    return dataset, options


def _point_out_marks(dataset: Dataset) -> None:
    """A column of one value and gaps, as a shopping basket has, is constant to the radius method."""
    X = dataset.X
    gapped = X.loc[:, X.isna().any()]
    marks = np.flatnonzero(X.columns.isin(gapped.columns[gapped.nunique() == 1])).tolist()
    if marks:
        doubt = (
            f"{each_of(list(map(dataset.title, marks)))} has one value and missing cells, and so is "
            "constant; if a missing cell means no, give --missing-as-category"
        )
        if (X.nunique() == 1).all() and (len(marks) == X.isna().any().sum()):
            raise ValueError(doubt)
        _warn(dataset, doubt)


def _warn(source: Source, text: str) -> None:
    """Once; and it is kept for the report."""
    if text not in source.table.warnings:
        source.table.warnings.append(text)
        console.warn(text)


@contextmanager
def _in_terms_of(source: Source) -> Iterator[None]:
    """Put what the library has to say in the command's terms."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        _warn(source, reword(message, source))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show
        try:
            yield
        except ValueError as error:
            raise ValueError(reword(error, source)) from error
        except MemoryError as error:
            raise MemoryError(reword(error, source)) from error
