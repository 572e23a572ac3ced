"""nbfast.plot: what is drawn, that names stay text, and that it all fits."""

import io
import string
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import oracle
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import metrics as sk
from sklearn.datasets import load_wine

import nbfast
from nbfast import plot
from nbfast.plot._names import shorten, shorten_apart

AWKWARD = ["$\\nonsense{$", "_hidden", "a\\$b $x^2$"]  # sorted; the first is an error as a formula
LONG = [
    f"{letter}: the cost of treatment, measured at the second follow-up visit"
    for letter in string.ascii_uppercase
]
X, Y = load_wine(return_X_y=True, as_frame=True)
PAIR = X[["flavanoids", "color_intensity"]]


@pytest.fixture(autouse=True)
def default_style():
    plt.switch_backend("agg")
    with plt.style.context("default"):
        yield
    plt.close("all")


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure(layout="constrained")).figure.subplots()


@pytest.fixture(scope="module")
def selection():
    return nbfast.select_features(X, Y, method="radius")


def texts(artists):
    return [artist.get_text() for artist in artists]


def legend(ax):
    return texts(ax.get_legend().get_texts())


def with_settings(selection, **settings):
    return replace(selection, settings={**selection.settings, **settings})


def with_names(selection, names):
    scores = tuple(np.linspace(0.6, 0.99, len(names)))
    return replace(selection, features=tuple(range(len(names))), names=tuple(names), scores=scores)


def draw_named(kind, names, selection, ax=None):
    """One of the plots, with these names for its columns or its classes."""
    random = np.random.RandomState(0)
    y = np.repeat(names, 5)
    if kind == "selection_path":
        return plot.selection_path(with_names(selection, names), ax=ax)
    if kind == "radius_sweep":
        radii = (0.1, 0.2)
        sweep = [with_settings(selection, criterion=names[0], relative_radius=radius) for radius in radii]
        return plot.radius_sweep(sweep, ax=ax)
    if kind == "roc_curves":
        return plot.roc_curves(y, random.uniform(size=(len(y), len(names))), ax=ax)
    if kind == "confusion_matrix":
        return plot.confusion_matrix(y, np.roll(y, 1), ax=ax)
    return plot.regions(
        pd.DataFrame({names[0]: random.normal(size=len(y)), names[1]: np.arange(len(y))}), y, ax=ax
    )


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def assert_ticks_apart(ax):
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))


def assert_nothing_is_cut_off(figure):
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)


@pytest.mark.parametrize("kind", plot.__all__)
class TestEveryPlot:
    def test_it_returns_the_given_axes_and_opens_no_figure(self, kind, selection, ax):
        assert draw_named(kind, ["a", "b"], selection, ax) is ax
        assert ax.has_data()
        assert plt.get_fignums() == []

    def test_without_axes_it_leaves_the_current_figure_alone(self, kind, selection):
        current = plt.gca()
        assert draw_named(kind, ["a", "b"], selection).figure is not current.figure
        assert not current.has_data()

    def test_it_draws_in_a_subfigure(self, kind, selection):
        figure = Figure(layout="constrained")
        ax = draw_named(kind, ["a", "b"], selection, figure.subfigures(1, 2)[1].subplots())
        figure.savefig(io.BytesIO())
        assert ax.bbox.x0 > figure.bbox.width / 2

    def test_it_refuses_what_is_not_one_axes(self, kind, selection):
        with pytest.raises(TypeError, match="ax must be one matplotlib Axes or None, not ndarray"):
            draw_named(kind, ["a", "b"], selection, Figure().subplots(2))

    def test_names_are_rendered_as_typed(self, kind, selection, ax):
        draw_named(kind, AWKWARD, selection, ax)
        svg = io.StringIO()
        with mpl.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg, format="svg")
        for name in AWKWARD[:1] if kind == "radius_sweep" else AWKWARD:
            assert f">{name}" in svg.getvalue()
        if kind in ("roc_curves", "regions"):
            assert all(map(str.startswith, legend(ax)[-3:], AWKWARD))

    @pytest.mark.parametrize(
        "names", [LONG[:3], LONG, list(string.ascii_uppercase)], ids=["3", "26", "short"]
    )
    def test_everything_fits_in_a_new_figure(self, kind, names, selection):
        ax = draw_named(kind, names, selection)
        assert_ticks_apart(ax)
        assert_nothing_is_cut_off(ax.figure)
        assert min(ax.bbox.size) > 2 * ax.figure.dpi


