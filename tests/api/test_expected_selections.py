"""Selections on real data that slow implementations and other people found."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from api_helpers import any_radius
from numpy.testing import assert_allclose
from shared import SHARED, load_shared, needs_shared
from sklearn.datasets import load_breast_cancer, load_wine

import nbfast

pytestmark = any_radius
BUNDLED = {"wine": load_wine, "wdbc": load_breast_cancer}
CASES = json.loads(Path(__file__).with_name("known_selections.json").read_text())
if SHARED.is_dir():
    CASES += [case for case in json.loads((SHARED / "expected.json").read_text()) if case not in CASES]
else:
    CASES.append(pytest.param({"data": "other sets", "options": {}}, marks=needs_shared))


def shifted_normals():
    """Noise in 64 columns; each of four classes has its own center in the first twelve."""
    random = np.random.RandomState(0)  # its streams are frozen, and the order of the draws matters
    labels = random.randint(0, 4, 10_000)
    noise = random.standard_normal((10_000, 64))
    centers = np.pad(0.8 * random.standard_normal((4, 12)), [(0, 0), (0, 52)])
    return noise + centers[labels], labels


@cache
def load(name):
    if name in BUNDLED:
        return BUNDLED[name](return_X_y=True)
    return shifted_normals() if name == "synthetic" else load_shared(name)


def describe(case):
    return "-".join([case["data"], *(f"{key}={value}" for key, value in case["options"].items())])


@pytest.mark.parametrize("case", CASES, ids=describe)
def test_expected_selection(case):
    selection = nbfast.select_features(*load(case["data"]), method="radius", **case["options"])
    assert list(selection.features) == case["features"]
    assert_allclose(selection.scores, case["scores"], rtol=0, atol=1e-10)
    assert_allclose(selection.full_score, case["full_score"], rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "radius", "order"),
    [
        ("wine", 0.02, [10, 7, 1]),
        ("wdbc", 0.08, [23, 22, 28, 26, 25, 8]),
        pytest.param("sonar", 0.24, [55, 1, 48, 12, 21, 26, 42, 17, 6], marks=needs_shared),
        pytest.param("ionosphere", 0.20, [1, 5, 19, 4, 30, 34, 25, 8, 3, 7, 14, 12], marks=needs_shared),
    ],
)
def test_orders_from_a_replication_of_hu_2008(isa, name, radius, order):
    selection = nbfast.select_features(*load(name), criterion="dependency", radius=radius)
    assert [j + 1 for j in selection.features] == order
