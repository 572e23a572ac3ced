"""What the user says about a file."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """One field per flag; None means inferred. A column is a name, or its number in the file from 1."""

    target: str | int | None = None
    drop: tuple[str | int, ...] = ()
    categorical: tuple[str | int, ...] = ()
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int = 0
    sheet: str | int | None = None
    variable: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if (self.skip_rows or 0) < 0 or self.skip_footer < 0:
            raise ValueError("--skip-rows and --skip-footer cannot be negative")
