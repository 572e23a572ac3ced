"""A file's bytes and text, within the size limits."""

import gzip
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from nbfast._base.limits import require_memory

MAX_BYTES = 256 * 2**20
MAX_CELLS = 50_000_000

# A table of numbers gives the detector few letters, and among all code pages it then picks exotic ones.
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp1251",
    "gb18030",
    "cp932",
]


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


def read_bytes(path: Path) -> bytes:
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        content = _read_bounded(file)  # A pipe has no size to check beforehand.
    if content.startswith(b"\x1f\x8b"):
        with parsing("gzip"), gzip.GzipFile(fileobj=io.BytesIO(content)) as unpacked:
            content = _read_bounded(unpacked)
    check_bytes(len(content))
    return content


def _read_bounded(file: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while content.tell() <= MAX_BYTES and (block := file.read(2**20)):
        content.write(block)
    return content.getvalue()


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, with every kind of line end as a line feed, and the name of its encoding."""
    encoding = (
        encoding or chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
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
