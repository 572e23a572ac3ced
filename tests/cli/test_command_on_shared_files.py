"""Every file in ../shared/files through the command, against its row of SOURCES.md."""

import json
import re

import pytest
from command_line import run
from shared import SHARED, needs_shared

pytestmark = needs_shared
FILES = SHARED / "files"


def reading_of(name):
    row = next(
        line
        for line in (FILES / "SOURCES.md").read_text("utf-8").splitlines()
        if line.startswith(f"| {name} ")
    )
    return [cell.strip() for cell in row.split("|")[2:8]]


@pytest.mark.parametrize("name", sorted(path.name for path in FILES.glob("*") if path.suffix != ".md"))
def test_reading(name):
    rows, attributes, label, classes, row_id, missing = reading_of(name)
    total, numeric, _ = map(int, re.findall(r"\d+", attributes))
    target, row_id = re.match(r"\d*", label)[0], re.match(r"\d*", row_id)[0]
    flags = ["--drop", row_id] if row_id else []
    if target and int(target) != total + 1 + bool(row_id):
        assert "--target" in run("select", FILES / name, *flags).error
        flags += ["--target", target]
    if row_id:
        assert "Left out: " in run("select", FILES / name, *flags[2:], "--max-features", "1").out

    result = run("select", FILES / name, "--json", *flags)
    data = json.loads(result.out)["data"]
    assert (result.status, data["rows"], data["attributes"]) == (0, int(rows), total)
    assert data["classes"] == {label: int(count) for label, count in re.findall(r"(\S+): (\d+)", classes)}
    assert f"({numeric} numeric)" in result.err and f"missing cells: {missing}\n" in result.err
    assert f"(column {target or total + 1})" in result.err and not json.loads(result.out).get("left_out")
