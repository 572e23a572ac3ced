"""What was stored is checked when it is loaded."""

import json
import pickle

import numpy as np
import pytest
from selection_tables import graded

import nbfast
from nbfast import Selection

X, Y = graded()


def restored(estimator, **changes):
    """As the first release stored it, with no checksum."""
    state = {name: value for name, value in estimator.__getstate__().items() if name != "checksum"}
    type(estimator).__new__(type(estimator)).__setstate__(state | changes)


@pytest.mark.parametrize("bit", [0, 6, 31])
@pytest.mark.parametrize("part", ["labels", "values"])
@pytest.mark.parametrize("kind", [nbfast.NeighborhoodClassifier, nbfast.NeighborhoodModel])
def test_a_flipped_bit_in_the_training_rows(kind, part, bit):
    fitted = kind().fit(X, Y)
    array = fitted._voters.arrays[part]
    content = bytearray(pickle.dumps(fitted))
    assert pickle.loads(content).predict(X).tolist() == fitted.predict(X).tolist()
    content[content.index(array.tobytes("A")) + bit // 8] ^= 1 << bit % 8
    with pytest.raises(ValueError, match=f"the stored {kind.__name__} is damaged"):
        pickle.loads(content)


@pytest.mark.parametrize("kind", [nbfast.NeighborhoodClassifier, nbfast.NeighborhoodModel])
def test_a_flipped_bit_in_a_class_or_a_scale(kind):
    fitted = kind().fit(X, np.array(["sound", "faulty"], object)[Y])
    for part in (
        "sound".encode("utf-32-le" if fitted.classes_.dtype.kind == "U" else "ascii"),
        fitted._voters.encoding.high.tobytes(),
    ):
        content = bytearray(pickle.dumps(fitted))
        content[content.index(part)] ^= 1
        with pytest.raises(ValueError, match="is damaged"):
            pickle.loads(content)


def test_parts_that_do_not_fit_are_refused_without_a_checksum():
    fitted = nbfast.NeighborhoodClassifier().fit(X, Y)
    restored(fitted)
    stored = fitted._voters.stored()
    labels, values = stored["arrays"]["labels"], stored["arrays"]["values"]
    for changes in (
        {"_voters": stored | {"arrays": {"values": values, "labels": labels | np.intc(64)}}},
        {"_voters": stored | {"arrays": {"values": values, "labels": labels[1:]}}},
        {"_voters": stored | {"arrays": {"values": values[1:], "labels": labels}}},
        {"classes_": fitted.classes_[1:]},
        {"n_features_in_": 99},
        {"_voters": stored | {"encoding": {}}},
    ):
        with pytest.raises(ValueError, match="is damaged"):
            restored(fitted, **changes)
    with pytest.raises(ValueError, match="a column that it does not have"):
        restored(
            nbfast.NeighborhoodSelector(method="radius", n_features_to_select=2).fit(X, Y), n_features_in_=1
        )


@pytest.mark.parametrize("method", ["radius", "soft"])
@pytest.mark.parametrize(
    "where",
    [lambda d: d["features"], lambda d: d["constant"], lambda d: d["steps"][0]["columns"]],
    ids=["features", "constant", "step"],
)
def test_a_column_out_of_range(method, where):
    document = json.loads(nbfast.select_features(X, Y, method=method).to_json())
    where(document)[:1] = [X.shape[1]]
    with pytest.raises(ValueError, match=f"column {X.shape[1]}, which is out of range"):
        Selection.from_json(json.dumps(document))


def test_a_byte_order_mark():
    selection = nbfast.select_features(X, Y, method="radius")
    text = selection.to_json()
    for stored in "\ufeff" + text, text.encode("utf-8-sig"), text.encode("utf-16"):
        assert Selection.from_json(stored) == selection
