"""Writing to streams that may be ASCII only, full or closed."""

import os
import re
import sys
from contextlib import suppress
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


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
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)  # A file must not steer the terminal.
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError:
        # Python flushes again at exit, and would report the same failure in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
