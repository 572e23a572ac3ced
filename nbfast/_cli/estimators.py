"""The classifiers that `--estimator` names, untuned, behind the encoding that a file's columns need."""

from typing import Any

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from nbfast._data.times import to_seconds


def _times_as_seconds(X: Any) -> Any:
    times = X.select_dtypes(["datetime", "datetimetz", "timedelta"])
    return X.assign(**{name: to_seconds(column.values) for name, column in times.items()})


def make_estimator(name: str) -> Any:
    classifier = {
        "knn": KNeighborsClassifier(),
        "svm": SVC(),
        "tree": DecisionTreeClassifier(random_state=0),
        "forest": RandomForestClassifier(random_state=0),
        "logistic": LogisticRegression(max_iter=1000),
    }[name]
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(FunctionTransformer(_times_as_seconds), encoder, classifier)
