"""Results, with columns numbered as in the file."""

import json
from dataclasses import replace

import nbfast
from nbfast._cli.files import Dataset
from nbfast._cli.files.raw_table import abridge
from nbfast._selection.findings import describe_certainty
from nbfast._selection.result import STOP_REASONS, describe

from .wording import reword


def as_json(result: "nbfast.Selection | nbfast.Evaluation", dataset: Dataset) -> str:
    rows, attributes = dataset.X.shape
    data = {"rows": rows, "attributes": attributes, "target": dataset.target, "classes": dataset.classes}
    return json.dumps({**json.loads(result.to_json()), "data": data})


def selection(result: nbfast.Selection, dataset: Dataset) -> str:
    return f"{_subset(result, dataset)}\nThese scores are in-sample; nbfast evaluate gives held-out ones."


def model(result: "nbfast.Evaluation", dataset: Dataset) -> str:
    settings = result.selection.settings
    radii = [
        f"--{name.replace('_', '-')} {r:g}"
        for name in ("radius", "relative_radius")
        if (r := settings.get(name))
    ]
    score = f"{result.held_out_score:.4f} ({result.held_out_full_score:.4f} with all attributes)"
    lines = [
        _subset(result.selection, dataset),
        f"These scores are in-sample{''.join(f', at {radius}' for radius in radii)}.",
        f"\nHeld-out {result.scoring}, selecting anew in each of {len(result.selections)} folds: {score}",
    ]
    return "\n".join([*lines, *describe_certainty(result)])


def _subset(result: nbfast.Selection, dataset: Dataset) -> str:
    why = reword(STOP_REASONS[result.stop_reason], dataset)
    ending = f"Selected {len(result.features)} of {dataset.X.shape[1]}, and stopped as {why}."
    lines = describe(result, "column", [dataset.column_numbers[j] for j in result.features], ending)
    if result.constant:
        lines.append(f"Ignored as constant: {abridge([dataset.title(j) for j in result.constant])}.")
    return "\n".join(lines)


def evaluation(result: "nbfast.Evaluation", dataset: Dataset) -> str:
    return repr(replace(result, names=tuple(map(dataset.title, range(len(result.names))))))
