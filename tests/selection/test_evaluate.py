import os
import pickle
import threading
from itertools import combinations

import joblib
import numpy as np
import oracle
import pytest
from scipy import sparse
from selection_tables import MIXED_CATEGORICAL, graded, mixed
from shared import load_shared, needs_shared
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
)

from nbfast import NeighborhoodSelectorCV, RadiusWarning, evaluate, select_features
from nbfast._data.containers import scramble
from nbfast._held_out.dealing import deal
from nbfast._tables import table

SCORING = ("radius", "relative_radius", "metric", "scale", "on_empty", "categorical_features")


def search(X, y, **options):
    """An option that the model lacks has the bare search judged."""
    return evaluate(X, y, **{"stop": "no_gain", **options})


def held_out_proba(X, y, train, test, subset, options):
    scoring = {name: options[name] for name in SCORING if name in options}
    proba = np.zeros((len(test), len(np.unique(y))))
    votes = oracle.counts(X[train], y[train], subset, queries=X[test], **scoring)
    proba[:, np.isin(np.unique(y), y[train])] = oracle.proba(votes, y[train])
    return proba


def ranks_of(proba, X, y, train, subset, options):
    """Among the same voters' shares for the scrambled rows."""
    both = np.vstack([X, scramble(X)])
    known = held_out_proba(both, y, train, np.arange(len(X), len(both)), subset, options)
    return np.sign((proba[:, None] - known).round(12)).sum(axis=1)


def weighted_auc(truth, proba, classes):
    if len(set(truth)) < 2:
        return np.nan
    present = [(truth == label, column) for label, column in zip(classes, proba.T, strict=True)]
    return sum(own.mean() * roc_auc_score(own, column) for own, column in present if own.any())


def check_against_plain_loop(result, X, y, splits, **options):
    splits, classes = list(splits), np.unique(y)
    subsets = [
        select_features(X[train], y[train], method="radius", **options).features for train, _ in splits
    ]
    assert [selection.features for selection in result.selections] == subsets
    truths = [y[test] for _, test in splits]
    for columns, by_fold, mean in (
        (subsets, result.fold_scores, result.held_out_score),
        ([None] * len(splits), result.fold_full_scores, result.held_out_full_score),
    ):
        votes = [held_out_proba(X, y, *split, c, options) for split, c in zip(splits, columns, strict=True)]
        scores = [weighted_auc(truth, proba, classes) for truth, proba in zip(truths, votes, strict=True)]
        if np.isnan(scores).any():
            pairs = zip(splits, columns, votes, strict=True)
            votes = [ranks_of(proba, X, y, train, c, options) for (train, _), c, proba in pairs]
        pooled = weighted_auc(np.concatenate(truths), np.concatenate(votes), classes)
        assert by_fold == pytest.approx(scores, nan_ok=True)
        assert mean == pytest.approx(pooled if np.isnan(scores).any() else np.mean(scores))
    assert (
        result.in_sample_score
        == result.selection.score
        == select_features(X, y, method="radius", **options).score
    )
    assert result.frequency == pytest.approx([np.mean([j in s for s in subsets]) for j in range(X.shape[1])])
    overlaps = [len(a & b) / len(a | b) for a, b in combinations(map(set, subsets), 2)]
    assert result.stability == pytest.approx(np.mean(overlaps or 1))


def stratified(X, y, n_folds=5, seed=0):
    return StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(X, y)


@pytest.mark.filterwarnings("ignore::nbfast.RadiusWarning")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radius": 0.15, "metric": "chebyshev", "stop": "match_full", "prune": True},
        {"radius": 0.1, "on_empty": "nearest", "scale": "rank"},
        {"criterion": "dependency", "relative_radius": 0.05, "scale": None, "direction": "backward"},
    ],
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_equals_a_plain_loop(options, n_classes):
    X, y = graded(90, n_classes=n_classes)
    check_against_plain_loop(search(X, y, **options), X, y, stratified(X, y), **options)


def test_a_frame_with_text_and_missing_cells():
    frame, codes, y = mixed()
    result = search(frame.set_axis(range(500, 410, -1)), y, cv=3, random_state=7, fixed_features=["flag"])
    options = {"categorical_features": MIXED_CATEGORICAL, "fixed_features": [3]}
    check_against_plain_loop(result, codes, y, stratified(codes, y, 3, 7), **options)
    assert result.names == tuple(frame)


@pytest.mark.parametrize("container", [np.ndarray.tolist, sparse.coo_array])
def test_other_containers(container):
    X, y = graded()
    assert evaluate(container(X), list(y)).fold_scores == evaluate(X, y).fold_scores


def test_options_that_can_be_read_only_once_reach_every_fold():
    _, X, y = mixed()
    listed = {"fixed_features": [3], "feature_groups": [[0, 4]], "categorical_features": [1, 2, 3]}
    once = {name: iter(value) for name, value in listed.items()}
    once["feature_groups"] = map(iter, listed["feature_groups"])
    result, expected = evaluate(X, y, **once), evaluate(X, y, **listed)
    assert (result.selection, result.selections) == (expected.selection, expected.selections)


