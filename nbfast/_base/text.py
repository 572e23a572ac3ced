"""Plain-text tables."""

import unicodedata
from collections.abc import Collection, Sequence


def _width(text: str) -> int:
    """In terminal cells, of which an East Asian character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> str:
    """Columns are aligned right, but for those in `left`."""
    lines = [header, *rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def pad(j: int, cell: str) -> str:
        space = " " * (widths[j] - _width(cell))
        return cell + space if j in left else space + cell

    return "\n".join("  ".join(pad(j, cell) for j, cell in enumerate(line)).rstrip() for line in lines)
