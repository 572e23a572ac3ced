"""`method="soft"`, as a user sees it."""

import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import soft_oracle as oracle
from selection_tables import MIXED_CATEGORICAL, graded, mixed, xor
from shared import load_shared, needs_shared
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from stored_pickles import unpickle

from nbfast import NeighborhoodSelector, Selection, evaluate, select_features
from nbfast._methods.choice import prepare

FORMAT_2 = Path(__file__).parent / "fixtures" / "format_2"


def draw(options, X, y):
    plan, table, _ = prepare(X, y, options)
    everyone = plan.method.population(table)
    return everyone.draw(1024, everyone.limit())


def soft(X, y, **options):
    return select_features(X, y, method="soft", **options)


def checkerboard(n_rows, cells=2):
    X = np.random.default_rng(cells).random((n_rows, 62))
    return X, np.floor(cells * X[:, [17, 40]]).sum(axis=1) % 2


def patients(n_patients=40, n_visits=6):
    """Column 0 says a little about the label, and columns 1 and 2 tell the patients apart."""
    random = np.random.default_rng(0)
    patient = np.arange(n_patients).repeat(n_visits)
    X, y = random.normal(size=(len(patient), 6)), patient % 2
    X[:, 0] += 2 * y
    X[:, 1:3] = random.normal(size=(n_patients, 2))[patient] + 0.01 * X[:, 1:3]
    return X, y, patient


def test_scores_steps_and_ranking_of_a_mixed_frame():
    frame, codes, labels = mixed()
    found, y = soft(frame, labels), np.unique(labels, return_inverse=True)[1]
    terms, rows = oracle.terms(codes, y, MIXED_CATEGORICAL), (y, np.ones(len(y)), np.arange(len(y)))
    expected = [oracle.score(terms, found.features[: k + 1], *rows) for k in range(len(found.features))]
    assert found.scores == pytest.approx(expected, abs=1e-5)
    assert found.full_score == pytest.approx(oracle.score(terms, range(5), *rows), abs=1e-5)
    assert found.ranking[: len(found.features)] == found.features
    assert (sorted(found.ranking), found.ranking[-1], found.constant) == (list(range(6)), 5, (5,))
    assert f"Held-out AUC: {found.held_out_score:.4f}" in repr(found) and "log_score" in repr(found)


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_lead_to_the_subset_and_reach_the_callback(seed):
    called, subset = [], set()
    found = soft(*xor(200, 12, seed=seed), n_features_to_select=4, callback=called.append)
    for step in found.steps:
        subset = subset | set(step.columns) if step.action == "add" else subset - set(step.columns)
        assert step.candidate_scores[step.columns[0]] == step.score
    assert (subset, tuple(called), found.steps[-1].score) == (set(found.features), found.steps, found.score)
    assert {1, 4} < subset


def test_the_score_is_about_0_on_noise_and_1_on_separate_classes():
    X, y = np.random.default_rng(0).normal(size=(1000, 3)), np.arange(1000) % 2
    assert abs(soft(X, y).score) < 0.01
    found = soft(X + np.outer(y, [0, 50, 0]), y)
    assert (found.features, round(found.score, 2), found.auc) == ((1,), 1, 1)


def test_twins_tie_in_the_auc():
    y = np.arange(1000) % 2
    column = np.where(np.arange(1000) < 700, y, 1 - y)
    assert soft(column[:, None], y).auc == pytest.approx(0.7)


@pytest.mark.parametrize(("n_rows", "cells"), [(1500, 2), (1500, 4), (100_000, 2), (100_000, 3)])
def test_a_checkerboard_is_found_and_nothing_else(n_rows, cells):
    assert sorted(soft(*checkerboard(n_rows, cells)).features) == [17, 40]


@needs_shared
@pytest.mark.parametrize("name", ["gametes_2way_100", "gametes_3way", "gametes_hetero", "xor3"])
def test_real_interactions(isa, name):
    X, y = load_shared(name)
    relevant = {column for column in X if column.startswith("M")}
    assert set(soft(X, y, n_features_to_select=len(relevant)).names) == relevant


@pytest.mark.parametrize("n_common", [1, 2])
def test_a_rare_class_stays_in_view(n_common):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200_000, 12)), 1 + random.integers(n_common, size=200_000)
    rare = random.choice(len(y), 200, replace=False)
    y[rare] = 0
    X[np.ix_(rare, [3, 8])] += 2
    X[:, 0] += y == 2
    assert {3, 8} <= set(soft(X, y, n_features_to_select=1 + n_common).features)


