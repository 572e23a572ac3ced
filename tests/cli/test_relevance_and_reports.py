import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from command_line import run

import nbfast

NASTY = '<script>alert("x")</script><img src=//a.invalid>&amp;'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def file(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(160, 5)), columns=["age", NASTY, "aged", "d", "e"])
    table["aged"] += 2 * table.age
    table["sex"] = random.choice(["f", "m", "M"], 160)
    table["<b>"] = np.where(table.age + table[NASTY] > 0, "<i>", "no")
    table.to_csv(tmp_path / "a&b.csv", index=False)
    return tmp_path / "a&b.csv"


def test_the_command_gives_the_functions_result(file, tmp_path):
    X = pd.read_csv(file)
    y = X.pop("<b>")
    found = run(
        "relevance", file, "--json", "--covariates", "age", "--fdr", "0.05", "--output", tmp_path / "o.csv"
    )
    result = nbfast.Relevance.from_json(found.out)
    assert result.features == nbfast.relevance(X, y, covariates=["age"], fdr=0.05).features == (1,)
    assert json.loads(found.out)["data"]["rows"] == 160
    assert pd.read_csv(tmp_path / "o.csv").columns.tolist() == [NASTY, "<b>"]
    assert "Found 3 of 6 at a false discovery rate of 10%" in run("relevance", file).out


@pytest.mark.parametrize("flag", ["--groups", "--covariates"])
def test_numbered_patients_with_a_pair_of_rows_show_their_markers(flag, tmp_path):
    random, patients, is_tumor = np.random.default_rng(0), np.arange(30).repeat(2), np.arange(60) % 2
    X = 3 * random.normal(size=(30, 20))[patients] + random.normal(size=(60, 20))
    X[:, :3] += 3 * is_tumor[:, None]
    table = pd.DataFrame(X).add_prefix("c").assign(patient_id=patients + 1, is_tumor=is_tumor)
    table.to_csv(tmp_path / "pairs.csv", index=False)
    found = run("relevance", tmp_path / "pairs.csv", flag, "patient_id", "--json")
    assert set(nbfast.Relevance.from_json(found.out).features) == {0, 1, 2}


def test_its_errors_name_flags(file):
    assert "--fdr must be above 0" in run("relevance", file, "--fdr", "0").error
    assert "is the target" in run("relevance", file, "--covariates", "7").error
    assert "So few can show little" in run("relevance", file, "--groups", "sex").out


@pytest.mark.parametrize("command", ["select", "relevance", "evaluate", "fit"])
def test_a_report_is_one_file_in_which_text_stays_text(command, file, tmp_path):
    model = ["--model", tmp_path / "m"] * (command == "fit")
    assert run(command, file, "--report", tmp_path / "r.html", *model).status == 0
    page = Page(tmp_path / "r.html")
    assert page.tags.isdisjoint({"script", "b", "i", "a", "link"})
    assert [source[:22] for source in page.sources] == ["data:image/png;base64,"] * {
        "relevance": 1,
        "select": 2,
    }.get(command, 4)
    text = "|".join(page.texts)
    assert NASTY in text and "<b> in a&b.csv" in text and "rows|160" in text
    assert "look alike" in text
    assert ("q-value" if command == "relevance" else "Held-out") in text


def test_a_report_replaces_nothing_unasked(file, tmp_path):
    (report := tmp_path / "r.html").write_text("mine")
    assert "give --force" in run("select", file, "--report", report).error
    assert "must end in one of .html" in run("select", file, "--report", tmp_path / "r.txt").error
    assert (
        "is the model's file"
        in run("fit", file, "--report", tmp_path / "m.html", "--model", tmp_path / "m.html").error
    )
    assert report.read_text() == "mine"
    assert run("relevance", file, "--report", report, "--force").status == 0
