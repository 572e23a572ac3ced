"""What every format is read into."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbfast._base.limits import check_shape
from nbfast._data.numerals import format_number
from nbfast._data.sparse import is_sparse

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


@dataclass
class RawTable:
    """A file's columns, in its order, before their types are settled."""

    names: list[str]  # Empty where the file gives none.
    columns: list[NDArray[Any]]  # Each holds str objects, or floats as wide as the format stores them.
    form: list[str]  # Phrases that say how the file was read.
    row_numbers: Sequence[int]
    row_word: str = "row"
    last_number: int | None = None  # Of a text or a sheet, with any footer.
    encoding: str | None = None
    decimal: str | None = "."  # None when the cells do not tell.
    missing: tuple[str, ...] = ()  # The markers, with those of --missing.
    always_missing: frozenset[str] = frozenset({""})  # Whatever --missing says.
    categorical: set[int] = field(default_factory=set)
    value_labels: dict[int, dict[float, str]] = field(default_factory=dict)  # By column, and by code.
    outputs: list[int] = field(default_factory=list)  # The columns that the file declares as targets.
    ignored: set[int] = field(default_factory=set)  # Those that it declares to be no candidates.
    row_weights: int | None = None  # The one of them that it declares as weights.
    warnings: list[str] = field(default_factory=list)
    hint: str = ""  # For the end of any refusal.
    sparse: Any = None  # SciPy's CSC array. It holds the first columns, and leaves theirs in `columns` empty.
    sheet: list[int] = field(default_factory=list)  # The columns that describe the samples: no candidates.
    sheet_decimals: dict[int, str | None] = field(default_factory=dict)  # Those come from other files.
    ids: int | None = None  # The column that names the samples, if that is known.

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

    @classmethod
    def of_matrix(cls, matrix: Any, names: list[str], form: str) -> Self:
        """A sparse matrix stays sparse."""
        check_shape(matrix.shape[0], matrix.shape[1], "the table")
        rows, floats = range(1, matrix.shape[0] + 1), np.result_type(matrix.dtype, np.float32)
        if not is_sparse(matrix):
            return cls(names, list(matrix.T.astype(floats, order="C")), [form], rows)
        from scipy.sparse import csc_array

        (sparse := csc_array(matrix, dtype=floats)).sum_duplicates()
        return cls(names, [np.empty(0)] * len(names), [form, "sparse"], rows, sparse=sparse)

    @property
    def n_sparse(self) -> int:
        return 0 if self.sparse is None else int(self.sparse.shape[1])

    @property
    def goes_by_position(self) -> bool:
        """Whether it only describes samples, and does not name them, as a CLS file does."""
        return self.form[-1:] == ["CLS"]

    def cells(self, index: int) -> NDArray[Any]:
        return self.sparse[:, [index]].toarray().ravel() if index < self.n_sparse else self.columns[index]

    def keep_rows(self, rows: Sequence[int]) -> None:
        """In this order. A sheet may get a row of gaps, for -1."""
        places = np.array(rows, np.intp)
        for index in range(self.n_sparse, len(self.columns)):
            cells = self.columns[index] = self.columns[index][places]
            cells[places < 0] = "" if cells.dtype == object else np.nan
        self.sparse = None if self.sparse is None else self.sparse[places]
        self.row_numbers = [self.row_numbers[row] for row in rows]

    def attach(self, other: "RawTable", source: str = "") -> None:
        """Add the `sheet` of another table, whose rows are the same samples in the same order."""
        if (count := len(other.row_numbers)) != len(self.row_numbers):
            turn = "; if the samples lie in the columns, give --transpose" * (not self.sheet)
            raise ValueError(f"{source} has {count:,} samples, but the table {len(self.row_numbers):,}{turn}")
        markers = other.always_missing.union(other.missing)
        for index, own in enumerate(other.sheet, len(self.names)):
            cells = other.columns[own]
            self.columns.append(
                np.where(np.isin(cells, [*markers]), "", cells) if cells.dtype == object else cells
            )
            self.names.append(other.names[own])
            self.given_names.append(other.given_names[own])
            self.sheet.append(index)
            self.sheet_decimals[index] = other.decimal
            self.categorical |= {index} if own in other.categorical else set()
            self.ids = index if own == other.ids and self.ids is None else self.ids
        self.form += [f"with the samples of {source}"] * bool(source)
        self.warnings += other.warnings

    def attach_ids(self, ids: Sequence[str], notes: Mapping[str, Sequence[str]]) -> None:
        """The samples' ids, and any other columns of text that describe them."""
        cells = [np.array(column, object) for column in (ids, *notes.values())]
        sheet = RawTable(
            [name_for_ids(notes), *notes], cells, [], self.row_numbers, sheet=list(range(len(cells))), ids=0
        )
        self.attach(sheet)

    def id_column(self, beside: Sequence[str]) -> list[tuple[str, NDArray[Any]]]:
        """To open an output with, if the samples have ids and the columns `beside` it do not hold them."""
        if self.ids is None or {"id", self.names[self.ids]}.intersection(beside):
            return []
        return [("id", self.columns[self.ids])]

    def decimal_of(self, index: int) -> str | None:
        return self.sheet_decimals.get(index, self.decimal)

    def find(self, column: str | int, flag: str) -> int:
        """Return the index of a column given by number or name."""
        names = self.names
        text = str(column) if column in names else str(column).strip()
        if text.isdecimal() and 1 <= int(text) <= len(names):
            index = int(text) - 1
            if text in names and names[index] != text:
                self.warnings.append(f"{flag} {text} means {self.title(index)}, not the one named {text!r}")
            return index
        if len(places := [index + 1 for index, name in enumerate(names) if name == text]) > 1:
            raise ValueError(
                f"{flag}: the columns {abridge(places)} are named {text!r}; give the one's number"
            )
        if places:
            return places[0] - 1
        start = len(names) - len(self.sheet)
        known = f"a number from 1 to {len(names)} or one of {abridge(names[start:] + names[:start])}"
        raise ValueError(f"{flag}: no column {text!r}; give {known}")

    def find_all(self, lists: Iterable[str | int], flag: str) -> list[int]:
        """Commas separate columns, unless one has that very name."""
        found = list[int]()
        for given in map(str, lists):
            columns = [given] if given in self.names or given.strip() in self.names else given.split(",")
            found += (self.find(column, flag) for column in columns)
        return found

    def title(self, index: int) -> str:
        name = self.names[index]
        if index in self.sheet_decimals:
            return f"column {index + 1} ({name!r} of the samples)"
        return f"column {index + 1}" + ("" if name == f"column_{index + 1}" else f" ({name!r})")

    def place(self, row: int, index: int | None = None) -> str:
        column = "" if index is None else f", {self.title(index)}"
        if self.ids is not None and (name := as_text(self.columns[self.ids][row])):
            return f"sample {name!r}{column}"
        return f"{self.row_word} {self.row_numbers[row]}{column}"


@dataclass(frozen=True, eq=False)
class Source:
    """Columns for the library, and where the file has them, so that messages can speak of the file."""

    X: Any  # A DataFrame of float64, datetime64, timedelta64 and category columns, or a NamedSparse.
    table: RawTable
    indices: Sequence[int]  # Of the columns of X.
    target_index: int | None

    def title(self, position: int) -> str:
        return self.table.title(self.indices[position])

    @property
    def warnings(self) -> list[str]:
        return self.table.warnings


@contextmanager
def adding(hint: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{error}{hint}") from error


def name_for_ids(others: Container[str]) -> str:
    return "_id" if "id" in others else "id"


def abridge(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(" ".join(str(item).split()) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def as_text(value: object) -> str:
    if value is None:
        return ""
    return format_number(value) if isinstance(value, float) else str(value)
