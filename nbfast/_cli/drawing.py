"""The figures of `--plot`. matplotlib is an extra, so it is imported only for them."""

import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import nbfast

from . import console


def draw_selection(selection: nbfast.Selection, path: Path) -> None:
    height = min(max(4.0, 1 + len(selection.features) / 4), 14.0)  # In inches, with a line for each column.
    _save(path, lambda figure: nbfast.plot.selection_path(selection, ax=figure.subplots()), (7.0, height))


def draw_evaluation(result: "nbfast.Evaluation", path: Path) -> None:
    _save(path, lambda figure: nbfast.plot.evaluation(result, figure=figure))


def _save(path: Path, draw: Callable[[Any], object], size: tuple[float, float] | None = None) -> None:
    from matplotlib.figure import Figure  # Not pyplot, which would look for a display.

    figure = Figure(figsize=size, layout="constrained")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        draw(figure)
        # In memory, since the PDF writer hides a full disk behind an error of its own.
        figure.savefig(drawn := BytesIO(), format=path.suffix[1:].lower(), dpi=150)
    path.write_bytes(drawn.getvalue())
    # A font that lacks a script warns once a character.
    no_glyph = "the font lacks characters of some names; set font.family in a matplotlibrc file"
    messages = (str(warning.message) for warning in caught)
    for message in dict.fromkeys(no_glyph if text.startswith("Glyph") else text for text in messages):
        console.warn(f"--plot: {message}")
