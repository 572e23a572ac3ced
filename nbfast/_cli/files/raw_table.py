"""What every format is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

ALWAYS_MISSING = frozenset({"", "?"})
USUALLY_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<null>")
SHEET_ERRORS = frozenset({"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"})


class Row(NamedTuple):
    number: int
    cells: list[str]
    spans_lines: bool = False

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The length without trailing empty cells."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


@dataclass(kw_only=True)
class RawTable:
    """A file's columns, in its order, before their types are settled."""

    names: list[str]  # Empty where the file gives none.
    columns: list[NDArray[Any]]  # Each holds str objects, or float64 where the format stores numbers.
    form: list[str]  # Phrases that say how the file was read.
    row_numbers: Sequence[int]
    row_word: str = "row"
    encoding: str | None = None
    decimal: str | None = "."  # None when the cells do not tell.
    missing: tuple[str, ...] = ()
    always_missing: frozenset[str] = frozenset({""})  # Whatever --missing says.
    categorical: set[int] = field(default_factory=set)
    outputs: list[int] = field(default_factory=list)  # The columns that the file declares as targets.
    ignored: set[int] = field(default_factory=set)  # Those that it declares to be no attributes.
    row_weights: int | None = None  # The one of them that it declares as weights.
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.row_numbers:
            raise ValueError("the file has no data rows")
        self.given_names = list(self.names)
        given, taken, repeats = set(self.names), set(), []
        for index, name in enumerate(self.names):
            unique = name
            while not unique or unique in taken or (unique != name and unique in given):
                unique = f"{unique or 'column'}_{index + 1}"
            if name and unique != name:
                repeats.append(f"column {index + 1} repeats the name {name!r}; it is called {unique!r}")
            taken.add(unique)
            self.names[index] = unique
        if repeats:
            others = f"; {len(repeats) - 1:,} more repeat a name and get their numbers too"
            self.warnings.append(repeats[0] + others * (len(repeats) > 1))

    def find(self, column: str | int, flag: str) -> int:
        return find_column(self.names, column, flag, self.warnings)

    def find_all(self, lists: Iterable[str | int], flag: str) -> list[int]:
        return [self.find(column, flag) for given in lists for column in split_list(self.names, given)]

    def title(self, index: int) -> str:
        return column_title(self.names, index)

    def place(self, row: int, index: int) -> str:
        return f"{self.row_word} {self.row_numbers[row]}, {self.title(index)}"


def split_list(names: Sequence[str], given: str | int) -> Sequence[str]:
    """Commas separate columns, unless one has that very name."""
    return [str(given)] if given in names or str(given).strip() in names else str(given).split(",")


def find_column(names: Sequence[str], column: str | int, flag: str, warnings: list[str]) -> int:
    """Return the index of a column given by number or name."""
    text = str(column) if column in names else str(column).strip()
    if text.isdecimal() and 1 <= int(text) <= len(names):
        index = int(text) - 1
        if text in names and names[index] != text:
            warnings.append(f"{flag} {text} means {column_title(names, index)}, not the one named {text!r}")
        return index
    if text in names:
        return names.index(text)
    raise ValueError(
        f"{flag}: no column {text!r}; give a number from 1 to {len(names)} or one of {abridge(names)}"
    )


def column_title(names: Sequence[str], index: int) -> str:
    return f"column {index + 1}" + ("" if names[index] == f"column_{index + 1}" else f" ({names[index]!r})")


def abridge(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(" ".join(str(item).split()) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"
