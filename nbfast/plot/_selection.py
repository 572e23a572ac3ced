"""Plots of `Selection` results."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from nbfast._base.options import public
from nbfast._methods.radius.criteria import ROUGH
from nbfast._methods.radius.neighborhood import RULES
from nbfast._search.selection import NO_SIGNAL, Selection
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import AS_TYPED, longest_line, most_lines, shorten, shorten_apart

SCORE_TITLES = {
    "auc": "neighborhood AUC",
    "log_score": "log score",
    "r2": "R²",
    "pooled_auc": "pooled AUC",
    **{name: name.replace("_", " ") for name in ROUGH},
}
MOST_RADIUS_TICKS = 8
SIZE_TICKS = [digit * 10**power for power in range(5) for digit in (1, 2, 3, 5)]
ONE_ROW_LEGEND = 340  # the width in points that it needs


@public(canvas.get_axes)
def selection_path(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """The score as each selected column joins those above it, against the score of all columns.

    Parameters
    ----------
    selection
        From `select_features`, or a fitted selector's `selection_`.
    """
    _check_selection("selection", selection)
    if not selection.features:
        return canvas.say_that_none_is_selected(canvas.get_axes(ax))
    n_steps = len(selection.names)
    names = shorten_apart(selection.names)
    height = min(canvas.MOST_INCHES, max(3.2, 1 + 1.2 * canvas.ROW_INCHES * most_lines(names) * n_steps))
    ax = canvas.get_axes(ax, 5.2 + canvas.CHARACTER_INCHES * longest_line(names), height)
    if (held_out := selection.held_out_score) is not None:
        verdict = ", no better than chance" * (selection.stop_reason == NO_SIGNAL)
        ax.set_title(f"Held-out {selection.measure} {held_out:.3f}{verdict}")

    size = 6 if n_steps < 40 else 3
    (path,) = ax.plot(selection.scores, range(1, n_steps + 1), marker="o", markersize=size)
    full = ax.axvline(selection.full_score, color=canvas.NEUTRAL, linestyle="--", linewidth=1, zorder=1.8)
    ax.set_ylim(n_steps + 0.5, 0.5)
    canvas.name_ticks(ax.yaxis, selection.names, canvas.size_in_points(ax)[1], first=1)
    ax.set_xlabel(_score_title(selection), **AS_TYPED)
    backward = selection.settings.get("direction") == "backward"
    ax.set_ylabel("columns kept, in column order" if backward else "column added")
    ax.locator_params(axis="x", nbins=6)
    ax.grid(alpha=0.3)
    texts = [f"{n_steps} selected: {selection.score:.4f}", f"all columns: {selection.full_score:.4f}"]
    canvas.add_legend(ax, [path, full], texts, loc="best")
    return ax


@public(canvas.get_axes)
def curve(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """The held-out score at each size that was tried, with the chosen size marked.

    Parameters
    ----------
    selection
        Of the soft method, with no size given.
    """
    _check_selection("selection", selection)
    if not selection.curve:
        raise ValueError(
            "this selection has no curve; only the soft method has one, where folds chose its size"
        )
    ax, (sizes, scores), n_chosen = (
        canvas.get_axes(ax),
        zip(*selection.curve, strict=True),
        len(selection.features),
    )
    lines = ax.plot(sizes, scores, marker="o", markersize=4)
    texts = [f"held-out {shorten(selection.measure)}"]
    if selection.stop_reason == NO_SIGNAL:
        ax.set_title("No size is better than chance")
        lines.append(ax.axhline(selection._words.score_by_chance, color=canvas.NEUTRAL, linestyle="--"))
        texts.append("chance")
    else:
        lines.append(ax.axvline(n_chosen, color="C1", linestyle="--", linewidth=1))
        texts.append(f"chosen: {n_chosen}")
    ax.set_xscale("log")
    ticks = [size for size in SIZE_TICKS if sizes[0] <= size <= sizes[-1]] or sizes
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel("number of columns")
    ax.set_ylabel(texts[0], **AS_TYPED)
    ax.grid(alpha=0.3)
    canvas.add_legend(ax, lines, texts, loc="best")
    return ax


@public(canvas.get_axes)
def radius_sweep(selections: Iterable[Selection], *, ax: Axes | None = None) -> Axes:
    """The score and the column count of selections made at different radii.

    The counts are on a twin of the returned Axes, with their scale on the right.

    Parameters
    ----------
    selections
        One `Selection` for each radius, all with the same criterion and the same kind of radius.
    """
    option, by_radius = _sort_by_radius(selections)
    radii, ordered = list(by_radius), list(by_radius.values())
    counts = [len(selection.features) for selection in ordered]
    ax = canvas.get_axes(ax)

    (selected,) = ax.plot(radii, [selection.score for selection in ordered], color="C0", marker="o")
    full_scores = [selection.full_score for selection in ordered]
    (full,) = ax.plot(radii, full_scores, "--.", color=canvas.NEUTRAL, linewidth=1)
    ax.set_xlabel(option.replace("_", " "))
    ax.set_ylabel(_score_title(ordered[0]), **AS_TYPED)
    ax.xaxis.set_major_locator(MaxNLocator(MOST_RADIUS_TICKS, steps=[1, 2, 5, 10]))
    ax.grid(alpha=0.3)

    twin = ax.twinx()
    (sizes,) = twin.plot(radii, counts, ":s", color="C1", markerfacecolor="none")
    twin.set_ylim(0, 1.1 * max(counts))
    twin.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    twin.set_ylabel("columns selected", color="C1")
    twin.tick_params(axis="y", labelcolor="C1")
    twin.grid(False)
    # Above the plot, since "best" would not avoid the twin's line.
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
    columns = 3 if canvas.size_in_points(ax)[0] >= ONE_ROW_LEGEND else 1
    texts = ["score, selected", "score, all columns", "columns selected"]
    canvas.add_legend(ax, [selected, full, sizes], texts, ncols=columns, fontsize="small", **place)
    return ax


def _check_selection(name: str, selection: object) -> None:
    if not isinstance(selection, Selection):
        raise TypeError(
            f"{name} must be a Selection, from select_features or a fitted selector's selection_, "
            f"not {type(selection).__name__}"
        )


def _score_title(selection: Selection) -> str:
    criterion = selection.settings.get("criterion", "score")
    return f"{shorten(SCORE_TITLES.get(criterion, criterion))}, in-sample (optimistic)"


def _sort_by_radius(selections: Iterable[Selection]) -> tuple[str, dict[float, Selection]]:
    """The name of the radius option, and the selections in order of its value."""
    if not isinstance(selections, Iterable):
        kind = type(selections).__name__
        raise TypeError(f"selections must be a list, with a Selection a radius, not {kind}")
    given = list(selections)
    if not given:
        raise ValueError("selections is empty; give a Selection for each radius")
    for i, selection in enumerate(given):
        _check_selection(f"selections[{i}]", selection)

    first = given[0].settings
    option = next((name for name in RULES if first.get(name) is not None), "relative_radius")
    by_radius: dict[float, Selection] = {}
    for i, selection in enumerate(given):
        radius, criterion = selection.settings.get(option), selection.settings.get("criterion")
        if radius is None:
            raise ValueError(f"selections[{i}] has no {option}; two kinds of radius cannot share an axis")
        if criterion != first.get("criterion"):
            raise ValueError(
                f"selections[{i}] has criterion={criterion!r}, but the first has {first.get('criterion')!r}"
            )
        if radius in by_radius:
            raise ValueError(f"selections[{i}] repeats {option}={radius:g}; give one Selection a radius")
        by_radius[radius] = selection
    return option, dict(sorted(by_radius.items()))
