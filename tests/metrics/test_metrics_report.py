import numpy as np

from nbfast import metrics


def cells(text):
    return [line.replace(" average", "").split() for line in text.splitlines() if line]


def test_layout():
    assert metrics.report(["cat", "cat", "cat", "dog"], ["cat", "cat", "dog", "dog"]).splitlines() == [
        "class             precision  recall  specificity    FPR     F1  support",
        "cat                   1.000   0.667        1.000  0.000  0.800        3",
        "dog                   0.500   1.000        0.667  0.333  0.667        1",
        "",
        "macro average         0.750   0.833        0.833  0.167  0.733        4",
        "weighted average      0.875   0.750        0.917  0.083  0.767        4",
        "",
        "accuracy 0.750",
    ]


def test_every_cell_is_what_its_function_gives():
    rng = np.random.default_rng(0)
    y, predicted = rng.integers(3, size=(2, 50))
    scores, weights = rng.random((50, 3)), rng.integers(8, size=50) / 4
    options = {"labels": [2, 0, 1], "sample_weight": weights}
    header, *rows, last = cells(metrics.report(y, predicted, scores=scores, beta=0.5, **options))
    table = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert table["class"] == ("2", "0", "1", "macro", "weighted")
    assert [float(cell) for cell in table["support"][:4]] == [
        *np.bincount(y, weights)[[2, 0, 1]],
        sum(weights),
    ]
    assert last == ["accuracy", f"{metrics.accuracy(y, predicted, sample_weight=weights):.3f}"]
    for name, metric, answers, extra in [
        ("precision", metrics.precision, predicted, {}),
        ("recall", metrics.recall, predicted, {}),
        ("specificity", metrics.specificity, predicted, {}),
        ("FPR", metrics.false_positive_rate, predicted, {}),
        ("F0.5", metrics.f_measure, predicted, {"beta": 0.5}),
        ("AUC", metrics.roc_auc, scores, {}),
    ]:
        values = [metric(y, answers, average=a, **options, **extra) for a in (None, "macro", "weighted")]
        assert list(table[name]) == [f"{value:.3f}" for value in np.hstack(values)]


def test_a_vector_of_scores_serves_both_classes():
    y = ["ill", "ill", "well"]
    rows = cells(metrics.report(y, y, scores=[2, 1, 1], pos_label="ill"))
    assert [row[-2] for row in rows[:-1]] == ["AUC", *["0.750"] * 4]


def test_a_class_that_is_only_predicted_has_no_recall_or_auc():
    rows = cells(metrics.report(list("aab"), list("acb"), scores=np.eye(3)[[0, 2, 1]], zero_division=np.nan))
    assert rows[3] == ["c", "0.000", "-", "0.667", "0.333", "0.000", "-", "0"]
    assert rows[4] == ["macro", "1.000", "0.750", "1.000", "0.000", "0.833", "0.875", "3"]


def test_invisible_labels_are_quoted():
    y = ["", "a", "a\nb", "a "]
    lines = metrics.report(y, y).splitlines()
    assert [line.split("  ")[0] for line in lines[1:5]] == ["''", "a", r"'a\nb'", "'a '"]
