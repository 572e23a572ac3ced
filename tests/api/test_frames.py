"""pandas, Polars and Arrow hold one table, and must give one result."""

import datetime as dt
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import nbfast
from nbfast import metrics

pl = pytest.importorskip("polars")

N = 90
Y = np.arange(N) % 3
START = dt.datetime(2021, 3, 1)
LEVELS = ["low", "mid", "high"]


def cells():
    """Plain lists, in which every column tells something of the label, and has a gap."""
    random = np.random.default_rng(0)

    def signal(spread):
        return (spread * (Y + random.normal(0, 0.7, N) + 3)).round().astype(int).clip(0).tolist()

    columns = {
        "real": [value / 7 for value in signal(10)],
        "whole": signal(3),
        "flag": [value > 3 for value in signal(1)],
        "text": [f"t{value}" for value in signal(1)],
        "code": [(7 * value) % 10 for value in signal(1)],
        "grade": [LEVELS[value % 3] for value in signal(1)],
        "moment": [START + dt.timedelta(hours=value) for value in signal(4)],
        "day": [START.date() + dt.timedelta(days=value) for value in signal(4)],
        "wait": [dt.timedelta(seconds=value) for value in signal(4)],
        "clock": [dt.time(value // 6, value % 6 * 10) for value in signal(4)],
    }
    for j, column in enumerate(columns.values()):
        column[5 + 2 * j] = None
    return columns


def by_hand():
    """Numbers alone, and the columns among them that are categories."""

    def number(cell):
        if isinstance(cell, dt.time):
            return 3600 * cell.hour + 60 * cell.minute
        if isinstance(cell, dt.date):
            return (pd.Timestamp(cell) - pd.Timestamp(0)).total_seconds()
        if isinstance(cell, str):
            return LEVELS.index(cell) if cell in LEVELS else int(cell[1:])
        return cell.total_seconds() if isinstance(cell, dt.timedelta) else cell

    table = pd.DataFrame({name: list(map(number, column)) for name, column in cells().items()}, dtype=float)
    return table, ["flag", "text", "code"]


def in_pandas():
    kinds = {"whole": "Int64", "flag": "boolean", "code": "category"}
    return pd.DataFrame(cells()).astype({**kinds, "grade": pd.CategoricalDtype(LEVELS, ordered=True)})


def in_arrow():
    arrays = {name: pa.array(column) for name, column in cells().items()}
    places = pa.array([grade and LEVELS.index(grade) for grade in cells()["grade"]])
    grade = pa.DictionaryArray.from_arrays(places, LEVELS, ordered=True)
    return pa.table(arrays | {"code": arrays["code"].dictionary_encode(), "grade": grade})


def in_polars():
    code = pl.col("code").cast(pl.String).cast(pl.Categorical)
    return pl.DataFrame(cells()).with_columns(code, pl.col("grade").cast(pl.Enum(LEVELS)))


FRAMES = {
    "pandas": in_pandas,
    "pandas on Arrow": lambda: in_arrow().to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow": in_arrow,
    "Arrow in chunks": lambda: pa.concat_tables([in_arrow()[:40], in_arrow()[40:]]),
    "Arrow batch": lambda: in_arrow().to_batches()[0],
    "Polars": in_polars,
}
each_frame = pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)


@each_frame
@pytest.mark.parametrize("method", ["radius", "soft"])
def test_every_column_scores_as_the_numbers_made_by_hand(make, method):
    numbers, categorical = by_hand()
    options = {"method": method, "n_features_to_select": numbers.shape[1]}
    expected = nbfast.select_features(numbers, Y, categorical_features=categorical, **options)
    found = nbfast.select_features(make(), Y, **options)
    assert found.names == expected.names == tuple(json.loads(found.to_json())["names"])
    assert found.scores == pytest.approx(expected.scores, abs=1e-6)


@each_frame
def test_evaluation_is_that_of_pandas(make):
    found, expected = (nbfast.evaluate(X, Y, cv=3) for X in (make(), in_pandas()))
    assert (found.names, found.fold_scores) == (expected.names, expected.fold_scores)


@each_frame
@pytest.mark.parametrize("kind", [nbfast.NeighborhoodClassifier, nbfast.NeighborhoodModel])
def test_other_rows_are_predicted_as_in_pandas(make, kind):
    found, expected = (kind().fit(X[:70], Y[:70]).predict_proba(X[60:]) for X in (make(), in_pandas()))
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_model_fitted_on_one_kind_of_frame_reads_the_others(tmp_path):
    nbfast.NeighborhoodModel(n_features_to_select=10).fit(in_pandas(), Y).save(tmp_path / "model")
    model = nbfast.NeighborhoodModel.load(tmp_path / "model")
    for make in FRAMES.values():
        assert np.array_equal(model.predict_proba(make()), model.predict_proba(in_pandas()))


@pytest.mark.parametrize("kind", [nbfast.NeighborhoodSelector, nbfast.NeighborhoodModel])
def test_polars_output_keeps_the_types(kind):
    X = in_polars()
    kept = kind(n_features_to_select=X.width).set_output(transform="polars").fit_transform(X, Y)
    assert kept.schema == X.schema and kept.equals(X)


MOMENTS = pd.Timestamp(START) + pd.to_timedelta(np.random.default_rng(1).integers(0, 40, N) + 20 * Y, "D")


@pytest.mark.parametrize(
    "column",
    [
        pd.DataFrame({"t": MOMENTS.as_unit("s")}),
        pd.DataFrame({"t": MOMENTS.as_unit("ns")}),
        pd.DataFrame({"t": MOMENTS.tz_localize("UTC").tz_convert("America/New_York")}),
        pd.DataFrame({"t": MOMENTS.to_period("D")}),
        pd.DataFrame({"t": MOMENTS - MOMENTS[0]}),
        MOMENTS.to_numpy()[:, None],
        MOMENTS.to_numpy().astype("M8[D]")[:, None],
        [[moment] for moment in MOMENTS.date],
    ],
    ids=["seconds", "nanoseconds", "zone", "periods", "durations", "array", "days", "list"],
)
def test_times_lie_on_an_axis(column):
    days = (MOMENTS - MOMENTS[0]).days.to_numpy()[:, None]
    assert np.array_equal(nbfast.neighbor_counts(column, Y), nbfast.neighbor_counts(days, Y))


def test_a_nested_column_is_refused_by_name():
    with pytest.raises(TypeError, match=r"column 'tags' of X is of type List"):
        nbfast.select_features(pl.DataFrame({"a": Y, "tags": [[1, 2]] * N}), Y, method="radius")


@pytest.mark.parametrize("method", ["radius", "soft"])
@pytest.mark.parametrize("size", [1, 1e-200, -1e200])
def test_a_column_that_differs_only_by_rounding_is_constant(method, size):
    noise = np.where(np.arange(N) % 2, 0.3, 0.1 + 0.2) * size
    assert len(set(noise)) == 2
    assert nbfast.select_features(np.column_stack([by_hand()[0].real, noise]), Y, method=method).constant == (
        1,
    )


def test_large_whole_numbers_that_differ_by_one_are_not_constant():
    assert nbfast.select_features(2.0**52 + Y[:, None], Y, method="radius").score == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_of_scores_is_read_by_its_column_names(frame):
    truth = np.array(LEVELS)[Y]
    scores = frame({level: (truth == level).astype(float) for level in LEVELS})
    assert metrics.roc_auc(truth, scores) == 1
    assert metrics.hinge_loss(truth, scores) == 0


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        *(
            (LEVELS, [form.format(level) for level in LEVELS])
            for form in ("p_{}", "{}_prob", "P({})", "prob{}")
        ),
        (LEVELS, [level.title() for level in LEVELS]),
        ([level.encode() for level in LEVELS], LEVELS),
        ([2.0, 0.0, 1.0], [2, 0, 1]),
        (
            np.array(["2020-03-01", "2020-01-01", "2020-02-01"], "M8[D]"),
            ["2020-03-01", "2020-01-01", "2020-02-01"],
        ),
    ],
)
def test_other_spellings_of_the_classes_in_a_frame_of_scores(classes, names):
    assert metrics.roc_auc(np.array(classes)[Y], pd.DataFrame(np.eye(3)[Y], columns=names)) == 1


