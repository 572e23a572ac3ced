"""The model where most or all columns are noise, beside a lasso: python bench/quality_noise.py"""

import warnings

import numpy as np
import pandas as pd
from quality import markdown
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from nbfast import NeighborhoodModel
from nbfast.metrics import roc_auc

N_TABLES, N_NEW_ROWS = 40, 1000
KINDS = {  # rows, columns, the real ones, and their shift between the classes
    "80 x 2,000 of noise": (80, 2000, 0, 0.0),
    "200 x 10 of noise": (200, 10, 0, 0.0),
    "100 x 2,000, 3 clear": (100, 2000, 3, 1.2),
    "200 x 200, 5 weak": (200, 200, 5, 0.6),
    "100 x 1,000, 30 weak": (100, 1000, 30, 0.7),
}


def measure(n_rows: int, n_columns: int, n_real: int, shift: float, seed: int) -> dict[str, float]:
    y = np.arange(n_rows + N_NEW_ROWS) % 2
    X = np.random.default_rng(1000 + seed).normal(size=(len(y), n_columns))
    X[:, :n_real] += shift * y[:, None]
    model = NeighborhoodModel(n_jobs=1).fit(X[:n_rows], y[:n_rows])
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
    tuned = GridSearchCV(lasso, {"C": np.logspace(-2, 1, 7)}, scoring="neg_log_loss").fit(
        X[:n_rows], y[:n_rows]
    )
    found, proba = model.selection_, model.predict_proba(X[n_rows:])
    return {
        "empty, %": 100 * (not found.features),
        "columns": len(found.features),
        "real ones": sum(j < n_real for j in found.features),
        "its held-out AUC": found.held_out_score,
        "AUC on new rows": roc_auc(y[n_rows:], proba[:, 1]),
        "log loss": log_loss(y[n_rows:], proba),
        "lasso's columns": np.count_nonzero(tuned.best_estimator_.coef_),
        "lasso's log loss": log_loss(y[n_rows:], tuned.predict_proba(X[n_rows:])),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    means = {
        name: pd.DataFrame(measure(*kind, s) for s in range(N_TABLES)).mean() for name, kind in KINDS.items()
    }
    print(markdown(f"{N_TABLES} tables each", pd.DataFrame(means).T, "{:.2f}"))
