"""Errors and warnings, with the options, columns and rows in their text kept as data."""

import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import NamedTuple, Self

from nbfast._base.options import public

SILENCED = ContextVar("silenced", default=False)
PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
MOST_NAMED = 5


class Option(NamedTuple):
    name: str
    value: object = None  # None names the option alone

    @property
    def shown(self) -> str:
        return f"{self.value:g}" if isinstance(self.value, float) else str(self.value)

    def __str__(self) -> str:
        value = f'"{self.value}"' if isinstance(self.value, str) else self.shown
        return self.name if self.value is None else f"{self.name}={value}"


class Column(NamedTuple):
    position: int
    title: str

    def __str__(self) -> str:
        return self.title


class Row(int):
    def __str__(self) -> str:
        return f"row {int(self)}"


class TableName(str):
    """The argument that holds a table, or "y"."""


class Remedy(NamedTuple):
    """Advice for a program. The command has its own for each kind."""

    kind: str
    text: str
    columns: Sequence[int] = ()

    def __str__(self) -> str:
        return self.text


class Message(str):
    """Its parts, joined. As an exception's argument, it lets the command name flags and a file's lines."""

    parts: tuple[object, ...]

    def __new__(cls, *parts: object) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = sum((part.parts if isinstance(part, Message) else (part,) for part in parts), ())
        return message


@public()
class DataWarning(UserWarning):
    """The data is probably not what it is taken for, so the result may mislead."""


@contextmanager
def silenced() -> Iterator[None]:
    """For folds, which would repeat each warning. Unlike `warnings.catch_warnings`, it is for one thread."""
    token = SILENCED.set(True)
    try:
        yield
    finally:
        SILENCED.reset(token)


def warn_caller(warning: Warning) -> None:
    """At the first line outside the package."""
    if SILENCED.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(PACKAGE):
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
