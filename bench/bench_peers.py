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


@pytest.mark.parametrize("selector", [soft, select, lightgbm, multisurf, abess])
def test_eight_columns(race, shaped_set, selector):
    name, X, y = shaped_set
    rounds = 3 if seconds_of(lambda: selector(X, y)) < 0.5 else 1  # the first call may compile
    title = "radius" if selector is select else selector.__name__
    race(f"8 columns by {title}", name, lambda: selector(X, y), rounds=rounds)
