"""Folds and shuffles that once gave a wrong figure."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from trust_tables import frame, planted

from nbfast import evaluate, metrics
from nbfast._held_out.dealing import deal

PATIENT = np.arange(48) // 4


@pytest.mark.parametrize(
    "options", [{}, {"method": "radius"}, {"stop": "no_gain"}, {"estimator": LogisticRegression()}], ids=str
)
def test_leaving_one_out_of_a_yes_no_column(options):
    y = np.arange(40) % 2
    assert evaluate(
        (y ^ (np.arange(40) < 12))[:, None], y, cv=LeaveOneOut(), **options
    ).held_out_score == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_features_to_select": 2},
        {"n_features_to_select": 2, "estimator": LogisticRegression(C=0.01)},
        {"stop": "no_gain", "estimator": RandomForestClassifier(5, random_state=0)},
    ],
    ids=["own size", "two columns", "logistic", "forest"],
)
def test_leaving_one_patient_of_noise_out(options):
    scores = []
    for seed in range(12):
        X = planted(12, 4, seed=seed)[0][PATIENT] / 2 + planted(48, 4, seed=seed + 99)[0]
        scores.append(
            evaluate(X, PATIENT % 2, groups=PATIENT, cv=LeaveOneGroupOut(), **options).held_out_score
        )
    assert np.mean(scores) == pytest.approx(0.5, abs=0.09)


def test_leaving_one_out_neither_hides_nor_inflates_a_signal():
    found = [
        evaluate(*planted(30, 1, 1, 1.5, seed), cv=LeaveOneOut(), n_features_to_select=1) for seed in range(6)
    ]
    assert np.mean([one.held_out_score for one in found]) == pytest.approx(
        stats.norm.cdf(1.5 / 2**0.5), abs=0.06
    )


def test_leaving_one_out_does_not_bet_against_its_class():
    found = evaluate(*planted(30, 6), cv=LeaveOneOut(), scoring="accuracy")
    assert found.held_out_score == 0.5 and found.log_loss == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    "container", [sparse.csc_array, sparse.csr_matrix, frame, pl.DataFrame, lambda X: pa.table(frame(X))]
)
def test_pooled_folds_take_any_container(container):
    X, y = planted(16, 3, 1)
    found, expected = (evaluate(table, y, cv=LeaveOneOut(), stop="no_gain") for table in (container(X), X))
    assert found.held_out_score == expected.held_out_score


@pytest.mark.parametrize("n_groups", [14, 40, 3000])
def test_groups_of_unequal_sizes_are_dealt_anew_whole_and_stratified(n_groups):
    groups = np.repeat(np.arange(n_groups), np.arange(n_groups) % 37 + 1)
    y, splits = (groups % 3 == 0).astype(np.intc), set()
    for seed in range(5):
        folds = deal(y, groups, 4, seed)
        splits.add(frozenset(frozenset(groups[folds == k]) for k in range(4)))
        assert len(set(zip(groups, folds, strict=True))) == n_groups
        assert np.ptp(np.bincount(folds, y)) <= max(37, y.sum() / 50) and np.bincount(folds, y).min() > 0
    assert len(splits) == 5


def test_repeats_with_unequal_groups_are_different_splits():
    groups = np.repeat(np.arange(20), np.arange(20) + 1)
    X, y = planted(210, 3, 2)
    scores = np.reshape(evaluate(X, y, groups=groups, repeats=5, n_features_to_select=2).fold_scores, (5, 5))
    assert len({tuple(sorted(repeat)) for repeat in scores}) == 5


@pytest.mark.parametrize("n_strays", [0, 1])
def test_one_stray_label_leaves_the_p_value_small(n_strays):
    groups = np.repeat(np.arange(16), np.arange(16) + 2)
    X, y = planted(len(groups), 3)[0] + 3 * (groups % 2)[:, None], groups % 2
    y[-1] ^= n_strays
    assert evaluate(X, y, groups=groups, n_permutations=19, cv=3, max_features=1).p_value == 0.05


def test_a_decision_for_each_pair_of_classes_is_not_taken_for_one_for_each_class():
    X, y = planted(90, 3)[0], np.arange(90) % 3
    X[:, 0] += 3 * y
    expected = evaluate(X, y, estimator=make_pipeline(StandardScaler(), SVC())).held_out_score
    by_pairs = make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo"))
    assert evaluate(X, y, estimator=by_pairs).held_out_score == expected > 0.9
    with pytest.raises(ValueError, match="no score for each class"):
        evaluate(X, y, estimator=GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}))


def test_the_interval_holds_the_final_model_where_the_gate_parts_it_from_the_folds():
    found = [evaluate(*planted(100, 5, 3, 0.6, seed)) for seed in range(12)]
    parted = [one for one in found if not all(fold.features for fold in (one.selection, *one.selections))]
    assert len(parted) > 3
    assert all(one.interval[0] <= one.selection.held_out_score <= one.interval[1] for one in parted)


def test_the_row_of_all_columns_names_its_model():
    X, y = planted(n_real=2)
    own, other = repr(evaluate(X, y)), repr(evaluate(X, y, estimator=SVC()))
    assert "soft votes on all columns" in own and "Votes do badly on many columns" in own
    assert "SVC on all columns" in other and "Votes do badly" not in other


GRADES, ILL = [1, 1, 2, 3, 2, 3, 3, 3], [1, 1, 1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "grades",
    [
        pd.Categorical(GRADES, [3, 2, 1], ordered=True),
        pd.Series(GRADES).astype(pd.CategoricalDtype([3, 2, 1], ordered=True)).to_frame(),
        pl.Series(list(map(str, GRADES)), dtype=pl.Enum(["3", "2", "1"])),
        pa.DictionaryArray.from_arrays([3 - grade for grade in GRADES], [3, 2, 1], ordered=True),
    ],
    ids=["pandas", "a frame", "Polars", "Arrow"],
)
def test_ordered_grades_as_scores_go_by_their_order(grades):
    places = 3 - np.array(GRADES)
    assert metrics.roc_auc(ILL, grades) == metrics.roc_auc(ILL, places) > 0.8
    np.testing.assert_array_equal(metrics.roc_curve(ILL, grades), metrics.roc_curve(ILL, places))
