"""`nbfast select` and `nbfast evaluate`."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import nbfast
from nbfast._cli.files import Dataset, ReadOptions, check_output, read_dataset, write_table, writing_whole

from . import console, report
from .wording import reword

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_Result = TypeVar("_Result")


def select(
    file: str, as_json: bool = False, output: str | None = None, plot: str | None = None, **flags: Any
) -> None:
    if output is not None:
        check_output(output, file)
    if plot is not None:
        check_output(plot, file, suffixes=_PLOT_SUFFIXES, flag="--plot")
    dataset, options = _read(file, flags, console.note if as_json else console.say)
    selection = _call(nbfast.select_features, dataset, options)
    try:
        with ExitStack() as stack:  # The plot stays a draft until the table is written too.
            if plot is not None:
                _draw(selection, stack.enter_context(writing_whole(plot)))
            if output is not None:
                write_table(output, dataset, selection.features)
    finally:  # A full disk must not cost the result of a long search.
        console.say(
            report.as_json(selection, dataset) if as_json else "\n" + report.selection(selection, dataset)
        )


def evaluate(file: str, **flags: Any) -> None:
    dataset, options = _read(file, flags, console.say)
    evaluation = _call(nbfast.evaluate, dataset, options)
    console.say("\n" + report.evaluation(evaluation, dataset))


def _read(file: str, flags: dict[str, Any], tell: Callable[[str], None]) -> tuple[Dataset, dict[str, Any]]:
    """Return the dataset, and the flags that are left for the library."""
    reading = {field.name for field in fields(ReadOptions)}
    dataset = read_dataset(file, ReadOptions(**{name: flags[name] for name in reading & flags.keys()}))
    options = {name: value for name, value in flags.items() if name not in reading}
    options["fixed_features"] = [
        position
        for given in flags.get("fixed_features", ())
        for position in _find(dataset, given, "--fixed-features")
    ]
    options["feature_groups"] = [
        _find(dataset, given, "--feature-groups") for given in flags.get("feature_groups", ())
    ]
    options |= {"groups": dataset.groups, "sample_weight": dataset.weights}
    if isinstance(weights := options.get("class_weight"), dict):  # The labels may be numbers.
        labels = {str(label): label for label in dataset.classes}
        options["class_weight"] = {labels.get(text, text): weight for text, weight in weights.items()}
    tell(dataset.describe())
    for warning in dataset.warnings:
        console.warn(warning)
    return dataset, options


def _find(dataset: Dataset, columns: str, flag: str) -> Sequence[int]:
    listed = [columns] if columns in dataset.names else columns.split(",")
    return [dataset.find_attribute(column, flag) for column in listed]


def _call(function: Callable[..., _Result], dataset: Dataset, options: dict[str, Any]) -> _Result:
    """Run the library, and put what it has to say in the command's terms."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", nbfast.RadiusWarning)
        try:
            result = function(dataset.X, dataset.y, **options, progress=console.shows_progress())
        except ValueError as error:
            raise ValueError(reword(error, dataset)) from error
        except MemoryError as error:
            raise MemoryError(reword(error, dataset)) from error
    for message in dict.fromkeys(reword(warning.message, dataset) for warning in caught):
        console.warn(message)
    return result


def _draw(selection: nbfast.Selection, path: Path) -> None:
    from matplotlib.figure import Figure  # Not pyplot, which would look for a display.

    from nbfast.plot import selection_path

    height = min(max(4.0, 1 + len(selection.steps) / 4), 14.0)  # In inches, with a line for each step.
    figure = Figure(figsize=(7.0, height), layout="constrained")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        selection_path(selection, ax=figure.subplots())
        figure.savefig(path, dpi=150)
    # A font that lacks a script warns once a character.
    no_glyph = "the font lacks characters of some names; set font.family in a matplotlibrc file"
    messages = (str(warning.message) for warning in caught)
    for message in dict.fromkeys(no_glyph if text.startswith("Glyph") else text for text in messages):
        console.warn(f"--plot: {message}")
