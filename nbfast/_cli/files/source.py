"""A file's bytes and text, within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from nbfast._base.limits import require_memory

from .raw_table import abridge

MAX_BYTES = 256 * 2**20
MAX_CELLS = 50_000_000
ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
# What lies beside the table in an archive: folders, the systems' own files, and descriptions.
_NO_TABLE = re.compile(
    r"/$|(^|/)(\.[^/]*|thumbs\.db|desktop\.ini|index|readme[^/]*|licen[cs]e(\.txt)?)$|[-_.]names(\.txt)?$"
    r"|\.(md|pdf|docx?|rtf|html?|png|jpe?g|info)$",
    re.IGNORECASE,
)

# A table of numbers gives the detector few letters, and among all code pages it then picks exotic ones.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS = [*_UNICODE, "cp1252", "cp1251", "gb18030", "cp932"]


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise ValueError(f"the file holds, or unpacks to, more than the limit of {MAX_BYTES // 2**20} MiB")


def check_cells(count: int, memory: int = 0) -> None:
    if count > MAX_CELLS:
        raise ValueError(f"the table has more than the limit of {MAX_CELLS:,} cells")
    require_memory(memory, f"reading {count:,} cells", "use fewer rows or columns")


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn what a parser raises on a damaged file, which can be of any type, into a ValueError."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern styles and the like, not values.
            yield
    except MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ValueError(f"cannot read the file as {kind}: {cause}") from error


@contextmanager
def streaming(path: Path) -> Iterator[Any]:
    """A regular file, unpacked as it is read if it is gzipped."""
    with path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def read_bytes(path: Path) -> tuple[bytes, str | None]:
    """Return the table's bytes, and its name if it lay in a zip archive."""
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        content, member = _read_bounded(file), None  # A pipe has no size to check beforehand.
    check_bytes(len(content))
    if content.startswith(ZIP) and (member := _table_in_zip(content)):
        with parsing("zip"), zipfile.ZipFile(io.BytesIO(content)).open(member) as unpacked:
            content = _read_bounded(unpacked)
    for signature, module in _PACKED.items():
        if re.match(signature, content) and len(content) <= MAX_BYTES:
            with parsing(module.__name__), module.open(io.BytesIO(content)) as unpacked:
                content = _read_bounded(unpacked)
    check_bytes(len(content))
    if member and content.startswith(ZIP) and _table_in_zip(content):
        raise ValueError(f"the zip archive holds another, {member!r}; unpack it")
    return content, member


def _table_in_zip(content: bytes) -> str | None:
    """None for a workbook, which is a zip archive too."""
    with parsing("xlsx or zip"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
    if "[Content_Types].xml" in names:
        return None
    if "mimetype" in names:
        raise ValueError("OpenDocument files are not read; save it as .xlsx or .csv")
    tables = [name for name in names if not _NO_TABLE.search(name) or len(names) == 1]
    if len(tables) != 1:
        found = abridge(tables or names)
        raise ValueError(f"the zip archive must hold one table, but has {found}; unpack it")
    return tables[0]


def _read_bounded(file: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while content.tell() <= MAX_BYTES and (block := file.read(2**20)):
        content.write(block)
    return content.getvalue()


def decode(content: bytes, encoding: str | None, usual: str | None = None) -> tuple[str, str]:
    """Return the text, with every kind of line end as a line feed, and the name of its encoding."""
    if encoding is None:
        encoding = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if usual and not (encoding or "").lower().startswith(("ascii", "utf")):  # the others are guesses
            encoding = usual
    if encoding is None:
        raise ValueError("the file is in no known format; if it is text, give --encoding")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"cannot read the file as {encoding!r} ({error}); check --encoding") from error
    if "\0" in text:
        raise ValueError(
            f"the file holds NUL characters, so it is damaged or not {encoding} text; check --encoding"
        )
    return text.removeprefix("\ufeff"), encoding.lower()
