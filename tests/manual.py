"""The manual's pages, and a way to run their examples in turn."""

import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from nbfast._cli import flags, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)


def run_examples(text):
    """In the current folder. Yields each block of output that the page shows, and what its example printed.

    A command whose file no example has made is only parsed.
    """
    namespace, printed = {"__name__": "__main__"}, StringIO()
    for block in BLOCK.finditer(text):
        if block[1] == "text":
            yield block, printed.getvalue()
        with redirect_stdout(printed := StringIO()), redirect_stderr(printed):
            if block[1] == "python":
                exec(block[2], namespace)
            for line in re.findall(r"^nbfast (.*)", block[2].replace("\\\n", ""), re.M) * (block[1] == "sh"):
                if Path(flags.parse(arguments := shlex.split(line))["file"]).exists():
                    assert main(arguments) == 0, printed.getvalue()
