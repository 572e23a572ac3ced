"""Dates written as text, whose day and month may come in either order."""

import datetime as dt
import re
from collections.abc import Sequence

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
CENTURY_TURNS = 69  # of a year with two digits, as in POSIX

DATE = re.compile(
    r"(?P<day>\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/])(?:\d\d?|[a-z]{3})\3(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d\.\d\d\.\d\d"
    r"|(?:\d\d?\.? [a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?),? \d{4})"
    r"(?:,?[ T](?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_FIELD = re.compile(r"\w+")


def parse_date(text: str, order: str) -> dt.datetime | None:
    """None if it is no date. A year of four digits in front, or a month's name, overrides the order."""
    if not (found := DATE.fullmatch(text.strip())):
        return None
    parts = _FIELD.findall(found["day"].lower())
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4 or parts[1].isalpha():
        order = "ymd" if len(parts[0]) == 4 else "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) == 2:
        year = ("20" if int(year) < CENTURY_TURNS else "19") + year
    hour, _, rest = (found["clock"] or "0:00").partition(":")
    if found["half"]:
        hour = str(int(hour) % 12 + 12 * (found["half"].lower() == "pm"))
    month = next((str(i) for i, name in enumerate(MONTHS, 1) if name.startswith(month)), month)
    zone = (found["zone"] or "").upper().replace("UTC", "Z")
    try:
        return dt.datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{rest}{zone}")
    except ValueError:
        return None


def readings(texts: Sequence[str]) -> dict[str, list[dt.datetime | None]]:
    """By the order of day and month. Where that plays no part, the one reading is under the order ""."""
    fields = [_FIELD.findall(text) for text in texts]
    if all(len(first) > 2 or second.isalpha() for first, second, *_ in fields):
        return {"": [parse_date(text, "ymd") for text in texts]}
    firsts, _, lasts = (set(column) for column in zip(*(parts[:3] for parts in fields), strict=True))
    # Two digits in front may be a year too, if they vary less than the last two.
    may_be_years = all(len(last) <= 2 for last in lasts) and len(firsts) < len(lasts)
    orders = [order for order in ORDERS if order != "ymd" or may_be_years]
    return {order: [parse_date(text, order) for text in texts] for order in orders}
