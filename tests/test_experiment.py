"""bench/experiment.py, and the figures that docs/how/experiment.md takes from it."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from shared import SHARED, needs_shared

ROOT = Path(__file__).resolve().parents[1]
SEVEN = ["wine", "wdbc", "sonar", "ionosphere", "glass", "ecoli", "vehicle"]


@pytest.fixture
def experiment(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("experiment")


def cells(text, first):
    """The other cells of each table row that starts with `first`."""
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines()]
    return [row[1:] for row in rows if row[0] == first]


def write_set(path):
    random = np.random.RandomState(0)
    y = np.arange(40) % 2
    X = random.uniform(size=(40, 5))
    X[:, 3] += 2 * y
    pd.DataFrame(X).assign(label=np.array(["no", "yes"])[y]).to_csv(path, index=False)
    return X, y


@needs_shared
def test_reference_means_on_the_seven_sets(experiment):
    sets = experiment.load_sets(SHARED / "data", SEVEN)
    results = experiment.run(sets, experiment.Reading("relative_radius", "match_full"), "pooled_auc")
    means = experiment.means_by_radius(results)
    assert [round(mean.auc_before, 3) for mean in means] == [0.930, 0.913, 0.882, 0.836]
    assert [round(mean.auc_after, 3) for mean in means] == [0.936, 0.921, 0.890, 0.850]


@needs_shared
def test_the_docs_hold_what_the_script_prints(experiment, capsys):
    experiment.main([str(SHARED / "data"), "--sets", *SEVEN])
    printed, page = (
        capsys.readouterr().out,
        (ROOT / "docs" / "how" / "experiment.md").read_text(encoding="utf-8"),
    )

    def figures(text, pattern):
        return sorted(re.sub(" +", " ", row) for row in re.findall(pattern, text, re.M))

    means = figures(printed, r"^\| \*\*mean\*\* +\| +(.*)")
    assert len(means) == 10 and means == figures(page, r"^\| `.*` \| (.*→.*)")
    summary = figures(printed, r"^\| `.* of 28.*")
    assert len(summary) == 4 and summary == figures(page, r"^\| `.* of 28.*")


def test_the_script_runs_on_the_bundled_sets_from_any_folder(tmp_path):
    command = [sys.executable, "-X", "utf8", "-W", "error", ROOT / "bench" / "experiment.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert "in-sample" in done.stdout
    # AUC and columns under four readings, and the empty share under the two with a fixed radius.
    assert [len(cells(done.stdout, name)) for name in ("iris", "wine", "wdbc", "**mean**")] == [10] * 4
    assert cells(done.stdout, "wine")[6][0].startswith("100% → ")


@pytest.mark.parametrize("option", ["radius", "relative_radius"])
def test_an_outcome_agrees_with_the_oracle(experiment, tmp_path, option):
    X, y = write_set(tmp_path / "made.csv")
    data = experiment.load_sets(tmp_path)["made"]
    outcome = experiment.measure(data, experiment.Reading(option, "no_gain"), 0.3, "pooled_auc")
    before, after = (oracle.score(X, y, on, criterion="pooled_auc", **{option: 0.3}) for on in (None, [3]))
    empty = [np.mean(oracle.counts(X, y, on, **{option: 0.3}).sum(axis=1) == 0) for on in (None, [3])]
    assert outcome == pytest.approx((before, after, 5, 1, *empty))


def test_sets_picks_files_of_the_folder(experiment, tmp_path, capsys):
    for name in ("a.csv", "b.csv.gz", "c.csv"):
        write_set(tmp_path / name)
    experiment.main([str(tmp_path), "--sets", "b", "c", "--criterion", "auc"])
    printed = capsys.readouterr().out
    assert [bool(cells(printed, name)) for name in "abc"] == [False, True, True]
    assert 'criterion="auc"' in printed


def test_findings_count_ties_as_neither_gain_nor_fall(experiment):
    def row(before, after):
        return [experiment.Outcome(*aucs, 10, 2, 0, 0) for aucs in zip(before, after, strict=True)]

    results = {
        "a": row([0.9, 0.8, 0.7, 0.6], [0.9, 0.9, 0.8, 0.7]),
        "b": row([0.5, 0.6, 0.7, 0.8], [0.9, 0.8, 0.7 + 1e-15, 0.66]),
    }
    assert experiment.findings(results) == {
        "runs where AUC rises": "5 of 8",
        "runs where it drops": "1 of 8",
        "mean gain": "+0.095",
        "columns kept": "20%",
        "sets falling, before": "1 of 2",
        "sets falling, after": "1 of 2",
    }


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "holds no .csv"),
        ("", [], "cannot read the sets"),
        ("a,label\n1,x\n2,x\n", [], "bad: y has only one class"),
        ("a,label\n1,x\n2,y\n", ["--sets", "other"], "no data set named other"),
    ],
)
def test_bad_input_stops_with_a_message(experiment, tmp_path, content, arguments, message):
    if content is not None:
        (tmp_path / "bad.csv").write_text(content)
    with pytest.raises(SystemExit, match=message):
        experiment.main([str(tmp_path), *arguments])
