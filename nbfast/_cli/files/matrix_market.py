"""Matrix Market, with the lists of genes and barcodes that 10x Genomics puts beside it."""

import re
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import IO

from .delimited import split_at_tabs
from .raw_table import RawTable, abridge
from .source import check_cells, decode, parsing, read_bytes

_CELL_BYTES, _BLOCK = 40, 2**20
_IN_NUMBERS = b"0123456789.+-eE \t\r\nNaAnIifFty"  # with NaN and Infinity
_LIST = re.compile(r"(?i)^(.*?)[._-]*(barcodes|features|genes)\.(?:tsv|txt)(?:\.gz)?$")


def matrix_in(folder: Path) -> Path:
    if len(found := sorted(path.name for path in folder.glob("[!.]*.mtx*"))) != 1:
        problem = f"several matrices; name one of {abridge(found)}" if found else "no matrix.mtx; name a file"
        raise ValueError(f"{folder} is a folder with {problem}")
    return folder / found[0]


def lists_beside(path: Path) -> list[Path]:
    """Those in a folder, or in that of a Matrix Market file."""
    files = path.glob("*") if path.is_dir() else path.parent.glob("*") if ".mtx" in path.name.lower() else ()
    return sorted(file for file in files if _LIST.match(file.name))


def read_matrix_market(file: IO[bytes], path: Path) -> RawTable:
    from scipy.io import mminfo, mmread

    with parsing("Matrix Market"):
        *shape, n_filled, _, field, symmetry = mminfo(_for_scipy(file))
    n_filled *= 1 if symmetry == "general" else 2
    check_cells(n_filled, memory=n_filled * _CELL_BYTES)
    if field == "complex":
        raise ValueError("the matrix holds complex numbers")
    if ".mtx" not in path.name.lower():
        raise ValueError("the file is a Matrix Market; end its name in .mtx, so that its lists can be found")
    prefix = re.sub(r"(?i)(matrix)?\.mtx.*", "", path.name)  # GEO's is as in GSM123_liver_
    barcodes, genes = _read_list(path, prefix, "barcodes"), _read_list(path, prefix, "features", "genes")
    if barcodes is None:
        raise ValueError(
            f"the file is a Matrix Market of {shape[0]:,} x {shape[1]:,}, with no ids and no labels; put "
            f"{prefix}barcodes.tsv beside it, with one id a line, and give --samples for the labels"
        )
    is_turned = len(barcodes) == shape[1]  # as 10x has it
    n_genes = shape[0 if is_turned else 1]
    if len(barcodes) not in shape or (genes is not None and len(genes) != n_genes):
        listed = f"{len(barcodes):,} barcodes" + ("" if genes is None else f" and {len(genes):,} genes")
        remedy = "they need a line for each, and no header"
        raise ValueError(f"the matrix is {shape[0]:,} x {shape[1]:,}, but its lists have {listed}; {remedy}")
    with parsing("Matrix Market"):
        matrix = mmread(_for_scipy(file), spmatrix=False)
    names = [""] * n_genes if genes is None else ["".join(cells[1:2]) or cells[0] for cells in genes]
    table = RawTable.of_matrix(matrix.T if is_turned else matrix, names, "Matrix Market")
    table.warnings += [f"the columns have no names, as there is no {prefix}features.tsv"] * (genes is None)
    table.attach_ids([cells[0] for cells in barcodes], {})
    return table


def _read_list(matrix: Path, prefix: str, *kinds: str) -> list[list[str]] | None:
    for path in lists_beside(matrix):
        (owner, kind), *_ = _LIST.findall(path.name)
        if owner == prefix.rstrip("._-") and kind.lower() in kinds:
            try:
                return [row.cells for row in split_at_tabs(decode(read_bytes(path)[0], None)[0])]
            except ValueError as error:
                raise ValueError(f"{path.name}: {error}") from error
    return None


def _for_scipy(file: IO[bytes]) -> object:
    """A stream that cannot seek, which would make SciPy abort the interpreter."""
    blocks = _checked_blocks(file)
    return SimpleNamespace(read=lambda _: next(blocks, b""))


def _checked_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """SciPy ignores what follows a number, even an integer's fraction, and crashes if no line end comes."""
    file.seek(0)
    yield re.sub(rb"(?i)(unsigned-)?integer", b"real", file.readline(_BLOCK))
    n_lines, block = 1, b"%"
    while block.startswith(b"%") or block.isspace():
        n_lines, block = n_lines + 1, file.readline(_BLOCK)
    yield b"%\n" * (n_lines - 2) + block  # SciPy's errors count the lines.
    while block := file.read(_BLOCK):
        if strays := block.translate(None, _IN_NUMBERS):
            line = n_lines + 1 + block.count(b"\n", 0, block.index(strays[:1]))
            raise ValueError(f"line {line} holds {chr(strays[0])!r}, which is no part of a number")
        n_lines += block.count(b"\n")
        yield block
    yield b"\n"
