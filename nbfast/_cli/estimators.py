"""The models that `--estimator` names, untuned, behind the encoding that a file's columns need."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from nbfast._data.times import to_seconds


def _times_as_seconds(X: Any) -> Any:
    times = X.select_dtypes(["datetime", "datetimetz", "timedelta"])
    return X.assign(**{name: to_seconds(column.values) for name, column in times.items()})


def make_estimator(name: str, for_numbers: bool, is_sparse: bool) -> Any:
    estimator = {
        "knn": (KNeighborsClassifier(), KNeighborsRegressor()),
        "svm": (SVC(), TransformedTargetRegressor(SVR(), transformer=StandardScaler())),
        "tree": (DecisionTreeClassifier(random_state=0), DecisionTreeRegressor(random_state=0)),
        "forest": (RandomForestClassifier(random_state=0), RandomForestRegressor(random_state=0)),
        "linear": (LogisticRegression(max_iter=1000), Ridge()),
        "logistic": (LogisticRegression(max_iter=1000),) * 2,  # which `evaluate` refuses for numbers
    }[name][for_numbers]
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    numbers = make_pipeline(imputer, StandardScaler(with_mean=not is_sparse))
    if is_sparse:
        return make_pipeline(numbers, estimator)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(FunctionTransformer(_times_as_seconds), encoder, estimator)
