"""Writing to streams that may be ASCII only, full or closed."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from nbfast._base.text import printable


class UsageError(Exception):
    """The flags are wrong, whatever the file holds."""


def say(text: str) -> None:
    _write(sys.stdout, text)


def note(text: str) -> None:
    """To standard error, whose loss is no reason to stop."""
    with suppress(OSError):
        _write(sys.stderr, text)


def warn(message: str) -> None:
    note(f"nbfast: warning: {_one_line(message)}")


def fail(message: str, status: int) -> int:
    note(f"nbfast: error: {_one_line(message)}")
    return status


def shows_progress() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _one_line(message: str) -> str:
    return " ".join(message.splitlines())


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    text = printable(text, keep="\n")
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        error.filename = "standard output"  # Errors on the other stream are never shown.
        # Python flushes again at exit, and would report the same failure in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
