"""Users' names, as plain text of a size that a figure can hold."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from nbfast._base.text import printable

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
NAME_WIDTH = 32  # characters to a line
LEAD_IN = 6  # characters kept before the place where similar names differ


def shorten(name: object, lines: int = 2, width: int = NAME_WIDTH) -> str:
    """Wrapped; if that is not enough, the middle goes, as similar names tend to differ at an end."""
    text = printable(str(name), keep="\n")
    if len(text) <= width and "\n" not in text:
        return text
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    text, room = " ".join(text.splitlines()), lines * width
    if len(text) > room:
        head = (room - 1) // 2
        text = f"{text[:head]}…{text[head + 1 - room :]}"
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def shorten_apart(names: Iterable[object], lines: int = 2) -> list[str]:
    """Like `shorten`, but names that would come out the same lose their common start instead."""
    whole = [str(name) for name in names]
    alike = defaultdict(set)
    for name in whole:
        alike[shorten(name, lines)].add(name)
    texts = {}
    for text, group in alike.items():
        cut = len(os.path.commonprefix(list(group))) - LEAD_IN if len(group) > 1 else 0  # noqa: RUF071
        texts.update({name: shorten(f"…{name[cut:]}", lines) if cut > 0 else text for name in group})
    return [texts[name] for name in whole]


def count_lines(texts: Sequence[str]) -> int:
    return sum(text.count("\n") + 1 for text in texts)


def most_lines(texts: Sequence[str]) -> int:
    return max(text.count("\n") + 1 for text in texts)


def longest_line(texts: Sequence[str]) -> int:
    return max(len(line) for text in texts for line in text.split("\n"))
