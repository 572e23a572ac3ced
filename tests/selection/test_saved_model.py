"""A model's file: whole or absent, readable by every later release, and refused when damaged."""

import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from selection_tables import graded, mixed
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from stored_pickles import assert_keeps, unpickle

from nbfast import Evaluation, NeighborhoodModel

FIXTURES = Path(__file__).parent / "fixtures"
STORED = FIXTURES / "model_1"


@pytest.fixture(params=["soft", "radius"])
def saved(request, tmp_path):
    X, _, y = mixed()
    NeighborhoodModel(method=request.param).fit(X, y).save(tmp_path / "model")
    return tmp_path / "model"


def round_trip(model, folder):
    model.save(folder / "again")
    return NeighborhoodModel.load(folder / "again")


def rewrite(path, change):
    """With `change(document, arrays)` applied, and valid checksums."""
    with np.load(path) as file:
        arrays = dict(file)
    document = json.loads(arrays.pop("document").tobytes())
    change(document, arrays)
    with path.open("wb") as file:
        np.savez(file, document=np.frombuffer(json.dumps(document).encode(), np.uint8), **arrays)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"class_weight": {"elm": 2}, "fixed_features": np.array(["flag"]), "max_rows": np.int64(50)},
        {"feature_groups": [("length", "count")], "random_state": np.random.RandomState(0)},
        {"method": "radius", "scale": "rank", "metric": "manhattan", "categorical_features": ["count"]},
        {"method": "radius", "radius": 0.4},
    ],
)
@pytest.mark.filterwarnings("ignore::nbfast.RadiusWarning")
def test_a_loaded_model_is_the_saved_one(options, tmp_path):
    X, _, y = mixed()
    model, new = NeighborhoodModel(**options).fit(X, y), mixed(seed=1)[0]
    loaded = round_trip(model, tmp_path)
    assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert_array_equal(loaded.get_feature_names_out(), model.get_feature_names_out())
    assert loaded.selection_ == model.selection_ == clone(loaded).fit(X, y).selection_


@pytest.mark.parametrize(
    "classes",
    [[False, True], [2.0, 7.0], [b"a", b"b"], ["é\0", "密"], [-1, 2**70], np.array([1, 2], np.uint8)],
    ids=str,
)
def test_labels_keep_their_type(classes, tmp_path):
    X, y = graded()
    model = NeighborhoodModel().fit(X, [classes[k] for k in y])
    loaded = round_trip(model, tmp_path)
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.predict(X).tolist() == model.predict(X).tolist()


def test_the_file_holds_no_pickle_and_no_other_column(tmp_path):
    X, y = graded()
    X = pd.DataFrame(X).add_prefix("x").assign(name=["Private Name", "Other Name", "Third Name"] * 20)
    NeighborhoodModel(fixed_features=[0, 1], n_features_to_select=2).fit(X, y).save(tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert b"Private" not in b"".join(array.tobytes() for array in arrays.values())


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def fail(file, **_):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    before, model = saved.read_bytes(), NeighborhoodModel.load(saved)
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    with pytest.raises(NotFittedError):
        NeighborhoodModel().save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_a_cut_or_changed_file_is_refused_or_still_right(saved):
    whole, X = saved.read_bytes(), mixed()[0]
    expected, refused = NeighborhoodModel.load(saved).predict_proba(X), 0
    for at in range(0, len(whole), 23):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            saved.write_bytes(content)
            try:
                assert_array_equal(NeighborhoodModel.load(saved).predict_proba(X), expected)
            except ValueError as error:
                assert "is damaged, or is no nbfast model" in str(error) and saved.name in str(error)
                refused += 1
    assert refused > 1.5 * len(whole) / 23


def test_other_files_are_refused(tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(NeighborhoodModel()))
    np.savez(tmp_path / "arrays.npz", a=[1])
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("document", "[]")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="is no nbfast model"):
            NeighborhoodModel.load(path)


def test_arrays_that_do_not_fit_together_never_reach_the_kernels(saved):
    whole = saved.read_bytes()
    with np.load(saved) as file:
        names = [name for name in file if name != "document" and file[name].size]
    for name in names:
        saved.write_bytes(whole)
        rewrite(saved, lambda _, arrays, name=name: arrays.update({name: arrays[name][..., 1:]}))
        with pytest.raises(ValueError, match="is damaged"):
            NeighborhoodModel.load(saved)


@pytest.mark.parametrize("cell", [[99, 0, 1], [0, -1, 1], [0, 1e6, 1], [0, 0]])
def test_a_clipped_cell_must_lie_in_the_table(cell):
    X, _, y = mixed()
    model = NeighborhoodModel().fit(X, y)._voters
    with pytest.raises(ValueError, match="do not fit together"):
        replace(model, arrays=model.arrays | {"clipped": np.array(cell, float)[:, None]})


def test_a_later_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda document, _: document.update(format_version=4))
    with pytest.raises(ValueError, match=r"format_version 4.*upgrade nbfast"):
        NeighborhoodModel.load(saved)


@pytest.mark.parametrize("method", ["soft", "radius"])
def test_models_of_format_1_open(method):
    X = pd.read_csv(FIXTURES / "format_1" / "table.csv").drop(columns="label")
    expected = json.loads((STORED / "expected.json").read_text())[method]
    for load, suffix in [(NeighborhoodModel.load, "model"), (unpickle, "pickle")]:
        model = load(STORED / f"{method}.{suffix}")
        assert (model.method, list(model.selection_.names)) == (method, expected["names"])
        assert_allclose(model.predict_proba(X), expected["proba"], rtol=0, atol=1e-4)


def test_an_evaluation_with_an_interval_opens():
    found = unpickle(STORED / "evaluation.pickle")
    assert isinstance(found, Evaluation)
    stored = json.loads((STORED / "evaluation.json").read_text())
    assert_keeps(json.loads(found.to_json()), stored)
    assert stored["p_value"] == found.p_value
