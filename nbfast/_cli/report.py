"""Results as lines of text, with columns numbered as in the file."""

import json
from dataclasses import replace
from typing import Any

import nbfast
from nbfast._base.messages import Message, Option
from nbfast._cli.files import Dataset
from nbfast._cli.files.raw_table import abridge
from nbfast._evaluation.findings import (
    describe_certainty,
    describe_decisions,
    describe_evaluation,
    describe_order,
)
from nbfast._methods.radius.neighborhood import RULES
from nbfast._relevance import findings
from nbfast._search.selection import STOP_REASONS, describe, remarks

from .wording import reword


def as_json(result: "nbfast.Selection | nbfast.Evaluation | nbfast.Relevance", dataset: Dataset) -> str:
    rows, n_columns = dataset.X.shape
    data = {"rows": rows, "attributes": n_columns, "target": dataset.target, "classes": dataset.classes}
    return json.dumps({**json.loads(result.to_json()), "data": data})


def selection(result: nbfast.Selection, dataset: Dataset, most: float) -> list[str]:
    hint = ["These scores are in-sample; nbfast evaluate gives held-out ones."]
    return _subset(result, dataset, most) + hint * (result.held_out_score is None)


def model(result: "nbfast.Evaluation", fitted: Any, dataset: Dataset, most: float) -> list[str]:
    threshold, importances = getattr(fitted, "threshold_", None), fitted.feature_importances_
    folds, settings = len(result.selections), result.selection.settings
    lines = [
        f"Held-out {result.scoring}, fitting anew in each of {folds} folds: {result.held_out_score:.4f}",
        *describe_certainty(result),
        *describe_decisions(result),
        *(reword(line, dataset) for line in describe_order(result)),
        "",
        # Its own held-out score is from the rows that chose its size, and so the less exact.
        *_subset(replace(result.selection, held_out_score=None), dataset, most, importances),
    ]
    if not result.selection.features:
        lines.append(f"The model gives every row the {'mean' if dataset.is_quantity else 'class shares'}.")
    chosen = [Option(name, settings[name]) for name in (*RULES, "scale") if settings.get(name)]
    if chosen:
        lines.append(f"The model votes at {' '.join(reword(option, dataset) for option in chosen)}.")
    if isinstance(threshold, float):
        lines.append(f"The model names class {result.pos_label} from a probability of {threshold:.4g} on.")
    return lines


def evaluation(result: "nbfast.Evaluation", dataset: Dataset) -> list[str]:
    titled = replace(result, names=tuple(map(dataset.title, range(len(result.names)))))
    lines = (
        reword(line, dataset) if isinstance(line, Message) else line for line in describe_evaluation(titled)
    )
    return [*lines, *_remarks(result.selection, dataset)]


def relevance(result: "nbfast.Relevance", dataset: Dataset, most: int = findings.MOST_SHOWN) -> list[str]:
    return findings.describe(result, "column", [index + 1 for index in dataset.indices], most)


def _subset(result: nbfast.Selection, dataset: Dataset, most: float, importances: Any = None) -> list[str]:
    why = reword(STOP_REASONS[result.stop_reason], dataset)
    ending = f"Selected {len(result.features)} of {dataset.X.shape[1]}, and stopped as {why}."
    lines = describe(
        result, "column", [dataset.indices[j] + 1 for j in result.features], ending, most, importances
    )
    lines += ["--report lists all the selected columns."] * (len(result.features) > most)
    if result.constant:
        lines.append(f"Ignored as constant: {abridge([dataset.title(j) for j in result.constant])}.")
    return lines + _remarks(result, dataset)


def _remarks(result: nbfast.Selection, dataset: Dataset) -> list[str]:
    return [reword(line, dataset) for line in remarks(result)]