def test_noise_scores_one_half_held_out_and_far_more_in_sample():
    y = np.arange(60) % 2
    results = [search(np.random.default_rng(seed).normal(size=(60, 100)), y) for seed in range(12)]
    assert np.mean([result.held_out_score for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.held_out_full_score for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.in_sample_score for result in results]) > 0.75
    assert np.mean([result.stability for result in results]) < 0.3


@pytest.mark.parametrize("cv", [KFold(3), ShuffleSplit(1, test_size=0.3, random_state=0)], ids=repr)
def test_splitters_and_lists_of_splits(cv):
    X, y = graded()
    for given in (cv, cv.split(X), [(list(train), list(test)) for train, test in cv.split(X)]):
        check_against_plain_loop(search(X, y, cv=given), X, y, cv.split(X))


def test_groups_stay_together():
    X, y = graded(80)
    groups = np.arange(80) // 4
    folds = deal(y, groups, 4, np.random.RandomState(0).randint(2**31))
    assert (folds[::4] == folds.reshape(20, 4).T).all()
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(4)]
    check_against_plain_loop(search(X, y, cv=4, groups=groups), X, y, splits)
    result = search(X, y, cv=GroupKFold(3), groups=groups)
    check_against_plain_loop(result, X, y, GroupKFold(3).split(X, y, groups))


def test_groups_keep_repeated_rows_from_leaking():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 4)
    X, y = rng.normal(size=(80, 10))[groups] + rng.normal(0, 0.1, (320, 10)), groups % 2
    assert evaluate(X, y, order=False).held_out_score > 0.95
    assert evaluate(X, y, groups=groups).held_out_score < 0.65


def test_leave_one_out_is_pooled():
    X, y = graded(30, n_classes=3)
    result = search(X, y, cv=LeaveOneOut())
    assert np.isnan(result.fold_scores).all()
    assert np.isfinite(result.held_out_score)
    check_against_plain_loop(result, X, y, LeaveOneOut().split(X))


def test_classes_smaller_than_the_fold_count():
    X, y = graded(70)
    y = 2 * y + 1
    y[:2], y[2] = 2, 0  # the class of one row is missing from one fold's training rows
    result = search(X, y)
    with pytest.warns(UserWarning, match="least populated"):
        splits = list(stratified(X, y))
    check_against_plain_loop(result, X, y, splits)


@needs_shared
def test_ecoli():
    assert evaluate(*load_shared("ecoli")).held_out_score > 0.9


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_folds_follow_the_active_joblib_backend(backend, tmp_path):
    X, y = graded()

    def sign_in(step):
        (tmp_path / f"{os.getpid()}-{threading.get_ident()}").touch()

    with joblib.parallel_config(backend=backend, n_jobs=2):
        result = evaluate(X, y, callback=sign_in)
    visitors = [path.name.split("-")[0] for path in tmp_path.iterdir()]
    assert len(visitors) > 1
    assert (len(set(visitors)) > 1) == (backend == "loky")
    alone = evaluate(X, y)
    assert (result.selections, result.fold_scores) == (alone.selections, alone.fold_scores)


def test_a_poor_radius_warns_once():
    with pytest.warns(RadiusWarning) as caught:
        evaluate(*graded(), radius=1e-5)
    assert [warning.filename for warning in caught] == [__file__]


def test_it_prints_its_findings_and_pickles():
    frame, _, y = mixed()
    result = evaluate(frame, y, fixed_features=["flag"])
    lines = [" ".join(line.split()) for line in repr(result).splitlines()]
    assert lines[1].startswith(f"held-out AUC, selected {result.held_out_score:.4f}")
    assert lines[2] == f"held-out AUC, soft votes on all columns {result.held_out_full_score:.4f} 6"
    assert lines[3].startswith(f"in-sample log_score (optimistic) {result.in_sample_score:.4f}")
    assert "flag 5 of 5" in lines
    assert f"two folds share {result.stability:.0%}" in lines[-2]
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_long_list_of_columns_is_cut_short():
    assert "and 3 more" in repr(evaluate(*graded(n_columns=23), fixed_features=range(23)))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cv": 1}, ValueError, "cv must be at least 2"),
        ({"cv": 61}, ValueError, "cv=61 needs as many rows"),
        ({"cv": "five"}, ValueError, "cv"),
        ({"cv": []}, ValueError, "no fold"),
        ({"groups": [1, 2]}, ValueError, "60 rows, but groups has 2"),
        ({"groups": np.arange(60) % 3}, ValueError, "cv=5 needs as many groups"),
        ({"cv": GroupKFold(2), "groups": graded()[1]}, ValueError, "only one class"),
        ({"radios": 0.1}, TypeError, "radios"),
    ],
)
def test_bad_input(options, error, message):
    with pytest.raises(error, match=message):
        evaluate(*graded(), **options)


@pytest.mark.parametrize("run", [evaluate, lambda X, y: NeighborhoodSelectorCV().fit(X, y)])
def test_each_fold_encodes_its_table_once(monkeypatch, run):
    encoded, fit_encoding = [], table.fit_encoding
    monkeypatch.setattr(
        table, "fit_encoding", lambda *given, **more: encoded.append(1) or fit_encoding(*given, **more)
    )
    run(*graded())
    assert len(encoded) == 5 + 1
