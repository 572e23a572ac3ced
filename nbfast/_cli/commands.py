"""The commands, each named as it is typed."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

import nbfast
from nbfast._base.messages import each_of, silenced
from nbfast._data.encoding import RAW
from nbfast._data.numerals import parse_number
from nbfast._evaluation.decision import Decision
from nbfast._methods.choice import SPLIT_OPTIONS, choose_method, prepare
from nbfast._search.selection import MOST_SHOWN

from . import console, report
from .comparing import compare as compare
from .files import Dataset, ReadOptions, check_output, read_dataset
from .files.new_rows import describe_file
from .outputs import Outputs, refuse_same
from .predicting import predict as predict
from .wording import in_terms_of, warn_once


def select(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    with in_terms_of(dataset):
        selection = nbfast.select_features(dataset.X, dataset.labels, **options)
    whole, brief = (report.selection(selection, dataset, most) for most in (math.inf, MOST_SHOWN))
    outputs.show("The columns that predict", dataset, whole, selection, brief)


def relevance(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read(file, flags, outputs)
    if dataset.covariates is None:
        options["covariates"] = dataset.find_candidates(flags.get("covariates", ()), "--covariates")
    else:
        options["covariates"] = dataset.covariates
    with in_terms_of(dataset):
        found = nbfast.relevance(dataset.X, dataset.labels, **options)
    whole, brief = report.relevance(found, dataset, len(found.names)), report.relevance(found, dataset)
    outputs.show("The columns linked with", dataset, whole, found, brief=brief)


def evaluate(file: str, **flags: Any) -> None:
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    if "estimator" in options:
        from .estimators import make_estimator

        options["estimator"] = make_estimator(options["estimator"], dataset.is_quantity, dataset.is_sparse)
    with in_terms_of(dataset):
        found = nbfast.evaluate(dataset.X, dataset.labels, **options)
    outputs.show("Predicting", dataset, report.evaluation(found, dataset), found)


def fit(file: str, model: str, **flags: Any) -> None:
    from nbfast._evaluation.evaluate import Evaluator

    check_output(model, file, suffixes=None, flag="--model", force=True)
    _refuse_other_file(model)
    for name in {"plot", "report"} & flags.keys():
        refuse_same(flags[name], model, f"--{name}")
    outputs = Outputs.take(file, flags)
    dataset, options = _read_for_search(file, flags, outputs)
    with in_terms_of(dataset):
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
    whole, brief = (report.model(found, fitted, dataset, most) for most in (math.inf, MOST_SHOWN))
    outputs.show("A model of", dataset, whole, found, brief, fitted, model)
    holds = " It holds the training rows' target and selected columns." * bool(fitted.selection_.features)
    console.say(f"Saved to {model}.{holds}")


def _refuse_other_file(model: str) -> None:
    """A model may have any suffix, so a slip could cost a table."""
    from nbfast._estimators.model import load_either

    if Path(model).exists() and Path(model).stat().st_size:
        try:
            load_either(model)
        except ValueError:
            raise ValueError(f"--model {model!r} exists and is no sound model; remove it first") from None


def _read(file: str, flags: dict[str, Any], outputs: Outputs) -> tuple[Dataset, dict[str, Any]]:
    """Return the dataset, and the flags that are left for the library."""
    reading = {field.name for field in fields(ReadOptions)}
    dataset = read_dataset(file, ReadOptions(**{name: flags[name] for name in reading & flags.keys()}))
    outputs.tell(dataset.describe())
    for warning in dataset.warnings:
        console.warn(warning)
    if isinstance(order := flags.get("order"), str):
        order = dataset.find_candidate(order, "--order") if dataset.order is None else dataset.order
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
        "fixed_features": dataset.find_candidates(flags.get("fixed_features", ()), "--fixed-features"),
        "feature_groups": [dataset.find_candidates([given], "--feature-groups") for given in together],
        "sample_weight": dataset.weights,
    }
    if isinstance(weights := options.get("class_weight"), dict):  # The labels may be numbers.
        labels = {str(label): label for label in dataset.classes}
        options["class_weight"] = {
            labels.get(text, text if (number := parse_number(text, ".")) is None else number): weight
            for text, weight in weights.items()
        }
    with in_terms_of(dataset):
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
        warn_once(dataset, doubt)
