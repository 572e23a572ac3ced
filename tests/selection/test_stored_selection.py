"""A Selection as text, as a DataFrame, as JSON and as a pickle."""

import copy
import dataclasses
import json
import math
import pickle

import numpy as np
import pytest
from selection_tables import graded, mixed

from nbfast import Selection, Step, select_features

NAN = math.nan
EXAMPLE = Selection(
    features=(2, 0),
    names=("身長", "age"),
    scores=(0.75, 0.875),
    score=0.875,
    full_score=0.8,
    steps=(Step("add", (2,), 0.75, (0.5, NAN, 0.75)), Step("add", (0,), 0.875, (0.875, NAN, NAN))),
    stop_reason="exhausted",
    empty_share=0.1,
    full_empty_share=0.25,
    constant=(1,),
    settings={"criterion": "auc"},
)


def own_votes(counts, y):
    return counts[np.arange(len(y)), y].sum() / (1 + counts.sum())


def changed(**changes):
    return json.dumps(json.loads(EXAMPLE.to_json()) | changes)


def with_step(**changes):
    return changed(steps=[json.loads(EXAMPLE.to_json())["steps"][0] | changes])


def test_it_prints_as_a_table():
    assert repr(EXAMPLE).splitlines() == [
        "index  name         in-sample auc     gain",
        "    2  身長                0.7500",
        "    0  age                 0.8750  +0.1250",
        "       all columns         0.8000",
        "Selected 2, and stopped as no candidate is left (exhausted).",
        "Rows without a neighbor: 10% (25% on all columns).",
        "Constant columns ignored: 1.",
    ]
    assert repr(EXAMPLE.steps[0]) == "Step(action='add', columns=(2,), score=0.75)"


def test_to_frame():
    frame = EXAMPLE.to_frame()
    assert list(frame) == ["feature", "name", "score", "gain"]
    assert frame.fillna(-1).to_numpy().tolist() == [[2, "身長", 0.75, -1], [0, "age", 0.875, 0.125]]


def test_it_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        EXAMPLE.score = 1


def test_settings_repeat_the_search():
    frame, _, y = mixed()
    found = select_features(
        frame, y, fixed_features=["flag"], categorical_features=iter(["count"]), patience=1, n_jobs=2
    )
    assert found.settings["categorical_features"] == [4]
    assert not {"n_jobs", "progress", "callback", "client"} & set(found.settings)
    assert select_features(frame, y, **Selection.from_json(found.to_json()).settings) == found


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"direction": "backward", "floating": True, "radius": 0.6},
        {"criterion": own_votes, "feature_groups": np.array([[0, 3]]), "fixed_features": np.array([1])},
        {"tol": np.float32(0.01), "max_features": np.int8(3), "prune": np.True_, "scale": np.str_("rank")},
    ],
)
def test_round_trips(options):
    frame, _, y = mixed()
    found = select_features(frame, y, method="radius", **options)
    document = json.loads(found.to_json(), parse_constant=pytest.fail)
    assert list(document) == ["format_version", *(field.name for field in dataclasses.fields(Selection))]
    assert document["format_version"] == 4
    assert document["steps"][0]["candidate_scores"][5] is None
    assert document["settings"]["criterion"] == ("own_votes" if "criterion" in options else "auc")
    assert Selection.from_json(found.to_json()) == found
    assert Selection.from_json(found.to_json().encode()) == found
    assert pickle.loads(pickle.dumps(found)) == copy.deepcopy(found) == found
    assert b"numpy" not in pickle.dumps(found)
    assert b"nbfast._" not in pickle.dumps(found)


def test_it_holds_no_rows():
    small, large = (select_features(*graded(n), method="radius", n_features_to_select=3) for n in (60, 2000))
    assert len(pickle.dumps(small)) == len(pickle.dumps(large))


def test_equality_sees_the_candidates_scores():
    assert Selection.from_json(with_step()) == Selection.from_json(with_step())
    assert Selection.from_json(with_step()) != Selection.from_json(with_step(candidate_scores=[0.5, 0, 0.75]))


def test_unknown_keys_are_ignored():
    assert Selection.from_json(changed(author="me")) == EXAMPLE
    assert Selection.from_json(with_step(seconds=3)).steps == EXAMPLE.steps[:1]


def test_odd_settings_and_reasons_still_print():
    assert "(tired)" in repr(Selection.from_json(changed(settings={"criterion": 3}, stop_reason="tired")))


def test_a_newer_version_says_to_upgrade():
    with pytest.raises(ValueError, match=r"format_version 5.*up to 4.*upgrade"):
        Selection.from_json('{"format_version": 5}')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (EXAMPLE.to_json()[:-20], "not valid JSON"),
        (b"\xff\x00\x80", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[1]", "format_version"),
        ("{}", "format_version"),
        (changed(format_version="1"), "format_version"),
        (changed(format_version=True), "format_version"),
        (changed(format_version=0), "format_version"),
        (changed(features="20"), "Expected `array`.*features"),
        (changed(features=[2, -1]), r"Expected `int` >= 0.*features\[1\]"),
        (changed(features=[2, 0.5]), r"Expected `int`.*features\[1\]"),
        (changed(features=[2, 2]), "do not pair up"),
        (changed(features=[], names=[], scores=[]), "do not pair up"),
        (changed(names=["a"]), "do not pair up"),
        (changed(names=["a", 1]), r"Expected `str`.*names\[1\]"),
        (changed(score=None), "Expected `float`.*score"),
        (changed(score=NAN), "Expected `float`.*score"),
        (changed(score=10**400), "score"),
        (changed(settings=[]), "Expected `object`.*settings"),
        (changed(steps=[3]), "Expected `object`.*steps"),
        (changed(steps=[{}]), "missing required field `action`.*steps"),
        (with_step(action="swap"), "action"),
        (with_step(candidate_scores=["0.5"]), "candidate_scores"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused(text, message):
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        Selection.from_json(text)


@pytest.mark.parametrize("key", [f.name for f in dataclasses.fields(Selection) if f.name != "is_minimal"])
def test_a_missing_key_is_named(key):
    document = json.loads(select_features(*graded(), method="soft").to_json())
    del document[key]
    with pytest.raises(ValueError, match=f"damaged.*missing required field `{key}`"):
        Selection.from_json(json.dumps(document))
