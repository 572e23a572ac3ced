"""Sphinx's settings for `make docs`. Its source folder is the checkout, so links work as they do there."""

import importlib
import inspect
import re
from contextlib import redirect_stdout, suppress
from io import StringIO
from typing import Any

import nbfast
from nbfast._cli import main

project, release = "nbfast", nbfast.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "docs/contents"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build", "dist"]
myst_heading_anchors = 3
default_role = "code"
autodoc_typehints = "none"
python_maximum_signature_line_length = 100
html_theme = "furo"

COMMANDS = "select", "relevance", "evaluate", "fit", "predict", "compare"


def docstrings_of(module_name: str) -> str:
    module, entries = importlib.import_module(module_name), []
    for name in module.__all__:
        if inspect.isclass(item := getattr(module, name)):
            entries.append(
                f".. autoclass:: {module_name}.{name}\n   :members: {', '.join(own_members(item))}"
            )
        elif callable(item):
            entries.append(f".. autofunction:: {module_name}.{name}")
    directives = "\n\n".join(entry.removesuffix("\n   :members: ") for entry in entries)
    return f"## `{module_name}`\n\n```{{eval-rst}}\n{directives}\n```"


def own_members(kind: type) -> list[str]:
    """Its public methods and properties, without those that scikit-learn adds."""
    names = (name for base in kind.__mro__ if base.__module__.startswith("nbfast") for name in vars(base))
    public = {name: getattr(kind, name, None) for name in names if not re.match(r"_|set_\w+_request", name)}
    return sorted(
        name for name, item in public.items() if inspect.isroutine(item) or isinstance(item, property)
    )


def help_of(command: str) -> str:
    with redirect_stdout(StringIO()) as text, suppress(SystemExit):
        main([command, "--help"])
    return f"## `nbfast {command} --help`\n\n```text\n{text.getvalue()}```"


def fill_in(_app: Any, _page: str, source: list[str]) -> None:
    """The pages mark these places with comments, which a reader of the Markdown does not see."""
    source[0] = re.sub(r"<!-- docstrings: (\S+) -->", lambda found: docstrings_of(found[1]), source[0])
    source[0] = re.sub("<!-- help -->", lambda _: "\n\n".join(map(help_of, COMMANDS)), source[0])


def set_headings(_app: Any, _what: str, _name: str, _item: Any, _options: Any, lines: list[str]) -> None:
    """The entries under them are a definition list as they stand."""
    lines[:] = re.sub(r"^(\w+)\n-{3,}$", r".. rubric:: \1\n", "\n".join(lines), flags=re.M).split("\n")


def setup(app: Any) -> None:
    app.connect("source-read", fill_in)
    app.connect("autodoc-process-docstring", set_headings)