@pytest.mark.parametrize("kind", ["selection_path", "confusion_matrix"])
def test_26_long_names_all_show_on_an_axes_of_the_default_size(kind, selection, ax):
    draw_named(kind, LONG, selection, ax)
    assert_ticks_apart(ax)
    assert [text[0] for text in texts(ax.get_yticklabels())] == list(string.ascii_uppercase)


@pytest.mark.parametrize("kind", ["roc_curves", "regions"])
def test_a_legend_of_26_long_names_fits_a_figure_of_the_default_size(kind, selection, ax):
    draw_named(kind, LONG, selection, ax).figure.canvas.draw()
    assert_nothing_is_cut_off(ax.figure)


def test_without_matplotlib_the_import_says_what_to_install():
    done = run_python("import sys; sys.modules['matplotlib'] = None; import nbfast; import nbfast.plot")
    assert done.stderr.count("Traceback") == 1
    assert done.stderr.splitlines()[-1].startswith("ModuleNotFoundError: nbfast.plot needs matplotlib")
    assert done.stderr.endswith('pip install ".[plot]"\n')


def test_given_axes_need_neither_pyplot_nor_scikit_learn():
    done = run_python(
        """
import sys, nbfast
assert "matplotlib" not in sys.modules
from matplotlib.figure import Figure
X, y = [[0, 0], [0.1, 0.2], [0.9, 0.8], [1, 1]], [0, 0, 1, 1]
axes, selection = Figure().subplots(5), nbfast.select_features(X, y, method="radius")
nbfast.plot.selection_path(selection, ax=axes[0])
nbfast.plot.radius_sweep([selection], ax=axes[1])
nbfast.plot.roc_curves(y, y, ax=axes[2])
nbfast.plot.confusion_matrix(y, y, ax=axes[3])
nbfast.plot.regions(X, y, ax=axes[4])
print({"matplotlib.pyplot", "sklearn"} & set(sys.modules))
"""
    )
    assert done.stdout == "set()\n", done.stderr


class TestSelectionPath:
    def test_it_shows_the_scores_the_names_and_the_full_score(self, selection, ax):
        path, full = plot.selection_path(selection, ax=ax).lines
        assert tuple(path.get_xdata()) == selection.scores
        assert list(path.get_ydata()) == list(ax.get_yticks())
        assert tuple(texts(ax.get_yticklabels())) == selection.names
        assert ax.yaxis_inverted()
        assert set(full.get_xdata()) == {selection.full_score}

    def test_the_full_score_is_in_view_when_the_path_stays_under_it(self, ax):
        one = nbfast.select_features(X, Y, method="radius", n_features_to_select=1)
        low, high = plot.selection_path(one, ax=ax).get_xlim()
        assert low < one.score < one.full_score < high

    def test_a_backward_search_is_not_shown_as_additions(self, ax):
        plot.selection_path(nbfast.select_features(X, Y, direction="backward", criterion="accuracy"), ax=ax)
        assert (ax.get_xlabel(), ax.get_ylabel()) == (
            "accuracy, in-sample (optimistic)",
            "columns kept, in column order",
        )

    def test_thinned_names_stay_beside_their_points(self, selection, ax):
        plot.selection_path(with_names(selection, [f"step {i + 1}" for i in range(300)]), ax=ax)
        assert_ticks_apart(ax)
        assert texts(ax.get_yticklabels()) == [f"step {tick}" for tick in ax.get_yticks()]

    def test_an_estimator_is_pointed_to_its_selection(self):
        with pytest.raises(TypeError, match="selection_, not NeighborhoodSelector"):
            plot.selection_path(nbfast.NeighborhoodSelector(method="radius"))
        assert plt.get_fignums() == []