def test_labels_overrule_the_names_and_a_further_column_is_refused():
    truth, scores = np.array(LEVELS)[Y], pd.DataFrame(np.eye(3)[Y], columns=LEVELS)
    right = metrics.report(truth, truth, scores=scores.to_numpy(), labels=LEVELS)
    assert metrics.report(truth, truth, scores=scores.set_axis(LEVELS[::-1], axis=1), labels=LEVELS) == right
    with pytest.raises(ValueError, match="4 columns, but the classes are 3"):
        metrics.hinge_loss(truth, scores.assign(id=7))


def test_the_string_views_that_polars_hands_to_arrow():
    pytest.importorskip("pyarrow", minversion="18")
    texts = [None if i % 9 == 0 else LEVELS[k] for i, k in enumerate(Y)]
    views = pa.table({"s": pa.array(texts, pa.string_view())})
    assert (
        nbfast.evaluate(views, Y, cv=3).selections
        == nbfast.evaluate(pd.DataFrame({"s": texts}), Y, cv=3).selections
    )


@pytest.mark.parametrize(
    "labels",
    [
        np.array([b"a", b"b", b"c"]),
        np.array([b"a", b"b", b"c"], object),
        np.array(["2020-01", "2020-02", "2021-01"], "M8[ns]"),
        np.array([dt.date(2020, 1, day) for day in (1, 2, 3)]),
        np.array([1, 2, 3], "m8[h]"),
    ],
    ids=["bytes", "bytes objects", "datetime64", "dates", "durations"],
)
def test_labels_that_are_bytes_or_times_work_everywhere(labels, tmp_path):
    X, y = by_hand()[0][["real", "whole"]].fillna(0), labels[Y]
    assert nbfast.select_features(X, y, method="radius") == nbfast.select_features(X, Y, method="radius")
    for options in ({}, {"estimator": LogisticRegression(), "scoring": "f1_macro"}):
        found = nbfast.evaluate(X, y, cv=3, **options)
        assert found.fold_scores == nbfast.evaluate(X, Y, cv=3, **options).fold_scores
        assert len(json.loads(found.to_json())["classes"]) == 3
    nbfast.NeighborhoodModel().fit(X, y).save(tmp_path / "model")
    model, coded = nbfast.NeighborhoodModel.load(tmp_path / "model"), nbfast.NeighborhoodModel().fit(X, Y)
    assert model.score(X, y) == metrics.accuracy(y, model.predict(X)) == coded.score(X, Y)
    assert metrics.roc_auc(y, model.predict_proba(X)) == metrics.roc_auc(Y, coded.predict_proba(X))


def test_arrays_import_no_frame_library():
    script = (
        "import sys, nbfast; nbfast.select_features([[1, 'a'], [2, 'a'], [5, 'b'], [6, 'b']], list('ppqq'));"
        "print([name for name in ('narwhals', 'pandas', 'polars', 'pyarrow') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
