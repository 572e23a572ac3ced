"""How a saved model does on a file that holds the labels too."""

import numpy as np
import pandas as pd

import nbfast
from nbfast._base.arrays import Floats
from nbfast._data.matching import UNSEEN, match_loosely
from nbfast._data.target import as_list
from nbfast._evaluation.decision import decide
from nbfast._evaluation.rates import describe_rates, find_rates
from nbfast.metrics import roc_auc


def describe_scores(
    model: "nbfast.NeighborhoodModel", proba: Floats, given: pd.Categorical, title: str
) -> str:
    classes, positive = as_list(model.classes_), model._positive
    labels = np.array([*match_loosely(classes, list(given.categories)), UNSEEN], np.intc)[given.codes]
    known = labels != UNSEEN
    if not known.any():
        return f"Not scored, as {title} holds no class that the model knows."
    labels, proba = labels[known], proba[known]
    winners = decide(proba, model.threshold_, positive)
    figures = [f"AUC {roc_auc(labels, proba, labels=range(len(classes))):.4f}"] if np.ptp(labels) else []
    figures.append(f"accuracy {np.mean(winners == labels):.3f}")
    rates = find_rates(labels, winners, proba, None, positive)
    figures.append(describe_rates(rates, None if positive is None else classes[positive]))
    others = f", without {np.sum(~known):,} whose label is missing or new" * (not known.all())
    return (
        f"Against {title}, on {len(labels):,} rows{others}: {'; '.join(figures)}.\n"
        "If fit saw these rows, the figures are in-sample, and too good."
    )
