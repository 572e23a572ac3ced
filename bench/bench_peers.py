"""Eight columns by both methods, and by what a user would pick instead."""

import pytest
from workloads import STEPS, seconds_of, select

MOST_ROWS_FOR_MULTISURF = 7000  # its time grows with the square of the rows


def lightgbm(X, y):
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_jobs=1, verbose=-1, importance_type="gain")
    return model.fit(X, y).feature_importances_


def multisurf(X, y):
    if len(y) > MOST_ROWS_FOR_MULTISURF:
        pytest.skip("too long a table")
    peer = pytest.importorskip("fast_select").MultiSURF(n_features_to_select=STEPS, backend="cpu", n_jobs=1)
    return peer.fit(X, y)


def abess(X, y):
    models = pytest.importorskip("abess.linear")
    model = models.LogisticRegression if y.max() == 1 else models.MultinomialRegression
    return model(support_size=[STEPS], thread=1).fit(X, y)


def soft(X, y):
    return select(X, y, method="soft")


def radius(X, y):
    return select(X, y)


@pytest.mark.parametrize("other", [radius, lightgbm, multisurf, abess])
def test_eight_columns(race, shaped_set, other):
    name, X, y = shaped_set

    def baseline():
        return seconds_of(lambda: other(X, y))

    baseline()  # the first call may compile
    rounds = min(30, 1 + int(1 / baseline()))
    race(f"soft, 8 columns, against {other.__name__}", name, lambda: soft(X, y), baseline, rounds)
