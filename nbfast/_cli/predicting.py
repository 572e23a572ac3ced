"""`nbfast predict`: a saved model's answers for a file's rows, their reasons, and their scores."""

from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

import nbfast
from nbfast._base.arrays import Floats
from nbfast._base.workers import Threads
from nbfast._targets.numbers.intervals import can_cover, checked_coverages

from . import console
from .files import ReadOptions, check_output
from .files.new_rows import FittedTable, NewFile, read_new_rows
from .files.writing import write_columns, write_csv
from .outputs import Outputs, refuse_same
from .wording import in_terms_of


def predict(
    file: str,
    model: str,
    output: str | None = None,
    keep: Sequence[str] = (),
    interval: float | None = None,
    explain: bool = False,
    report: str | None = None,
    n_jobs: int = -1,
    force: bool = False,
    **flags: Any,
) -> None:
    for flag, path in ("--output", output), ("--report", report):
        if path is not None:
            refuse_same(path, model, flag)
    if output is not None:
        check_output(output, file, flags.get("samples"), force=force)
    outputs = Outputs(file, flags.get("samples"), report=report, force=force)
    from nbfast._estimators.model import load_either

    fitted = load_either(model).set_params(n_jobs=n_jobs)
    if hasattr(fitted, "classes_") and interval is not None:
        raise ValueError("--interval is for a model of numbers; this one gives probabilities")
    rows, places = _read(file, fitted, flags, keep), range(len(fitted.selection_.features))
    if report is not None and rows.labels is None:
        raise ValueError("--report scores the model, so the file needs the target; name it with --target")
    with in_terms_of(rows):
        asked = _find_coverage(fitted, interval)
        coverages = tuple(dict.fromkeys([asked, *checked_coverages(fitted._voters.arrays)])) if asked else ()
        made = fitted._voters.predict(rows.X, places, Threads(n_jobs=n_jobs).workers(), coverage=coverages)
        columns = [*_answers(fitted, made), *(_reasons(fitted._explain(rows.X, places)) if explain else ())]
    if not places:
        console.note("The model has no column, as none beat chance, so every row gets the same answer.")
    if taken := [name for name, _ in rows.kept if name in dict(columns)]:
        raise ValueError(f"--keep: the output has a column {taken[0]!r} of its own; rename the file's")
    found, lines = _score(fitted, rows, made, coverages)
    if report is not None and found is None:
        raise ValueError(f"--report: {lines[0]}")
    facts = {"format": ", ".join(rows.table.form), "rows": str(len(made)), "model": Path(model).name}
    facts["its columns"] = ", ".join(fitted.selection_.names) or "none"
    with outputs.drafts(f"Validation of {Path(model).name} on", facts, rows.table.warnings, lines, found):
        _write(output, [*rows.kept, *columns], rows)
    if lines:
        console.note("\n".join(lines))


def _read(file: str, fitted: Any, flags: dict[str, Any], keep: Sequence[str]) -> NewFile:
    names = fitted._column_names or [f"x{j}" for j in range(fitted.n_features_in_)]
    encoding, classes = (
        fitted._voters.encoding,
        fitted.classes_.tolist() if hasattr(fitted, "classes_") else None,
    )
    given = encoding.categories | encoding.levels, encoding.spellings, fitted._target_name, classes
    known = FittedTable(names, fitted.selection_.features, *given, **fitted._file)
    rows = read_new_rows(file, ReadOptions(**flags), known, keep)
    for warning in rows.table.warnings:
        console.warn(warning)
    return rows


def _find_coverage(fitted: Any, interval: float | None) -> float:
    """0 for no interval."""
    from nbfast._estimators.model import check_coverage

    if hasattr(fitted, "classes_"):
        return 0
    if interval is None and not can_cover(fitted._voters.arrays, 0.9):
        console.warn(
            "the model was fitted on too few rows for a 90% interval; --interval sets a narrower one"
        )
        return 0
    return check_coverage(0.9 if interval is None else interval)


def _answers(fitted: Any, made: Floats) -> list[tuple[str, Any]]:
    if not hasattr(fitted, "classes_"):
        return list(zip(("predicted", "low", "high"), made.T, strict=False))
    names = (f"p_{label}" for label in fitted.classes_.tolist())
    return [("predicted", fitted._decide(made)), *zip(names, made.T, strict=True)]


def _reasons(explanation: "nbfast.Explanation") -> Iterator[tuple[str, Any]]:
    columns, contributions = explanation.main_reasons()
    yield "base_value", explanation._of_predicted(explanation.base_values)
    for rank, (own, amounts) in enumerate(zip(columns.T, contributions.T, strict=True), 1):
        yield f"reason_{rank}", np.array(explanation.feature_names, object)[own]
        yield f"value_{rank}", explanation.data[np.arange(len(own)), own]
        yield f"contribution_{rank}", np.array([float(f"{amount:.3g}") for amount in amounts])


def _score(fitted: Any, rows: NewFile, made: Floats, coverages: tuple[float, ...]) -> tuple[Any, list[str]]:
    """The validation, if the file allows one, and the lines on it."""
    if rows.labels is None or rows.target_index is None:
        return None, []
    from .scoring import describe_scores, score_classes, score_numbers

    title = rows.table.title(rows.target_index)
    groups = np.arange(len(made)) if rows.groups is None else rows.groups
    if hasattr(fitted, "classes_"):
        found, known = score_classes(fitted, made, rows.labels, groups)
    else:
        found, known = score_numbers(made, coverages, rows.labels, groups)
    if found is None:
        lack = "class that the model knows" if hasattr(fitted, "classes_") else "number"
        return None, [f"Not scored, as {title} holds no {lack}."]
    n_groups = None if rows.groups is None else len(set(groups[known]))
    return found, describe_scores(found, known, title, n_groups, getattr(fitted, "threshold_", None))


def _write(output: str | None, columns: list[tuple[str, Any]], rows: NewFile) -> None:
    if output is None:
        write_csv(text := StringIO(), columns, lineterminator="\n")
        console.say(text.getvalue().removesuffix("\n"))
    else:
        write_columns(output, columns)
        console.say(f"Wrote {len(rows.X):,} rows to {output} (read as {', '.join(rows.table.form)}).")
