"""NeighborhoodModel's predictions, against scikit-learn's nearest neighbors on the same columns."""

import pandas as pd
import pytest
from datasets import gaussian
from sklearn.neighbors import KNeighborsClassifier
from workloads import seconds_of

from nbfast import NeighborhoodModel

N_SEEN, N_NEW = 100_000, 10_000


@pytest.fixture(scope="module", params=[2, 8, 16])
def fitted(request):
    X, y = gaussian(N_SEEN + N_NEW, 32)
    X = pd.DataFrame(X).add_prefix("x")
    model = NeighborhoodModel(n_features_to_select=request.param, n_jobs=1).fit(X[:N_SEEN], y[:N_SEEN])
    X = X[list(model.selection_.names)]
    return model, KNeighborsClassifier().fit(X[:N_SEEN], y[:N_SEEN]), X[N_SEEN:], y[N_SEEN:]


@pytest.mark.parametrize("n_rows", [N_NEW, 1])
def test_predict(race, fitted, n_rows):
    model, peer, X, y = fitted
    new = X[:n_rows]
    race(
        f"model: predict {n_rows:,} row(s), trained on {N_SEEN:,}, against KNeighborsClassifier",
        f"{X.shape[1]} columns",
        lambda: model.predict(new),
        lambda: seconds_of(lambda: peer.predict(new)),
        rounds=1 if n_rows > 1 else 20,
        note=f"accuracy {model.score(X, y):.3f} against {peer.score(X, y):.3f}" if n_rows > 1 else "",
    )


@pytest.mark.parametrize("n_rows", [500, 5000, N_SEEN])
def test_explain(race, n_rows):
    X, y = gaussian(n_rows + 100, 32)
    model = NeighborhoodModel(n_features_to_select=20, n_jobs=1).fit(X[100:], y[100:])
    race(
        "model: explain 100 rows of 20 columns",
        f"trained on {n_rows:,}",
        lambda: model.explain(X[:100]),
        rounds=1,
    )
