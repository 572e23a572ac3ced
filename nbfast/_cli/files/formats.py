"""Which reader a file goes to. Those that bring a library are imported only for their own files."""

import io
import re
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from .arff_keel import is_arff, read_arff
from .delimited import read_delimited
from .genepattern import is_cls, is_gct, read_cls, read_gct
from .geo import is_geo, read_geo
from .libsvm import is_libsvm, read_libsvm
from .matrix_market import matrix_in, read_matrix_market
from .options import LAYOUT_OPTIONS, ReadOptions
from .raw_table import RawTable, abridge
from .source import OLE, ZIP, decode, parsing, read_bytes, streaming

_NOT_READ = {
    rb"\$FL[23]": "SPSS",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "SAS",
    rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]": "R",
    rb"ARROW1\0\0": "Feather",
    rb"SQLite format 3\0": "SQLite",
}
_HDF5, _MATRIX_MARKET = b"\x89HDF\r\n", b"%%MatrixMarket"
# Before Stata 13, a file starts with the format's number, the byte order, and a 1.
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")


def read_raw_table(path: Path, options: ReadOptions) -> RawTable:
    if path.is_dir():
        path = matrix_in(path)
    table = _stream(path, options) or _read_whole(path, options)
    table.missing = table.missing or tuple(options.missing)
    labels = path.with_name(re.sub(r"(?i)\.gct(\.\w+)?$", ".cls", path.name))
    if table.form[-1:] == ["GCT"] and options.samples is None and labels != path and labels.is_file():
        table.attach(read_raw_table(labels, ReadOptions()), labels.name)
    return table


def _stream(path: Path, options: ReadOptions) -> RawTable | None:
    """A sparse matrix is limited by its filled cells, and not by the bytes of its file."""
    if not path.is_file():  # A pipe cannot be read twice.
        return None
    with streaming(path) as file:
        with parsing("gzip"):
            start = file.read(len(_MATRIX_MARKET))
        # HDF5 is read by jumping about, which is very slow in a packed file.
        if start == _MATRIX_MARKET or (start.startswith(_HDF5) and isinstance(file, io.BufferedReader)):
            return _read_matrix(file, start, path, options)
    return None


def _read_whole(path: Path, options: ReadOptions) -> RawTable:
    content, member = read_bytes(path)
    name = re.sub(r"\.(gz|bz2|xz)$", "", (member or path.name).lower())
    if content.startswith((_HDF5, _MATRIX_MARKET)):
        table = _read_matrix(io.BytesIO(content), content, path.with_name(Path(member or path).name), options)
    else:
        table = _read(content, Path(name).suffix, options)
    table.form[:0] = [f"{member!r} in a zip archive"] * bool(member)
    return table


def _read_matrix(file: IO[bytes], start: bytes, path: Path, options: ReadOptions) -> RawTable:
    if start.startswith(_MATRIX_MARKET):
        options.refuse_others("Matrix Market")
        return read_matrix_market(file, path)
    if ".h5ad" not in path.name.lower():
        raise ValueError(
            "HDF5 files are not read, but for AnnData's .h5ad; save it as that, .csv or .parquet"
        )
    if not find_spec("anndata"):
        raise ImportError('this needs the extra [h5ad]; in a checkout of nbfast, run: pip install ".[h5ad]"')
    from .h5ad import read_h5ad

    options.refuse_others("AnnData", "variable")
    return read_h5ad(file, options)


def _read(content: bytes, suffix: str, options: ReadOptions) -> RawTable:
    """Go by content: in this field .dat, .data and .txt say nothing of the format."""
    if kind := next((kind for start, kind in _NOT_READ.items() if re.match(start, content)), None):
        raise ValueError(f"{kind} files are not read; save the table as .csv or .parquet")
    if content.startswith((ZIP, OLE)):
        from .excel import read_excel

        options.refuse_others("a workbook", "sheet", *LAYOUT_OPTIONS)
        return read_excel(content, options)
    is_stata = bool(_STATA.match(content)) or (suffix == ".dta" and b"\0" in content[:100])
    if is_stata or content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
        from .typed import read_parquet, read_stata

        options.refuse_others("Stata" if is_stata else "Parquet")
        return read_stata(content) if is_stata else read_parquet(content)
    if content.startswith((b"MATLAB 5.0", b"MATLAB 7.3")) or suffix == ".mat":  # Version 4 has no signature.
        from .matlab import read_matlab

        options.refuse_others("MATLAB", "variable", "transpose")
        return read_matlab(content, options)
    text, encoding = decode(content, options.encoding, options.usual_encoding)
    if is_arff(text):
        options.refuse_others("ARFF or KEEL", "encoding")
        table = read_arff(text)
    elif is_geo(text) and options.skip_rows is None:
        options.refuse_others("a GEO series matrix", "encoding", "decimal")
        table = read_geo(text, options)
    elif is_gct(text) and options.skip_rows is None:
        options.refuse_others("GCT", "encoding", "decimal")
        table = read_gct(text, options)
    elif is_cls(text):
        table = read_cls(text)
    elif options.delimiter is None and is_libsvm(text):
        options.refuse_others("LIBSVM", "encoding")
        table = read_libsvm(text, options)
    else:
        options.refuse_others("delimited text", "encoding", "delimiter", *LAYOUT_OPTIONS)
        table = read_delimited(text, options)
    table.encoding = encoding
    if not (options.encoding or options.usual_encoding) and not encoding.startswith(("ascii", "utf")):
        sample = abridge([name for name in table.names if not name.isascii()], 3) or "the text"
        remedy = f"if {sample} looks garbled, give --encoding"
        table.warnings.append(f"the encoding {encoding} is a guess; {remedy}")
    return table
