"""Warnings that point at the caller's own line, and that the folds of a cross-validation do not repeat."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType

from nbfast._base.messages import Message

SILENCED = ContextVar("silenced", default=False)
PACKAGE = Path(__file__).parents[1]
MOST_NAMED = 5


class DataWarning(UserWarning):
    """The data is probably not what it is taken for, so the result may mislead."""

    __module__ = "nbfast"


@contextmanager
def silenced() -> Iterator[None]:
    """No warnings from this thread: unlike `warnings.catch_warnings`, it leaves the others alone."""
    token = SILENCED.set(True)
    try:
        yield
    finally:
        SILENCED.reset(token)


def warn_caller(warning: Warning) -> None:
    """The first one outside the package."""
    if SILENCED.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and Path(frame.f_code.co_filename).is_relative_to(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def warn_of_data(*parts: object) -> None:
    warn_caller(DataWarning(Message(*parts)))


def some_of(items: Sequence[object]) -> Message:
    parts = [part for item in items[:MOST_NAMED] for part in (", ", item)][1:]
    return Message(*parts, f" and {len(items) - MOST_NAMED:,} more" * (len(items) > MOST_NAMED))


def each_of(columns: Sequence[object]) -> Message:
    """The subject of one sentence for any number of columns."""
    return Message("each of " * (len(columns) > 1), some_of(columns))
