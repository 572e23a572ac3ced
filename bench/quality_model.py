"""Held-out accuracy of NeighborhoodModel, beside other classifiers: python bench/quality_model.py [FOLDER]"""

import numpy as np
from datasets import Dataset
from peers import encode
from quality import main
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nbfast import NeighborhoodClassifier, NeighborhoodModel, NeighborhoodSelector


def measure_fold(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> list[dict]:
    X, y = dataset
    frames, encoded = (X.iloc[train], X.iloc[test]), [part.values for part in encode(X, train, test)]
    selector = NeighborhoodSelector(method="radius").set_output(transform="pandas")
    rivals = {
        "soft model": (model := NeighborhoodModel(), frames, model),
        "radius model": (model := NeighborhoodModel(method="radius"), frames, model),
        "selector, then classifier": (make_pipeline(selector, NeighborhoodClassifier()), frames, selector),
        "random forest": (RandomForestClassifier(random_state=0), encoded, None),
        "logistic regression": (
            make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
            encoded,
            None,
        ),
    }
    return [
        {
            "method": name,
            "accuracy": 100 * rival.fit(seen, y[train]).score(unseen, y[test]),
            "columns": len(chooser.selection_.features) if chooser else X.shape[1],
        }
        for name, (rival, (seen, unseen), chooser) in rivals.items()
    ]


if __name__ == "__main__":
    main(measure_fold)