class TestRadiusSweep:
    @pytest.mark.parametrize("option", ["radius", "relative_radius"])
    def test_scores_and_counts_are_in_order_of_radius(self, option, ax):
        found = {radius: nbfast.select_features(X, Y, **{option: radius}) for radius in (0.3, 0.05, 0.2)}
        selected, full = plot.radius_sweep(iter(found.values()), ax=ax).lines
        (sizes,) = ax.figure.axes[1].lines
        assert selected.get_xydata().tolist() == [[r, found[r].score] for r in sorted(found)]
        assert full.get_xydata().tolist() == [[r, found[r].full_score] for r in sorted(found)]
        assert sizes.get_xydata().tolist() == [[r, len(found[r].features)] for r in sorted(found)]
        assert ax.get_xlabel() == option.replace("_", " ")

    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            ({}, "repeats relative_radius=0.1"),
            ({"radius": 0.2, "relative_radius": None}, "has no relative_radius"),
            ({"relative_radius": 0.2, "criterion": "accuracy"}, "has criterion='accuracy'"),
        ],
    )
    def test_selections_must_be_comparable(self, selection, settings, message):
        with pytest.raises(ValueError, match=rf"selections\[1\] {message}"):
            plot.radius_sweep([selection, with_settings(selection, **settings)])

    def test_it_needs_a_list_of_selections(self, selection):
        with pytest.raises(ValueError, match="selections is empty"):
            plot.radius_sweep([])
        with pytest.raises(TypeError, match="must be a list"):
            plot.radius_sweep(selection)
        with pytest.raises(TypeError, match=r"selections\[0\] must be a Selection"):
            plot.radius_sweep({0.1: selection})


class TestRocCurves:
    def test_curves_and_areas_follow_labels_and_weights(self, ax):
        random = np.random.RandomState(0)
        y, scores, weights = random.choice(list("abc"), 60), random.randint(9, size=(60, 4)), random.rand(60)
        labels = ["c", "absent", "a", "b"]
        plot.roc_curves(y, scores, labels=labels, sample_weight=weights, ax=ax)
        for j, curve, text in zip([0, 2, 3], ax.lines[1:], legend(ax), strict=True):
            own = y == labels[j]
            fpr, tpr, _ = sk.roc_curve(own, scores[:, j], sample_weight=weights, drop_intermediate=False)
            np.testing.assert_allclose(curve.get_data(), [fpr, tpr])
            assert text == f"{labels[j]} ({sk.roc_auc_score(own, scores[:, j], sample_weight=weights):.3f})"

    @pytest.mark.parametrize(
        ("y", "scores", "pos_label", "text"),
        [
            ([0, 1], [0.9, 0.1], None, "1 (0.000)"),
            ([False, True], [[0.1], [0.9]], None, "True (1.000)"),
            (["ill", "ill", "well"], [0.9, 0.8, 0.1], "ill", "ill (1.000)"),
            (["a", "b"], [[0, 0], [1, 1]], "b", "b (1.000)"),
            (["a", "b"], [[1, 0], [0, 1]], None, "b (1.000)"),
        ],
    )
    def test_one_curve(self, y, scores, pos_label, text, ax):
        assert legend(plot.roc_curves(y, scores, pos_label=pos_label, ax=ax)) == [text]

    def test_26_classes_look_different(self, selection):
        curves = draw_named("roc_curves", LONG, selection).lines[1:]
        assert len({(mpl.colors.to_hex(curve.get_color()), curve.get_linestyle()) for curve in curves}) == 26

    @pytest.mark.parametrize(
        ("y", "scores", "message"),
        [
            (["a", "b"], [0, 1], "pos_label"),
            ([1, 1], [0, 1], "only one class"),
            ([0, 1], [0, np.nan], "row 1"),
            ([0, 1, 2], [[0, 1]] * 3, "2 columns"),
        ],
    )
    def test_bad_input_leaves_no_figure(self, y, scores, message):
        with pytest.raises(ValueError, match=message):
            plot.roc_curves(y, scores)
        assert plt.get_fignums() == []


