"""Print what the package and its extras need; with --oldest, at the lowest versions declared."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for group in [project["dependencies"], *project["optional-dependencies"].values()]:
    for requirement in group:
        print(requirement.replace(">=", "==") if "--oldest" in sys.argv else requirement)
