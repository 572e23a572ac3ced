"""Small inputs whose results can be worked out on paper, many of which other tools get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

import nbfast
from nbfast import metrics

RATES = [
    metrics.precision,
    metrics.recall,
    metrics.specificity,
    metrics.false_positive_rate,
    metrics.f_measure,
]


@pytest.mark.parametrize("beta", [0, 1e-200, 0.3, 0.5, 1, 2, 1e200])
@pytest.mark.parametrize("y", [[0, 1, 1, 0], list("abcab")])
def test_perfect_f_measure_is_one(y, beta):
    assert metrics.f_measure(y, y, beta=beta) == 1


def test_f_measure_weighs_precision_by_beta_squared():
    few, many = [1, 0, 0], [1, 1, 0]
    assert (metrics.precision(few, many), metrics.recall(few, many)) == (0.5, 1)
    assert metrics.f_measure(few, many, beta=2) == 5 / 6
    assert metrics.f_measure(many, few, beta=2) == 5 / 9
    assert metrics.f_measure(few, many, beta=0) == 0.5
    assert metrics.f_measure(few, many, beta=1e200) == 1


def test_auc_is_not_flipped():
    assert metrics.roc_auc([0, 1], [0.9, 0.1]) == 0


def test_equal_scores_make_one_step():
    assert_array_equal(metrics.roc_curve([1, 0, 0, 1], [7] * 4), [[0, 1], [0, 1], [np.inf, 7]])
    assert metrics.roc_auc([1, 0, 0, 1], [7] * 4) == 0.5
    assert metrics.roc_auc([0, 1], [-0.0, 0.0]) == 0.5


def test_text_labels_need_the_positive_class():
    y, scores = ["ill", "ill", "well"], [0.9, 0.8, 0.1]
    assert metrics.roc_auc(y, scores, pos_label="ill") == 1
    assert metrics.roc_auc(y, scores, pos_label="well") == 0
    with pytest.raises(ValueError, match=r"give pos_label.*'ill', 'well'"):
        metrics.roc_auc(y, scores)


@pytest.mark.parametrize(("y", "loss"), [([1, 1], 0), ([True, True], 0), ([0, 0], 3.5), ([-1, -1], 3.5)])
def test_hinge_loss_of_one_class(y, loss):
    assert metrics.hinge_loss(y, [2, 3]) == loss


def test_hinge_loss_of_a_matrix_with_absent_classes():
    assert metrics.hinge_loss(["b", "b"], [[3, 0, 1], [1, 0, 2]], labels=["b", "c", "a"]) == 1
    assert metrics.hinge_loss([0, 1], [[1, 0.5], [0, 4]]) == 0.25


def test_counts_of_one_class():
    assert metrics.binary_counts([0] * 3, [0] * 3)._asdict() == {"tp": 0, "fp": 0, "fn": 0, "tn": 3}
    assert metrics.binary_counts([1] * 3, [1] * 3) == (3, 0, 0, 0)
    assert metrics.binary_counts(["well"], ["well"], pos_label="ill") == (0, 0, 0, 1)
    assert metrics.confusion_matrix([0] * 3, [0] * 3).tolist() == [[3]]
    assert metrics.confusion_matrix([0] * 3, [0] * 3, labels=[1, 0]).tolist() == [[0, 0], [0, 3]]


def test_results_are_plain_numbers():
    y, predicted = np.array([0, 1, 1]), np.array([0, 1, 0])
    assert {type(count) for count in metrics.binary_counts(y, predicted)} == {int}
    for metric in [*RATES, metrics.accuracy, metrics.roc_auc, metrics.hinge_loss]:
        assert type(metric(y, predicted)) is float


@pytest.mark.parametrize(
    ("rate", "label"),
    [*zip(RATES, [0, 0, 1, 1, 0], strict=True)],
)
def test_zero_denominator(rate, label):
    y = [label] * 3
    assert rate(y, y) == 0
    assert rate(y, y, zero_division=0.25) == 0.25
    assert np.isnan(rate(y, y, zero_division=np.nan))


def test_f_measure_is_defined_without_a_predicted_positive():
    assert metrics.f_measure([1, 0], [0, 0], zero_division=1) == 0


def test_averages_skip_classes_absent_from_the_truth():
    y, predicted = list("aabb"), list("acbb")
    assert metrics.recall(y, predicted, average=None).tolist() == [0.5, 1, 0]
    assert metrics.recall(y, predicted, average="macro") == 0.75
    assert metrics.recall(y, predicted, average="macro", labels=list("abcd"), zero_division=1) == 0.75
    assert metrics.recall([*y, "c"], [*predicted, "c"], average="macro", sample_weight=[1] * 4 + [0]) == 0.75
    assert metrics.recall(y, predicted, average="macro", labels=["c"], zero_division=0.5) == 0.5


def test_micro_average_counts_every_wrong_prediction():
    y, predicted = list("aabb"), list("acbb")
    assert metrics.precision(y, predicted, average="micro") == metrics.accuracy(y, predicted) == 0.75


def test_auc_skips_classes_absent_from_the_truth():
    y, scores, labels = list("aab"), [[0, 3, 2], [0, 2, 0], [0, 1, 1]], list("cab")
    assert_array_equal(metrics.roc_auc(y, scores, labels=labels, average=None), [np.nan, 1, 0.5])
    assert metrics.roc_auc(y, scores, labels=labels, average="macro") == 0.75
    assert metrics.roc_auc(y, scores, labels=labels) == pytest.approx(5 / 6)
    weightless = {"labels": labels, "sample_weight": [1, 1, 1, 0], "average": "macro"}
    assert metrics.roc_auc([*y, "c"], [*scores, [9, 9, 9]], **weightless) == 0.75


def test_labels_keeps_a_batch_of_two_classes_multiclass():
    y, predicted = [0, 0, 0, 1], [0, 0, 0, 0]
    assert metrics.recall(y, predicted) == 0
    assert metrics.recall(y, predicted, labels=[0, 1, 2]) == 0.75


@pytest.mark.parametrize("average", ["weighted", "macro", None])
def test_average_does_not_change_the_auc_of_a_vector(average):
    assert metrics.roc_auc([0, 1, 1], [1, 1, 2], average=average) == 0.75


def test_infinite_scores_are_ranked():
    y, scores = [0, 1, 0, 1, 1], [-np.inf, -np.inf, 0, np.inf, np.inf]
    assert metrics.roc_auc(y, scores) == 0.75
    fpr, tpr, _ = metrics.roc_curve(y, scores)
    assert_allclose([fpr, tpr], [[0, 0, 0.5, 1], [0, 2 / 3, 2 / 3, 1]])


@pytest.mark.parametrize("unit", [1, 1e-290, 1e290])
def test_weights_act_as_repeats_at_any_scale(unit):
    rng = np.random.default_rng(0)
    y, predicted, repeats = rng.integers(3, size=(3, 60))
    scores = rng.normal(size=(60, 3)).round(1) * 1e30
    on_labels = [(metric, predicted) for metric in [*RATES, metrics.accuracy]]
    for metric, answers in [*on_labels, (metrics.roc_auc, scores), (metrics.hinge_loss, scores)]:
        expected = metric(y.repeat(repeats), answers.repeat(repeats, axis=0))
        assert metric(y, answers, sample_weight=repeats * unit) == pytest.approx(expected, rel=1e-12)
    assert_allclose(
        metrics.roc_curve(y, scores[:, 0], pos_label=0, sample_weight=repeats * unit),
        metrics.roc_curve(y.repeat(repeats), scores[:, 0].repeat(repeats), pos_label=0),
    )


def test_a_heavy_class_does_not_hide_the_light_ones():
    values = metrics.specificity(list("abc"), list("aac"), average=None, sample_weight=[1e20, 1, 3])
    assert values.tolist() == [0.75, 1, 1]


def test_many_classes():
    y = np.arange(10_000)
    assert metrics.recall(y, y // 2 * 2) == 0.5


def test_auc_of_the_votes_is_the_pooled_criterion():
    X, y = load_wine(return_X_y=True)
    votes = nbfast.leave_one_out(X[:, :3], y)
    expected = nbfast.neighborhood_score(X[:, :3], y, criterion="pooled_auc")
    assert metrics.roc_auc(y, votes.proba, labels=votes.classes) == pytest.approx(expected, abs=1e-12)
