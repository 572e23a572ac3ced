"""The regressor on held-out rows, beside others: python bench/quality_numbers.py [FOLDER]

Each CSV file of the folder has its number in the last column.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from lightgbm import LGBMRegressor
from peers import encode
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nbfast import DataWarning, NeighborhoodRegressor

MOST_TRAINING_ROWS = 500


def measure(name: str, table: pd.DataFrame) -> list[dict]:
    table, found = table.sample(frac=1, random_state=0), []
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    for train, test in KFold(5).split(X):
        train = train[:MOST_TRAINING_ROWS]
        model = NeighborhoodRegressor().fit(X.iloc[train], y[train])
        _, low, high = model.predict(X.iloc[test], interval=0.9)
        seen, unseen = (part.values for part in encode(X, train, test))
        peers = {
            "LightGBM": LGBMRegressor(verbose=-1),
            "random forest": RandomForestRegressor(random_state=0),
            "ridge": make_pipeline(StandardScaler(), RidgeCV([0.1, 1, 10, 100, 1000])),
        }
        row = {"set": name, "nbfast": 100 * model.score(X.iloc[test], y[test])}
        row |= {peer: 100 * one.fit(seen, y[train]).score(unseen, y[test]) for peer, one in peers.items()}
        covered = 100 * ((low <= y[test]) & (y[test] <= high)).mean()
        found.append(row | {"columns": len(model.selection_.features), "covered": covered})
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)  # a rare category may be new to a fold
    files = sorted(Path(sys.argv[1]).glob("*.csv*")) if sys.argv[1:] else []
    tables = {file.name.split(".")[0]: pd.read_csv(file) for file in files}
    tables = tables or {"diabetes": load_diabetes(as_frame=True).frame}
    rows = [row for name, table in tables.items() for row in measure(name, table)]
    by_set = pd.DataFrame(rows).groupby("set").mean()
    print(pd.concat([by_set, by_set.mean().to_frame("mean").T]).round(1).to_string())
