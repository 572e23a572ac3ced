"""The LaTeX of a comparison holds the users' text as text, and fits the page."""

import re
import shutil
import string
import subprocess
from itertools import product

import numpy as np
import pytest

from nbfast import Comparison
from nbfast._comparison.entrants import EVERYTHING, USUAL

NASTY = r"a|b_c & 5% $\bad{$ [1]"
LETTERS = "".join(map(chr, [*range(0xA0, 0x180), *range(0x386, 0x3CF), *range(0x2010, 0x2027)]))
CASES = {
    "default": (["breast_cancer", "ionosphere", "wine"], USUAL),
    "many": ([f"set {i}" for i in range(90)], [f"method {i}" for i in range(25)]),
    "long": (["x" * 300, "a long name " * 12], ["W" * 200, "Pipeline(steps=[('scale', Scaler())]) " * 9]),
    "foreign": (
        ["δ-wine", "乳腺癌", "Ирис", "Größe ą ệ e\u0301 🙂"],
        ["δ=0.1", "邻域粗糙集", "عربي", "a\x1b\n"],
    ),
    "markup": ([NASTY, "[a]", "*b", "^^5cinput x", "!` -- \"''"], [r"\end{tabular}", string.punctuation]),
    "each letter": (["a"], [mark * 20 for mark in string.printable[:94]]),
    "accents": (re.findall(".{1,10}", LETTERS), ["a", "b"]),
}


def latex(sets, methods):
    methods, random = (*methods, EVERYTHING), np.random.default_rng(0)
    about = {"fold": 1, "judge": "SVM", "size": 1234, "seconds": 1234.5, "chosen": True}
    records = [
        {"dataset": name, "method": method, "score": random.random(), **about}
        for name, method in product(sets, methods)
    ]
    failure = {"dataset": "lost " + sets[0], "error": "no " + methods[0]}
    return Comparison._of([*records, failure], methods, "accuracy").to_latex()


def test_names_stay_text():
    text = latex([NASTY, "δ é 密--"], ["auc"])
    assert r"a\textbar{}b\_c \& 5\% \$\textbackslash{}bad\{\$ {[}1{]}" in text
    assert r"$\delta$ \'{e} \nbfastchar{密}{5BC6}-{}- & " in text
    assert text.startswith(r"\providecommand{\nbfastchar}")


def test_a_large_table_comes_in_parts_that_lose_nothing():
    sets, methods = CASES["many"]
    scores, found = latex(sets, methods).partition("Columns selected")[0], []
    for body in re.findall(r"\\begin{tabular}.*?\n(.*?)\\end{tabular}", scores, re.S):
        header, *rows = (line.removesuffix(r" \\").split(" & ") for line in re.findall(r".* \\\\", body))
        assert len(header) <= 5 and len(rows) < 36
        found += product([row[0] for row in rows if row[0] in sets], header[1:])
    assert sorted(found) == sorted(product(sets, [*methods, EVERYTHING]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("size", ["10pt", "12pt"])
@pytest.mark.parametrize("case", CASES)
def test_it_compiles_and_fits_the_page(case, size, tmp_path):
    (tmp_path / "tables.tex").write_text(latex(*CASES[case]), encoding="utf-8")
    paper = rf"\documentclass[{size}]{{article}}\begin{{document}}\input{{tables}}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert re.findall(r"^(?:!|Overfull|Missing character).*", log, re.M) == [] and done.returncode == 0
