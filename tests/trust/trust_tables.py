import numpy as np
import pandas as pd


def planted(n_rows=200, n_columns=10, n_real=0, shift=1.0, seed=0, share=0.5):
    """Normal noise, of which the first columns differ between the classes."""
    y = np.arange(n_rows) % round(1 / share) == 0
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    X[:, :n_real] += shift * y[:, None]
    return X, y.astype(int)


def frame(X):
    return pd.DataFrame(X).add_prefix("x")


def log_loss(proba, y):
    return -np.log(proba[np.arange(len(y)), y]).mean()
