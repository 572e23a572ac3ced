"""The manual's examples print what it shows, and its links lead somewhere."""

import re

import matplotlib.pyplot as plt
import pytest
from manual import PAGES, ROOT, run_examples

import nbfast

TEXTS = {path: path.read_text(encoding="utf-8") for path in [*PAGES, ROOT / "CHANGELOG.md"]}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def shapes(text):
    """Of its lines. Digits may differ between processors."""
    return [re.sub(r"[-+\d.,\s]+", " ", line).strip() for line in text.splitlines() if line.strip(". ")]


@pytest.mark.parametrize("page", [page for page in PAGES if "```python" in TEXTS[page]], ids=name_of)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    if "import anndata" in TEXTS[page]:
        pytest.importorskip("anndata")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    for shown, printed in run_examples(TEXTS[page]):
        assert printed and set(shapes(shown[2])) <= set(shapes(printed)), printed
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if page.parent.name == "guides"], ids=name_of)
def test_a_guide_has_an_example_and_its_output_before_its_first_section(page):
    opening = TEXTS[page].partition("\n## ")[0]
    assert "```python" in opening and re.search(r"```text|!\[", opening)


def test_the_changelog_starts_with_this_version():
    sections = re.findall(r"^## (.*)", TEXTS[ROOT / "CHANGELOG.md"], re.M)
    versions = [tuple(map(int, section.split("."))) for section in sections]
    assert sections[0] == nbfast.__version__ and versions == sorted(set(versions), reverse=True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", TEXTS[page], re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", TEXTS, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        linked = (page.parent / target).resolve() if target else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), (target, anchor)


def test_the_readme_links_every_page():
    assert [page for page in PAGES[1:] if f"({name_of(page)})" not in TEXTS[PAGES[0]]] == []