@pytest.mark.parametrize(("n_classes", "size"), [(100, 1), (100, 2), (600, 3)])
def test_a_long_tail_of_tiny_classes_leaves_room_for_the_others(n_classes, size):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40_000, 12)), np.arange(40_000) % 2
    X[:, [3, 8]] += 0.5 * y[:, None]
    y[: n_classes * size] = 2 + np.arange(n_classes).repeat(size)
    assert set(soft(X, y.astype(str), n_features_to_select=2).features) == {3, 8}


def test_a_few_heavy_rows_among_many_light_ones_decide():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100_000, 12)), np.arange(100_000) % 2
    X[:300, 5] += 2 * y[:300]
    X[300:, 9] += 2 * y[300:]
    weights = np.where(np.arange(100_000) < 300, 1, 1e-4)
    found = soft(X, y, sample_weight=weights, n_features_to_select=1)
    assert found.features == (5,) and found.score > 0.3


def test_a_sample_by_weight_has_the_weighted_mean_of_the_table():
    random = np.random.default_rng(0)
    weights, y = random.lognormal(0, 2, 60_000), np.arange(60_000) % 2
    options, values = {"sample_weight": weights}, np.log(weights) + y
    rows, drawn, _ = draw(options, values[:, None], y)
    assert all(len(set(block)) == len(block) for block in rows)
    assert np.average(values[rows], weights=drawn) == pytest.approx(np.average(values, weights=weights), 0.01)


@pytest.mark.parametrize(("wild", "n_wild"), [(1e4, 1), (-1e9, 1), (-999, 4), (99_999, 8)])
def test_wild_values_do_not_erase_a_column(wild, n_wild):
    X, y = np.random.default_rng(0).normal(size=(200, 12)), np.arange(200) % 2
    X[:, 7] += 2 * y
    clean = soft(X, y, n_features_to_select=1)
    X[:n_wild, 7] = wild
    found = soft(X, y, n_features_to_select=1)
    assert found.features == (7,) and found.score > 0.8 * clean.score


def test_tied_columns_rank_by_position_and_numbers_before_categories():
    X, y = np.random.default_rng(0).integers(2, size=(40, 4)), np.arange(40) % 2
    found = select_features(X, y, groups=y, categorical_features=[0, 1], n_features_to_select=1)
    assert found.ranking[1:] == tuple(j for j in (2, 3, 0, 1) if j not in found.features)


def test_the_auc_holds_at_extreme_class_weights():
    X, y = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % 2
    X[:, 0] += 2 * y
    assert soft(X, y, class_weight={1: 1e-10}, fixed_features=[0], n_features_to_select=1).auc > 0.75


def test_labels_that_json_lacks_are_stored_as_text():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.array([b"a", b"b"] * 10)
    assert '"class_weight": [["b\'a\'", 2.0]]' in soft(X, y, class_weight={b"a": 2}).to_json()


