"""The figures of `--plot` and `--report`. matplotlib is an extra, so it is imported only for them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, TypeAlias

import nbfast

from . import console

Picture: TypeAlias = Callable[[Any], object]  # It draws on an empty Figure.


def pictures_of(result: Any, model: Any = None) -> dict[str, Picture]:
    """Under their descriptions, the main one first. The sizes are in inches, with a line for each column."""
    from nbfast import plot
    from nbfast.plot._calibration import can_draw
    from nbfast.plot._evaluation import draw_validation

    if isinstance(result, nbfast.Relevance):
        height = min(3 + len(result.features) / 5, 10)
        return {"The q-values of the surest columns": on_axes(plot.relevance, result, 9, height)}
    pictures, selection = dict[str, Picture](), getattr(result, "selection", result)
    if isinstance(result, nbfast.Evaluation):
        description = "The held-out predictions, and how often each column was chosen"
        pictures[description] = lambda figure: plot.evaluation(result, figure=figure)
    elif not isinstance(result, nbfast.Selection):
        pictures["The predictions, against the true target"] = partial(draw_validation, result)
    if pictures and can_draw(result):
        pictures["Whether the model is as sure as it should be"] = on_axes(plot.calibration, result, 7, 5.5)
    if not isinstance(selection, nbfast.Selection):
        return pictures
    height = min(max(4, 1 + len(selection.features) / 4), 14)
    if model is not None:
        pictures["How much each column matters"] = on_axes(plot.importances, model, 7, min(height, 11))
    else:
        # An evaluation has a more exact held-out score than the rows that chose the size gave.
        path = selection if selection is result else replace(selection, held_out_score=None)
        pictures["The score as each column is added"] = on_axes(plot.selection_path, path, 7, height)
    if selection.curve:
        pictures["The held-out score at each size"] = on_axes(plot.curve, selection, 9, 4)
    return pictures


def on_axes(plot: Callable[..., object], result: Any, width: float, height: float) -> Picture:
    def picture(figure: Any) -> None:
        figure.set_size_inches(width, height)
        plot(result, ax=figure.subplots())

    return picture


def draw(picture: Picture, kind: str) -> bytes:
    """As a file of this kind."""
    from matplotlib.figure import Figure  # Not pyplot, which would look for a display.

    figure = Figure(layout="constrained")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        picture(figure)
        # In memory, since the PDF writer hides a full disk behind an error of its own.
        figure.savefig(drawn := BytesIO(), format=kind, dpi=150)
    # A font that lacks a script warns once a character.
    no_glyph = "the font lacks characters of some names; set font.family in a matplotlibrc file"
    messages = (str(warning.message) for warning in caught)
    for message in dict.fromkeys(no_glyph if text.startswith("Glyph") else text for text in messages):
        console.warn(f"plot: {message}")
    return drawn.getvalue()
