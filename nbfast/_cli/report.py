"""Results, with columns numbered as in the file."""

import json
from dataclasses import replace

import nbfast
from nbfast._files import Dataset
from nbfast._files.table import abridge
from nbfast._selection.result import STOP_REASONS
from nbfast._text import format_table

from .wording import reword


def as_json(result: nbfast.Selection, dataset: Dataset) -> str:
    rows, attributes = dataset.X.shape
    data = {"rows": rows, "attributes": attributes, "target": dataset.target, "classes": dataset.classes}
    return json.dumps({**json.loads(result.to_json()), "data": data})


def selection(result: nbfast.Selection, dataset: Dataset) -> str:
    gains = ["", *(f"{gain:+.4f}" for gain in result.to_frame()["gain"][1:])]
    rows = [
        [str(dataset.column_numbers[j]), name, f"{score:.4f}", gain]
        for j, name, score, gain in zip(result.features, result.names, result.scores, gains, strict=True)
    ]
    rows.append(["", "all attributes", f"{result.full_score:.4f}", ""])
    why = reword(STOP_REASONS[result.stop_reason], dataset)
    lines = [
        format_table(["column", "attribute", result.settings["criterion"], "gain"], rows, left=[1]),
        f"Selected {len(result.features)} of {dataset.X.shape[1]}, and stopped as {why}.",
    ]
    if result.empty_share or result.full_empty_share:
        lines.append(
            f"Rows without a neighbor: {result.empty_share:.0%} "
            f"({result.full_empty_share:.0%} on all attributes)."
        )
    if result.constant:
        lines.append(f"Ignored as constant: {abridge([dataset.title(j) for j in result.constant])}.")
    lines.append("These scores are in-sample; nbfast evaluate gives held-out ones.")
    return "\n".join(lines)


def evaluation(result: "nbfast.Evaluation", dataset: Dataset) -> str:
    return repr(replace(result, names=tuple(map(dataset.title, range(len(result.names))))))
