"""Dates, times of day and durations, as seconds on an axis."""

import datetime as dt
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Labels

EPOCH, SECOND = np.datetime64(0, "s"), np.timedelta64(1, "s")
NUMBERS, DURATIONS = "numbers", "durations or times of day"
DATES, ZONED_DATES = "dates without a time zone", "dates with a time zone"


def kind_of_time(cell: object) -> str | None:
    if isinstance(cell, dt.date | np.datetime64) or hasattr(cell, "start_time"):  # a pandas Period
        return "dates"
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return "durations"
    return "times of day" if isinstance(cell, dt.time) else None


def axis_of(cell: object) -> str:
    """Values lie on one axis if this is the same."""
    if (kind := kind_of_time(cell)) == "dates":
        return ZONED_DATES if getattr(cell, "tzinfo", None) else DATES
    return DURATIONS if kind else NUMBERS


def to_seconds(times: Labels) -> Floats:
    """Of datetime64 or timedelta64, with NaN for NaT. Every unit gives the same numbers."""
    if times.dtype.kind == "M":
        times = times - EPOCH
    elif np.datetime_data(times.dtype)[0] in "YM":  # NumPy converts these only on request
        times = times.astype("m8[s]")
    whole = times.astype("m8[s]")
    return np.asarray(whole / SECOND + (times - whole) / SECOND)


def seconds_of(cell: Any) -> float:
    """A date counts from 1970, in UTC if it has a zone, and a time of day from midnight."""
    cell = getattr(cell, "start_time", cell)
    if hasattr(cell, "to_numpy"):  # pandas' own scalars, which may have nanoseconds
        cell = cell.to_numpy()
    if isinstance(cell, np.generic):
        return float(to_seconds(np.asarray(cell)))
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(dt.date(1970, 1, 1), cell)
    if isinstance(cell, dt.date):
        moment = comparable(cell)
        cell = moment - dt.datetime(1970, 1, 1, tzinfo=moment.tzinfo and dt.UTC)
    return float(cell.days * 86_400 + cell.seconds + cell.microseconds / 1e6)


def comparable(label: Any) -> Any:
    """As a builtin that equals the same label in any other container, or unit of time."""
    if isinstance(label, np.datetime64 | np.timedelta64):
        coarse = label.astype(f"{label.dtype.kind}8[us]")
        return coarse.item() if coarse == label else label
    if isinstance(label, dt.date) and not isinstance(label, dt.datetime):
        return dt.datetime(label.year, label.month, label.day)
    return label.item() if isinstance(label, np.generic) else label
