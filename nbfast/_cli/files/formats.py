"""Which reader a file goes to."""

from pathlib import Path

from .arff_keel import is_arff, read_arff
from .delimited import read_delimited
from .excel import read_excel
from .libsvm import is_libsvm, read_libsvm
from .matlab import read_matlab
from .options import LAYOUT_OPTIONS, ReadOptions
from .raw_table import RawTable, abridge
from .source import OLE, ZIP, decode, read_bytes


def read_raw_table(path: Path, options: ReadOptions) -> RawTable:
    content, member = read_bytes(path)
    table = _read(content, Path(member or path).suffix.lower(), options)
    table.form[:0] = [f"{member!r} in a zip archive"] * bool(member)
    return table


def _read(content: bytes, suffix: str, options: ReadOptions) -> RawTable:
    """Go by content: in this field .dat, .data and .txt say nothing of the format."""
    if content.startswith((ZIP, OLE)):
        options.refuse_others("a workbook", "sheet", *LAYOUT_OPTIONS)
        return read_excel(content, options)
    if content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        from .parquet import read_parquet  # pyarrow is slow to import.

        options.refuse_others("Parquet")
        return read_parquet(content)
    if content.startswith((b"MATLAB 5.0", b"MATLAB 7.3")) or suffix == ".mat":  # Version 4 has no signature.
        options.refuse_others("MATLAB", "variable", "transpose")
        return read_matlab(content, options)
    text, encoding = decode(content, options.encoding, options.usual_encoding)
    if is_arff(text):
        options.refuse_others("ARFF or KEEL", "encoding")
        table = read_arff(text)
    elif options.delimiter is None and is_libsvm(text):
        options.refuse_others("LIBSVM", "encoding")
        table = read_libsvm(text, options)
    else:
        options.refuse_others("delimited text", "encoding", "delimiter", *LAYOUT_OPTIONS)
        table = read_delimited(text, options)
    table.encoding = encoding
    if not (options.encoding or options.usual_encoding) and not encoding.startswith(("ascii", "utf")):
        sample = abridge([name for name in table.names if not name.isascii()], 3) or "the text"
        table.warnings.append(
            f"the encoding {encoding} is a guess; if {sample} looks garbled, give --encoding"
        )
    return table
