"""GenePattern's pair: a GCT file of genes by samples, and a CLS file of the samples' labels."""

import re

import numpy as np

from .delimited import split_at_tabs
from .layout import from_candidate_rows
from .options import ReadOptions
from .raw_table import RawTable, abridge

_GCT = re.compile(r"#1\.[23]\s*\n(\d+)[ \t]+(\d+)(?:[ \t]+(\d+)[ \t]+(\d+))?[ \t]*\n")
_CLS = re.compile(r"\s*(?:\d+[ \t]+\d+[ \t]+1|#numeric)\s*\n#")


def is_gct(text: str) -> bool:
    return bool(_GCT.match(text))


def is_cls(text: str) -> bool:
    return bool(_CLS.match(text))


def read_gct(text: str, options: ReadOptions) -> RawTable:
    """Version 1.2 has one column of descriptions. 1.3 counts them, and its rows that describe the samples."""
    (sizes,) = _GCT.findall(text[:1000])[:1]
    n_genes, n_samples, n_descriptions, n_notes = map(int, sizes if sizes[2] else (*sizes[:2], 1, 0))
    rows, start = split_at_tabs(text)[2:], 1 + n_descriptions
    found = len(rows) - 1 - n_notes, rows[0].extent - start if rows else 0
    if found != (n_genes, n_samples):
        raise ValueError(
            f"line 2 announces {n_genes:,} genes and {n_samples:,} samples, but the file has "
            f"{max(0, found[0]):,} and {max(0, found[1]):,}; mend that line, unless the file is cut short"
        )
    notes = {
        row.cells[0]: (row.cells[start:] + [""] * n_samples)[:n_samples] for row in rows[1 : 1 + n_notes]
    }
    return from_candidate_rows(rows[0], rows[1 + n_notes :], notes, start, "GCT", options)


def read_cls(text: str) -> RawTable:
    first, second, *others = (line.strip() for line in text.split("\n") if line.strip())
    if first == "#numeric":
        profiles = re.findall(r"^#(.*)\n([^#]*)", "\n".join([second, *others]), re.MULTILINE)
        columns = {name.strip(): values.split() for name, values in profiles}
    else:
        labels = " ".join(others).split()
        if len(labels) != int(first.split()[0]):
            raise ValueError(
                f"the CLS file announces {first.split()[0]} samples, but has {len(labels)} labels"
            )
        columns = {"class": _named(labels, second[1:].split())}
    if len(lengths := set(map(len, columns.values()))) != 1:
        raise ValueError("the CLS file does not have as many numbers under each name")
    cells, rows = [np.array(values, object) for values in columns.values()], range(1, max(lengths) + 1)
    every = list(range(len(cells)))
    categorical = set() if first == "#numeric" else {0}
    return RawTable(list(columns), cells, ["CLS"], rows, categorical=categorical, sheet=every)


def _named(labels: list[str], names: list[str]) -> list[str]:
    """GSEA gives the names to the labels as those first occur, but GenePattern goes by their numbers."""
    used = list(dict.fromkeys(labels))
    if set(used) <= set(names):
        return labels
    are_unsorted = all(map(str.isdecimal, used)) and used != sorted(used, key=int)
    if len(used) != len(names) or are_unsorted:
        raise ValueError(
            f"the CLS file does not settle which of its labels {abridge(used)} is which of the classes "
            f"{abridge(names)}; write the classes' names in place of the labels"
        )
    return [names[used.index(label)] for label in labels]
