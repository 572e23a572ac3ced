"""The layers import in one direction, and `help()` needs no manual."""

import ast
import dataclasses
import graphlib
import importlib.util
import inspect
import pickle
import re
import typing
from pathlib import Path

import pytest

import nbfast
from nbfast import metrics, plot
from nbfast._stored.old_names import OLD_NAMES, OldModules

PACKAGE = Path(nbfast.__file__).parent
LAYERS = [
    *("_base", "_kernels", "_data", "_stored", "metrics", "_targets", "_kinship", "_tables", "_search"),
    *(
        "_held_out",
        "_methods",
        "_functions",
        "_relevance",
        "_explanation",
        "_evaluation",
        "_estimators",
        "_comparison",
        "plot",
        "_cli",
    ),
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
    assert imported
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


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_pickle_names_the_public_module(name):
    assert pickle.loads(stored := pickle.dumps(PUBLIC[name])) is PUBLIC[name]
    assert b"._" not in stored


@pytest.mark.parametrize("module", OLD_NAMES)
def test_the_names_in_old_pickles_lead_to_the_public_ones(module):
    home = importlib.import_module(module.partition("._")[0])
    stand_in = importlib.util.module_from_spec(spec := OldModules().find_spec(module))
    spec.loader.exec_module(stand_in)
    for name in OLD_NAMES[module].split():
        assert (
            pickle.loads(f"c{module}\n{name}\n.".encode()) is getattr(home, name) is getattr(stand_in, name)
        )


@pytest.mark.parametrize("public", [nbfast.select_features, nbfast.NeighborhoodModel, metrics.recall])
def test_a_misspelled_option_is_refused(public):
    with pytest.raises(TypeError, match=f"{public.__name__}.. got an unexpected keyword argument 'n_job'"):
        public(n_job=2)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_type_checker_sees_the_options_that_a_call_takes(name):
    public = PUBLIC[name]
    written = inspect.signature(
        inspect.unwrap(public.__init__ if inspect.isclass(public) else public)
    ).parameters
    seen = written.keys() - {"self", "options"}
    if "options" in written:
        seen |= typing.get_args(written["options"].annotation)[0].__annotations__.keys()
    assert seen == inspect.signature(public).parameters.keys() or hasattr(public, "_fields")


def test_mypy_catches_a_misspelled_or_mistyped_option(tmp_path):
    api = pytest.importorskip("mypy.api")
    lines = [
        "import nbfast",
        "nbfast.select_features([[1]], [1], max_features=3, radius=0.1)",
        "nbfast.select_features([[1]], [1], max_feature=3)",
        "nbfast.NeighborhoodRegressor(threshold=0.5)",
        "nbfast.evaluate([[1]], [1], repeats='2')",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    (tmp_path / "mypy.ini").write_text("[mypy]\nfollow_imports = silent\nno_site_packages = true\n")
    (tmp_path / "nbfast").symlink_to(PACKAGE)
    printed = api.run(
        [str(tmp_path / "use.py"), f"--config-file={tmp_path}/mypy.ini", f"--cache-dir={tmp_path}"]
    )[0]
    assert re.findall(r"use.py:(\d): error", printed) == ["3", "4", "5"]


def test_no_imports_go_in_a_circle():
    """Those inside functions and those for types count too."""
    imports = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): set(_imported_by(path))
        for path in PACKAGE.rglob("*.py")
        if path.name != "__init__.py"
    }
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) >= len(imports)


def _imported_by(path):
    folder = path.relative_to(PACKAGE.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = folder[: len(folder) - node.level + 1] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def test_only_the_targets_ask_which_kind_a_target_is():
    sources = (path for path in PACKAGE.rglob("*.py") if "_targets" not in path.parts)
    asking = r"isinstance\([^()]*\b(Classes|Numbers)\b|_targets\.numbers\.(target|loss)"
    assert [path.name for path in sources if re.search(asking, path.read_text(encoding="utf-8"))] == []