def test_evaluate_names_a_fold_that_is_at_fault():
    X, y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
    with pytest.raises(ValueError, match="in one fold's training rows, groups has only one group"):
        evaluate(X, y, method="soft", cv=2, groups=np.arange(40)[:, None] // 20)
    with pytest.raises(ValueError, match=r"groups has a missing label .* in row 1"):
        evaluate(X, y, method="soft", cv=2, groups=["a", None, "b", "c"] * 10)
    one, other = (evaluate(X, y, method="soft", random_state=np.random.default_rng(1)) for _ in "ab")
    assert one.fold_scores == other.fold_scores


@pytest.mark.parametrize("max_rows", [None, 40, 700, 2500, 10**9])
def test_blocks_hold_every_class_and_no_row_twice(max_rows):
    y = np.repeat([0, 1, 2, 3], [30_000, 5000, 40, 1])
    options = {"max_rows": max_rows}
    rows = draw(options, np.arange(len(y))[:, None], y).rows
    assert 0.9 * min(max_rows or 16_384, len(y)) < rows.size <= (max_rows or 16_384)
    for block in rows:
        assert len(set(block)) == len(block)
        assert np.bincount(y[block])[2:].tolist() == [min(40, rows.shape[1] // 16), 1]


def test_the_seed_alone_decides_the_result():
    X, y = graded(5000, 12)
    found = soft(X, y, n_jobs=1)
    assert found == soft(X, y, n_jobs=2) == soft(np.asfortranarray(X), y, n_jobs=7)
    assert found.score != soft(X, y, random_state=1).score
    drawn = soft(X, y, random_state=np.random.RandomState(0))
    assert soft(X, y, random_state=drawn.settings["random_state"]) == drawn


def test_a_category_with_thousands_of_values_is_not_expanded():
    random = np.random.default_rng(0)
    code = random.integers(3000, size=30_000)
    X = np.column_stack([random.normal(size=len(code)), code, np.arange(len(code))])
    tracemalloc.start()
    found = soft(X, code % 2, categorical_features=[1, 2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.features[0] == 1 and peak < 20e6


def test_one_wild_value_does_not_hide_a_column():
    X, y = xor(600, 8)
    X[:, 6] = y + X[:, 6]
    X[0, 6] = 1e4
    assert soft(np.delete(X, 1, axis=1), y, n_features_to_select=1).features == (5,)


def test_being_missing_is_a_category():
    y = np.arange(80) % 2
    X = pd.DataFrame({"noise": np.random.default_rng(0).random(80), "mark": np.where(y, "yes", None)})
    assert soft(X, y).names == ("mark",)


def test_groups_stop_a_column_that_only_recognises_the_patient():
    X, y, patient = patients()
    assert {1, 2} <= set(soft(X, y, order=False).features)
    assert soft(X, y, groups=[f"p{i}" for i in patient], n_features_to_select=1).features == (0,)
    assert soft(X, y, groups=patient).score < 0.5 < soft(X, y, order=False).score


def test_a_weight_of_zero_drops_the_row_and_only_ratios_count():
    X, y = graded(120)
    weights = np.arange(120) % 3
    found, kept = soft(X, y, sample_weight=weights * 1e200), weights > 0
    assert found.scores == soft(X[kept], y[kept], sample_weight=weights[kept]).scores
    assert found.scores != soft(X[kept], y[kept]).scores


@pytest.mark.parametrize("n_rows", [300, 6000])
def test_class_weights_are_row_weights(n_rows):
    random = np.random.default_rng(0)
    y = random.choice(3, n_rows, p=[0.5, 0.42, 0.08])
    X = random.normal(size=(n_rows, 2)) + np.column_stack([2 * (y == 1), 2.5 * (y == 2)])
    one = {"n_features_to_select": 1}
    assert soft(X, y, **one).features == (0,)
    assert soft(X, y, class_weight={2: 10}, **one).features == (1,)
    balanced = soft(X, y, class_weight="balanced")
    by_dict = soft(X, y, class_weight=dict(enumerate(1 / np.bincount(y))))
    assert balanced.scores == pytest.approx(by_dict.scores, abs=1e-5)
    assert balanced.score == pytest.approx(soft(X, y, sample_weight=1 / np.bincount(y)[y]).score, abs=0.01)


@pytest.mark.parametrize("size", [4, 5, 6])
def test_fixed_features_and_feature_groups(size):
    groups = [[4, 7, 8], [0, 9]]
    found = soft(*xor(300, 12), fixed_features=[1], feature_groups=groups, n_features_to_select=size)
    assert (found.features[0], len(found.features), found.stop_reason) == (1, size, "n_features")
    assert {4, 7, 8} <= set(found.features) and (0 in found.features) == (9 in found.features)


def test_sizes_and_reasons_for_stopping():
    X, y = np.random.default_rng(0).normal(size=(600, 60)), np.arange(600) % 2
    X[:, :45] += 0.35 * y[:, None]
    assert 30 < len(soft(X, y).features) <= 55  # the held-out gain is still rising at 30
    assert len(soft(X, y, n_features_to_select=40).features) == 40
    assert soft(X + 0.5 * y[:, None], y, max_features=3).stop_reason == "max_features"
    assert soft(X[:, :3], y).stop_reason == "exhausted"
    assert soft(X[:, :2], y, fixed_features=[1, 0]).features == (1, 0)
    assert soft(*xor(), fixed_features=[1, 4]).steps == ()
    stopped = soft(X, y, callback=lambda step: True)
    assert (len(stopped.features), stopped.stop_reason) == (1, "callback")


def test_progress(capsys):
    assert soft(*graded(), progress=True) == soft(*graded())
    drawn = capsys.readouterr().err
    assert "ranking 7 columns" in drawn and "step 2: add one of 6" in drawn


@pytest.mark.parametrize(
    ("method", "option"),
    [
        *(("soft", {name: 1}) for name in ("radius", "relative_radius", "tol", "patience")),
        *(("soft", {name: True}) for name in ("floating", "prune")),
        *(
            ("soft", option)
            for option in ({"stop": "match_full"}, {"direction": "backward"}, {"scale": None})
        ),
        *(("soft", option) for option in ({"metric": "manhattan"}, {"on_empty": "error"})),
        *(("radius", {name: np.arange(60)}) for name in ("sample_weight", "groups")),
        *(
            ("radius", option)
            for option in ({"class_weight": "balanced"}, {"max_rows": 9}, {"random_state": 1})
        ),
    ],
)
def test_an_option_of_the_other_method_is_refused_by_name(method, option):
    with pytest.raises(ValueError, match=f'^{next(iter(option))} does not apply to method="{method}"'):
        select_features(*graded(), method=method, **option)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "auc"}, "criterion must be one of 'log_score'"),
        ({"criterion": len}, "criterion must be one of 'log_score'"),
        ({"sample_weight": [1] * 59}, "X has 60 rows, but sample_weight has 59"),
        ({"sample_weight": [1] * 59 + [-1]}, "negative weight in row 59"),
        ({"sample_weight": graded()[1]}, "at most one class"),
        ({"class_weight": {2: 1}}, "class_weight names 2"),
        ({"class_weight": {1: -1}}, "class_weight must be finite and not negative"),
        ({"class_weight": "even"}, 'class_weight must be "balanced"'),
        ({"groups": [1] * 60}, "only one group"),
        ({"groups": [1] * 3}, "groups has 3 labels"),
        ({"groups": [1.0] * 59 + [np.nan]}, "groups has a missing label .* row 59"),
        ({"max_rows": 3}, "max_rows must be at least 4"),
        ({"random_state": -1}, "random_state must be at least 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        soft(*graded(), **options)


def test_it_is_stored_whole_and_its_settings_repeat_it():
    X, y = graded()
    found = soft(X, y, class_weight={np.int64(1): 2}, max_rows=50, random_state=3, fixed_features=[2])
    loaded = Selection.from_json(found.to_json())
    assert found == loaded == pickle.loads(pickle.dumps(found)) == select_features(X, y, **loaded.settings)


def test_the_fixtures_of_format_2():
    text = (FORMAT_2 / "selection.json").read_text()
    selection, document = Selection.from_json(text), json.loads(text)
    assert (list(selection.ranking), selection.auc) == (document["ranking"], document["auc"])
    assert unpickle(FORMAT_2 / "selector.pickle").selection_ == selection


def test_the_selector_takes_weights_and_groups_in_fit():
    X, y, patient = patients()
    rows = {"groups": patient, "sample_weight": 1 + patient % 3}
    expected = soft(X, y, **rows)
    assert NeighborhoodSelector(method="soft").fit(X, y, **rows).selection_ == expected
    with sklearn.config_context(enable_metadata_routing=True):
        selector = NeighborhoodSelector(method="soft").set_fit_request(groups=True, sample_weight=True)
        last = LogisticRegression().set_fit_request(sample_weight=True)
        assert make_pipeline(selector, last).fit(X, y, **rows)[0].selection_ == expected
        unasked = make_pipeline(NeighborhoodSelector(method="radius"), last).fit(
            X, y, sample_weight=rows["sample_weight"]
        )
        assert unasked[0].selection_ == select_features(X, y, method="radius")
    with pytest.raises(TypeError, match="'weights'"):
        NeighborhoodSelector(method="soft").fit(X, y, weights=patient)


def test_an_ensemble_may_seed_a_selector_of_the_radius_method():
    X, y = graded()
    bagged = BaggingClassifier(
        make_pipeline(NeighborhoodSelector(method="radius"), LogisticRegression()), 2, random_state=0
    )
    assert bagged.fit(X, y).score(X, y) > 0.5


def test_evaluate_hands_groups_weights_and_the_seed_to_each_search():
    X, y, patient = patients()
    weights, train = 1 + patient % 3, patient >= 10
    options = {"class_weight": {1: 2}, "random_state": 4, "max_rows": 150}
    cv = [(np.flatnonzero(train), np.flatnonzero(~train))]
    found = evaluate(X, y, method="soft", cv=cv, groups=patient, sample_weight=weights, **options)
    assert found.selection == soft(X, y, cv=cv, groups=patient, sample_weight=weights, **options)
    fold = soft(X[train], y[train], groups=patient[train], sample_weight=weights[train], **options)
    assert found.selections == (fold,)


def test_evaluate_is_honest_on_noise():
    X = np.random.default_rng(0).normal(size=(10, 80, 100))
    results = [evaluate(table, np.arange(80) % 2, method="soft") for table in X]
    assert np.mean([result.held_out_score for result in results]) == pytest.approx(0.5, abs=0.07)
    assert sum(not result.selection.features for result in results) >= 9
