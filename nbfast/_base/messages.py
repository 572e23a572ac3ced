"""The text of errors and warnings, with the options, columns and rows in it kept as data."""

from collections.abc import Sequence
from typing import NamedTuple, Self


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
