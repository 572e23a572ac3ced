"""Random input, on which scikit-learn's metrics are right."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as reference

from nbfast import metrics

TWO_CLASSES = [[0, 1], [-1, 1], [False, True], [0.0, 1.0], [7, 2], ["well", "ill"]]
MORE_CLASSES = [[0, 1, 2], [9, -4, 0, 3], [10**12, 5, -(10**15)], [3.0, 1.0, 2.0], list("qwertyu")]


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, rtol=0, atol=1e-12)


def samples(classes, weighted):
    """Every class is in the truth with some weight; half of the samples have many tied scores."""
    k = len(classes)
    for seed, n in enumerate([k, 12, 40, 300]):
        rng = np.random.default_rng([seed, k])
        codes = np.append(np.arange(k), rng.choice(k, n - k, p=rng.dirichlet(np.ones(k))))
        weights = rng.exponential(size=n) * ((np.arange(n) < k) | (rng.random(n) < 0.8))
        order = rng.permutation(n)
        codes, weights = codes[order], weights[order]
        scores = rng.normal(size=(n, k)) + np.eye(k)[codes]
        yield SimpleNamespace(
            y=np.array(classes)[codes],
            predicted=np.array(classes)[scores.argmax(axis=1)],
            scores=scores.round() if seed % 2 else scores,
            options={"sample_weight": weights if weighted else None},
        )


pytestmark = pytest.mark.parametrize("weighted", [False, True])
binary = pytest.mark.parametrize("classes", TWO_CLASSES, ids=str)
multiclass = pytest.mark.parametrize("classes", MORE_CLASSES, ids=str)
any_classes = pytest.mark.parametrize("classes", TWO_CLASSES + MORE_CLASSES, ids=str)


@any_classes
def test_confusion_matrix_and_accuracy(classes, weighted):
    for s in samples(classes, weighted):
        for labels in (None, classes, classes[:0:-1] if len(classes) > 2 else classes[::-1]):
            matrix = metrics.confusion_matrix(s.y, s.predicted, labels=labels, **s.options)
            expected = reference.confusion_matrix(s.y, s.predicted, labels=labels, **s.options)
            assert_close(matrix, expected)
            assert matrix.dtype == expected.dtype
        assert_close(
            metrics.accuracy(s.y, s.predicted, **s.options),
            reference.accuracy_score(s.y, s.predicted, **s.options),
        )


@any_classes
def test_one_class_against_the_rest(classes, weighted):
    for s in samples(classes, weighted):
        for positive in classes[:2]:
            truth, predicted = s.y == positive, s.predicted == positive
            options = {"pos_label": positive, **s.options}
            tn, fp, fn, tp = reference.confusion_matrix(truth, predicted, **s.options).ravel()
            assert_close(metrics.binary_counts(s.y, s.predicted, **options), (tp, fp, fn, tn))
            assert_close(metrics.specificity(s.y, s.predicted, **options), tn / (tn + fp))
            assert_close(metrics.false_positive_rate(s.y, s.predicted, **options), fp / (tn + fp))
            expected = reference.precision_recall_fscore_support(
                truth, predicted, average="binary", zero_division=0, **s.options
            )
            rates = metrics.precision, metrics.recall, metrics.f_measure
            assert_close([rate(s.y, s.predicted, **options) for rate in rates], expected[:3])


@any_classes
@pytest.mark.parametrize("average", ["weighted", "macro", "micro", None])
def test_averaged_rates(classes, weighted, average):
    settings = [(None, 0.0, 1), (classes[::-1], 1.0, 0.5), (classes[1:], 0.0, 2), (None, np.nan, 0)]
    for s, (labels, zero_division, beta) in zip(samples(classes, weighted), settings, strict=True):
        options = {"average": average, "labels": labels, "zero_division": zero_division, **s.options}
        precision, recall, f, _ = reference.precision_recall_fscore_support(
            s.y, s.predicted, beta=beta, **options
        )
        assert_close(metrics.precision(s.y, s.predicted, **options), precision)
        assert_close(metrics.recall(s.y, s.predicted, **options), recall)
        assert_close(metrics.f_measure(s.y, s.predicted, beta=beta, **options), f)


@multiclass
def test_averaged_specificity_and_false_positive_rate(classes, weighted):
    for s in samples(classes, weighted):
        tn, fp, fn, tp = reference.multilabel_confusion_matrix(s.y, s.predicted, **s.options).reshape(-1, 4).T
        by_class = tn / (tn + fp)
        for average, expected in {
            None: by_class,
            "macro": by_class.mean(),
            "weighted": np.average(by_class, weights=tp + fn),
            "auto": np.average(by_class, weights=tp + fn),
            "micro": tn.sum() / (tn + fp).sum(),
        }.items():
            options = {"average": average, **s.options}
            assert_close(metrics.specificity(s.y, s.predicted, **options), expected)
            assert_close(metrics.false_positive_rate(s.y, s.predicted, **options), 1 - expected)


@any_classes
def test_roc_of_one_class(classes, weighted):
    for s in samples(classes, weighted):
        for j, positive in enumerate(classes[:2]):
            scores, options = s.scores[:, j], {"pos_label": positive, **s.options}
            fpr, tpr, thresholds = metrics.roc_curve(s.y, scores, **options)
            expected = reference.roc_curve(s.y == positive, scores, drop_intermediate=False, **s.options)
            assert_close(fpr, expected[0])
            assert_close(tpr, expected[1])
            assert_array_equal(thresholds, expected[2])
            area = reference.auc(*expected[:2])
            assert_close(metrics.roc_auc(s.y, scores, **options), area)
            assert_close(metrics.roc_auc(s.y, s.scores, labels=classes, **options), area)


@pytest.mark.parametrize("classes", TWO_CLASSES[:4], ids=str)
def test_default_positive_class(classes, weighted):
    for s in samples(classes, weighted):
        for ours, theirs, answers in [
            (metrics.roc_auc, reference.roc_auc_score, s.scores[:, 1]),
            (metrics.hinge_loss, reference.hinge_loss, s.scores[:, 1]),
            (metrics.recall, reference.recall_score, s.predicted),
        ]:
            assert_close(ours(s.y, answers, **s.options), theirs(s.y, answers, **s.options))


@multiclass
@pytest.mark.parametrize("average", ["auto", "weighted", "macro", None])
def test_auc_of_a_matrix(classes, weighted, average):
    for s in samples(classes, weighted):
        shares = np.exp(s.scores) / np.exp(s.scores).sum(axis=1, keepdims=True)
        order = np.argsort(classes)
        expected = reference.roc_auc_score(
            s.y,
            shares[:, order],
            multi_class="ovr",
            average="weighted" if average == "auto" else average,
            **s.options,
        )
        assert_close(metrics.roc_auc(s.y, shares[:, order], average=average, **s.options), expected)
        named = metrics.roc_auc(s.y, shares, labels=classes, average=average, **s.options)
        assert_close(named[order] if average is None else named, expected)


@binary
def test_hinge_loss_of_a_named_class(classes, weighted):
    for s in samples(classes, weighted):
        assert_close(
            metrics.hinge_loss(s.y, s.scores[:, 0], pos_label=classes[0], **s.options),
            reference.hinge_loss(s.y == classes[0], s.scores[:, 0], **s.options),
        )


@multiclass
def test_crammer_singer_hinge_loss(classes, weighted):
    for s in samples(classes, weighted):
        in_sorted_order = s.scores[:, np.argsort(classes)]
        expected = reference.hinge_loss(s.y, in_sorted_order, **s.options)
        assert_close(metrics.hinge_loss(s.y, in_sorted_order, **s.options), expected)
        assert_close(metrics.hinge_loss(s.y, s.scores, labels=classes, **s.options), expected)


def test_auc_with_more_pairs_than_32_bits_hold(weighted):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200_000)
    scores = (y + rng.normal(size=len(y))).round(3)
    weights = rng.random(len(y)) if weighted else None
    assert_close(
        metrics.roc_auc(y, scores, sample_weight=weights),
        reference.roc_auc_score(y, scores, sample_weight=weights),
    )
