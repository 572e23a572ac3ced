import re

import pytest
from selection_tables import graded, xor

from nbfast import Step, select_features
from nbfast._base import progress, workers
from nbfast._methods.radius import backend


def shares_by_label(text):
    shares = {}
    for share, label in re.findall(r"\[[#-]+\] +(\d+)% ([^\r]*)", text):
        shares.setdefault(label.strip(), []).append(int(share))
    return shares


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "options",
    [{"n_features_to_select": 3}, {"n_features_to_select": 5, "direction": "backward"}],
    ids=["forward", "backward"],
)
def test_the_bar_moves_within_each_step(capsys, monkeypatch, options, n_jobs):
    # Short chunks make these steps long ones.
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    monkeypatch.setattr(workers, "LONGEST_CHUNK", 1)
    monkeypatch.setattr(backend, "LONGEST_CHUNK", 1)
    X, y = graded(400)
    found = select_features(X, y, progress=True, n_jobs=n_jobs, method="radius", **options)
    printed = capsys.readouterr()
    steps = [shares for label, shares in shares_by_label(printed.err).items() if label.startswith("step")]
    assert len(steps) == len(found.steps)
    for shares in steps:
        assert shares == sorted(shares)
        assert (shares[0], shares[-1]) == (0, 100)
        assert len(set(shares)) > 3 or n_jobs > 1  # the other thread may take most chunks
    assert printed.out == ""
    assert found == select_features(X, y, method="radius", **options)


def test_nothing_is_printed_by_default(capsys):
    select_features(*graded(), method="radius")
    assert capsys.readouterr() == ("", "")


def test_an_error_in_the_callback_is_passed_on_and_the_bar_is_wiped(capsys):
    with pytest.raises(ZeroDivisionError):
        select_features(*graded(), method="radius", progress=True, callback=lambda step: 1 / 0)
    *drawn, wiped, after = capsys.readouterr().err.split("\r")
    assert (wiped, after) == (" " * max(map(len, drawn)), "")


def test_the_callback_gets_each_step():
    called = []
    found = select_features(*graded(), method="radius", n_features_to_select=4, callback=called.append)
    assert [type(step) for step in called] == [Step] * 4
    assert tuple(called) == found.steps
    assert found == select_features(*graded(), method="radius", n_features_to_select=4)


def stop_after(n_steps):
    answers = iter([None] * (n_steps - 1) + [True])
    return lambda step: next(answers)


@pytest.mark.parametrize(("direction", "size"), [("forward", 2), ("backward", 5)])
def test_the_callback_stops_the_search_and_keeps_its_step(direction, size):
    X, y = graded()
    found = select_features(X, y, direction=direction, n_features_to_select=4, callback=stop_after(2))
    same = select_features(X, y, direction=direction, n_features_to_select=size)
    assert (found.features, found.scores, found.steps) == (same.features, same.scores, same.steps)
    assert found.stop_reason == "callback"


def test_stopping_during_patience_keeps_the_best_subset_and_does_not_prune():
    X, y = graded()
    plain = select_features(X, y, method="radius")
    found = select_features(X, y, patience=3, prune=True, callback=stop_after(len(plain.steps) + 1))
    assert (found.features, found.steps, found.stop_reason) == (plain.features, plain.steps, "callback")


def test_the_callback_stops_pruning():
    X, y = xor()
    options = {"stop": "match_full", "prune": True}
    whole = select_features(X, y, method="radius", **options)
    first_removal = [step.action for step in whole.steps].index("remove")
    found = select_features(X, y, callback=lambda step: step.action == "remove", method="radius", **options)
    assert (found.steps, found.stop_reason) == (whole.steps[: first_removal + 1], "callback")
    assert len(found.features) == first_removal - 1 > len(whole.features)