class TestConfusionMatrix:
    def test_rows_are_true_classes_shaded_by_share(self, ax):
        plot.confusion_matrix(list("aaaab"), list("aaacc"), ax=ax)
        assert ax.images[0].get_array().tolist() == [[0.75, 0, 0.25], [0, 0, 1], [0, 0, 0]]
        assert {text.get_position(): text.get_text() for text in ax.texts} == {
            (0, 0): "3",
            (2, 0): "1",
            (2, 1): "1",
        }
        assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == list("abc")

    def test_labels_and_weights(self, ax):
        plot.confusion_matrix(
            list("abc"), list("aac"), labels=["b", "a"], sample_weight=[12345, 0.25, 1], ax=ax
        )
        assert {text.get_position(): text.get_text() for text in ax.texts} == {
            (1, 0): "0.25",
            (1, 1): "12345",
        }
        assert texts(ax.get_yticklabels()) == ["b", "a"]

    def test_counts_are_left_out_only_where_they_cannot_be_read(self, ax):
        assert len(plot.confusion_matrix(range(26), range(26)).texts) == 26
        assert len(plot.confusion_matrix(range(100), range(100), ax=ax).texts) == 0


class TestRegions:
    @pytest.mark.parametrize(
        ("beta", "options"), [(1, {}), (0.8, {"radius": 0.15, "metric": "manhattan", "scale": "rank"})]
    )
    def test_filled_marks_are_the_positive_region(self, beta, options, ax):
        points, y = PAIR.to_numpy(), Y.to_numpy()
        counts = oracle.counts(points, y, **options) + np.eye(3)[y]
        positive = counts.max(axis=1) / counts.sum(axis=1) >= beta
        plot.regions(PAIR, Y, beta=beta, ax=ax, **options)
        for k in range(3):
            filled, hollow = ax.collections[2 * k : 2 * k + 2]
            np.testing.assert_array_equal(filled.get_offsets(), points[positive & (y == k)])
            np.testing.assert_array_equal(hollow.get_offsets(), points[~positive & (y == k)])
            assert (len(filled.get_facecolor()), len(hollow.get_facecolor())) == (1, 0)
        assert legend(ax) == [
            f"positive region ({positive.sum()})",
            f"boundary ({(~positive).sum()})",
            *"012",
        ]
        assert [ax.get_xlabel(), ax.get_ylabel()] == list(PAIR)

    def test_categories_whole_numbers_and_missing_values(self, ax):
        table = pd.DataFrame({"dose": [10, 10, 2, 2, 2], "age": [7, 7, 9, 9, None]})
        plot.regions(table, list("aabbb"), categorical_features=iter(["dose"]), ax=ax)
        points = np.concatenate([marks.get_offsets() for marks in ax.collections])
        assert texts(ax.get_xticklabels()) == ["2", "10"]
        assert points.round().tolist() == [[1, 7], [1, 7], [0, 9], [0, 9]]
        assert len(np.unique(points, axis=0)) == 4
        assert "missing, not drawn (1)" in legend(ax)

    def test_categories_are_named_as_typed(self, ax):
        plot.regions(pd.DataFrame({"a": AWKWARD, "b": AWKWARD}), [0, 1, 1], ax=ax).figure.canvas.draw()
        assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == AWKWARD

    def test_it_needs_two_columns(self):
        with pytest.raises(ValueError, match="two columns to draw, but has 13"):
            plot.regions(X, Y)


class TestLongNames:
    def test_a_name_wraps_before_it_loses_anything(self):
        assert (
            shorten("mean radius of the cell nuclei in the sample")
            == "mean radius of the cell nuclei\nin the sample"
        )
        assert shorten("x" * 64) == "x" * 32 + "\n" + "x" * 32

    def test_both_ends_are_kept(self):
        assert shorten("a" * 50 + "z" * 50, 1) == "a" * 15 + "…" + "z" * 16

    @pytest.mark.parametrize("lines", [1, 2])
    def test_names_that_differ_only_in_the_middle_stay_apart(self, lines):
        names = [f"{'start ' * 9}{middle}{' end' * 12}" for middle in ("left", "right", "left")]
        left, right, again = shorten_apart(names, lines)
        assert "left" in left
        assert "right" in right
        assert again == left
