"""The layers import in one direction, and `help()` needs no manual."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import nbfast
from nbfast import metrics, plot

PACKAGE = Path(nbfast.__file__).parent
LAYERS = [
    "_base",
    "_kernels",
    "_data",
    "metrics",
    "_radius",
    "_soft",
    "_selection",
    "_estimators",
    "plot",
    "_cli",
]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (nbfast, metrics, plot)
    for name in module.__all__
    if name not in ("__version__", "DataWarning", "RadiusWarning")
}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    sources = [path.read_text(encoding="utf-8") for path in (PACKAGE / layer).rglob("*.py")]
    imported = set(re.findall(r"(?:from|import) nbfast\.(\w+)", "".join(sources)))
    assert layer in imported
    assert imported.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :])


@pytest.mark.parametrize("name", PUBLIC)
def test_help_explains_every_option(name):
    public = PUBLIC[name]
    doc = inspect.getdoc(public)
    is_result = dataclasses.is_dataclass(public) or hasattr(public, "_fields")
    pattern = r"\b{}\b" if is_result else r"^{}\n    \S"
    options = inspect.signature(public).parameters
    assert [option for option in options if not re.search(pattern.format(option), doc, re.M)] == []
    assert "docs/" not in doc
