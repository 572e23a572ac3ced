"""nbfast.plot.evaluation: the one figure of a held-out result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import metrics as sk
from sklearn.svm import SVC

import nbfast
from nbfast import plot


def evaluated(n_classes=2, name="{}".format, **options):
    y = np.arange(30 * n_classes) % n_classes
    X = np.random.default_rng(0).normal(size=(len(y), 30)) + np.outer(y, np.arange(30) < 3)
    frame = pd.DataFrame(X, columns=[name(f"c{j}") for j in range(30)])
    return nbfast.evaluate(frame, [name(k) for k in y], method="soft", **options)


def drawn(result):
    figure = plot.evaluation(result, figure=FigureCanvasAgg(Figure()).figure)
    figure.canvas.draw()
    return figure


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_it_shows_the_held_out_rows():
    result = evaluated()
    figure = drawn(result)
    roc, matrix, often = figure.axes[:3]
    auc = sk.roc_auc_score(result.labels, result.held_out_proba[:, 1])
    assert texts(roc.get_legend().get_texts()) == [f"1 ({auc:.3f})"]
    counts = sk.confusion_matrix(result.labels, result.held_out_labels).ravel()
    assert texts(matrix.texts) == [str(count) for count in counts if count]
    shares = dict(zip(result.names, result.frequency, strict=True))
    assert [bar.get_width() for bar in often.patches] == [
        shares[name] for name in texts(often.get_yticklabels())
    ]
    assert f"{result.interval[0]:.3f} to {result.interval[1]:.3f}" in figure.get_suptitle()


def test_the_one_curve_is_the_rarer_class_s():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.repeat(["ill", "well"], [15, 45])
    (entry,) = texts(drawn(nbfast.evaluate(X, y, method="soft")).axes[0].get_legend().get_texts())
    assert entry.startswith("ill (")


@pytest.mark.parametrize("n_classes", [2, 12])
def test_long_and_awkward_names_fit(n_classes):
    figure = drawn(
        evaluated(n_classes, "$\\bad{{$ a long name of a thing, measured at visit {}".format, cv=2)
    )
    box = figure.get_tightbbox()
    assert (box.min >= -0.01).all() and (box.max <= figure.get_size_inches() + 0.01).all()


@pytest.mark.parametrize("options", [{"estimator": SVC()}, {"cv": [(range(40), range(40, 60))]}])
def test_without_probabilities_or_without_some_rows(options):
    result = evaluated(**options)
    n_held_out = sum(label is not None for label in result.held_out_labels)
    assert sum(map(int, texts(drawn(result).axes[1].texts))) == n_held_out


def test_what_it_cannot_draw():
    result = evaluated(cv=2)
    with pytest.raises(TypeError, match="must be an Evaluation"):
        plot.evaluation(result.selection)
    with pytest.raises(ValueError, match="run evaluate again"):
        plot.evaluation(replace(result, held_out_proba=None))


def test_the_positive_class_can_be_chosen():
    figure = plot.evaluation(evaluated(cv=2), pos_label="0", figure=Figure())
    assert texts(figure.axes[0].get_legend().get_texts())[0].startswith("0 (")


def test_it_names_every_member_of_a_large_subset_and_its_colour_bar():
    result = evaluated(cv=2, n_features_to_select=26)
    _, matrix, often = drawn(result).axes[:3]
    assert set(result.selection.names) <= set(texts(often.get_yticklabels()))
    assert matrix.images[0].colorbar.ax.get_ylabel() == "share of the true class"
