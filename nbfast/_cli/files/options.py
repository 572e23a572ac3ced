"""What the user says about a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nbfast._data.numerals import is_number

from .raw_table import ALWAYS_MISSING

LAYOUT_OPTIONS = ("decimal", "header", "header_rows", "skip_rows", "skip_footer", "transpose")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """One field per flag; None means inferred. A column is a name, or its number in the file from 1."""

    target: str | int | None = None
    task: str | None = None
    groups: str | int | None = None
    weights: str | int | None = None
    order: str | bool | None = None
    covariates: Sequence[str | int] = ()
    samples: str | None = None
    id: str | None = None
    skip_unlabelled: bool = False
    drop: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    missing_as_category: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    header_rows: int | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    transpose: bool | None = None
    sheet: str | int | None = None
    variable: str | None = None
    # No flags, but what a model knows: the names that show a header, the categories that show a sample,
    # and what an unclear file means.
    known_names: Sequence[str] = ()
    known_categories: frozenset[object] = frozenset()
    usual_decimal: str | None = None
    usual_encoding: str | None = None
    # Nor these: the ids of a sample sheet, which show where the samples lie, and whether this is that sheet.
    known_ids: frozenset[str] = frozenset()
    is_sheet: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if (self.skip_rows or 0) < 0 or (self.skip_footer or 0) < 0:
            raise ValueError("--skip-rows and --skip-footer cannot be negative")
        if words := [text for text in self.not_missing if not is_number(text)]:
            raise ValueError(f"--not-missing takes a number, not {words[0]!r}")
        if self.header_rows is not None and (self.header_rows < 1 or self.header is False):
            raise ValueError("--header-rows is at least 1, and cannot go with --no-header")

    def markers(self, usual: Iterable[str]) -> tuple[str, ...]:
        """Of a missing value. To name one that is always missing is the way to turn the usual ones off."""
        return (*self.missing, *(usual if ALWAYS_MISSING.isdisjoint(self.missing) else ()))

    def refuse_others(self, kind: str, *heeded: str) -> None:
        """A flag that a format cannot obey is an error, so that nobody believes it was obeyed."""
        for name in ("encoding", "delimiter", *LAYOUT_OPTIONS, "sheet", "variable"):
            if name not in heeded and (value := getattr(self, name)) is not None and not self.is_sheet:
                flag = "--no-header" if value is False else f"--{name.replace('_', '-')}"
                raise ValueError(f"{flag} does not apply to this file, which is {kind}")
