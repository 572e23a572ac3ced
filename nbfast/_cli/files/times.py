"""How dates, times of day and durations are spelled. A format with types for them hands them over as text."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import NDArray

_CLOCK = r"\d+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"
_ZONE = r"(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?"
DATE = re.compile(
    rf"\d{{4}}(?:-\d\d-\d\d|/\d\d?/\d\d?)(?:[T ]{_CLOCK}{_ZONE})?|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
)
# A time of day, a duration as Python and pandas write it, or one of ISO 8601 without months and years.
SPAN = re.compile(rf"-?(?:\d+ days?,? \+?)?{_CLOCK}|-?\d+ days|-?P(?:\d+[WD]|(?:\d+D)?T(?:\d+[HM]|[\d.]+S)+)")


def parse_dates(texts: Sequence[str]) -> NDArray[Any]:
    """In UTC, and NaT for a day that does not exist."""
    plain = [text.replace(",", ".").replace("/", "-").removesuffix("UTC").rstrip() for text in texts]
    return pd.to_datetime(plain, format="ISO8601", utc=True, errors="coerce").tz_localize(None).to_numpy()


def parse_spans(texts: Sequence[str]) -> NDArray[Any]:
    plain = [re.sub(r",(?=\d)", ".", text) + ":00" * (text.count(":") == 1) for text in texts]
    return pd.to_timedelta(plain, errors="coerce").to_numpy()
