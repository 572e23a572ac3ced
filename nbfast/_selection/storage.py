"""The stored form of a selection: one document of builtins, for JSON and for pickles alike."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

from nbfast._base.limits import MAX_COLUMNS

FORMAT_VERSION = 3
Reader = Callable[[Any], Any]


def _of_type(kind: type, description: str) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not kind:
            raise ValueError(f"is not {description}")
        return value

    return read


_text = _of_type(str, "text")
_mapping = _of_type(dict, "an object")


def _index(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError("is not a column index")
    return value


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) <= 1.7976931348623157e308:
        raise ValueError("is not a finite number")
    return float(value)


def _action(value: Any) -> str:
    if value not in ("add", "remove"):
        raise ValueError('is neither "add" nor "remove"')
    return str(value)


def _list_of(read: Reader) -> Reader:
    def read_list(values: Any) -> tuple[Any, ...]:
        items = _of_type(list, "a list")(values)
        try:
            return tuple(map(read, items))
        except ValueError as error:
            raise ValueError(f"has an item that {error}") from None

    return read_list


def _optional(read: Reader) -> Reader:
    return lambda value: None if value is None else read(value)


def _reasons(pairs: Any) -> dict[int, str]:
    reasons = _list_of(_record({"column": _index, "reason": _text}))(pairs)
    return {pair["column"]: pair["reason"] for pair in reasons}


def _record(readers: Mapping[str, Reader]) -> Reader:
    def read_record(document: Any) -> dict[str, Any]:
        fields = {}
        for key, read in readers.items():
            if key not in _mapping(document):
                raise ValueError(f"lacks the key {key!r}")
            try:
                fields[key] = read(document[key])
            except ValueError as error:
                raise ValueError(f"has a key {key!r} that {error}") from None
        return fields

    return read_record


_read_step = _record(
    {
        "action": _action,
        "columns": _list_of(_index),
        "score": _number,
        "candidate_scores": _list_of(lambda score: math.nan if score is None else _number(score)),
    }
)
_read_selection = _record(
    {
        "features": _list_of(_index),
        "names": _list_of(_text),
        "scores": _list_of(_number),
        "score": _number,
        "full_score": _number,
        "steps": _list_of(_read_step),
        "stop_reason": _text,
        "empty_share": _number,
        "full_empty_share": _number,
        "constant": _list_of(_index),
        "settings": _mapping,
    }
)
# The fields that each later format adds: how each is read, and its value in an earlier format.
ADDED: dict[int, dict[str, tuple[Reader, Any]]] = {
    2: {"ranking": (_list_of(_index), []), "auc": (_optional(_number), None)},
    3: {
        "held_out_score": (_optional(_number), None),
        "left_out": (_reasons, []),
        "notes": (_list_of(_text), []),
    },
}


def check_version(version: Any, known: int, what: str) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{what} is damaged: it has no valid format_version")
    if version > known:
        raise ValueError(
            f"{what} has format_version {version}, and this nbfast reads up to {known}; upgrade nbfast"
        )


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str):  # an option may be a NumPy string, from a grid of settings
        return str(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def to_document(fields: dict[str, Any]) -> dict[str, Any]:
    """In the earliest format that holds it all, so that as many releases as possible read it."""
    reasons = [{"column": j, "reason": reason} for j, reason in fields["left_out"].items()]
    document, version = plain(fields | {"left_out": reasons}), FORMAT_VERSION
    while version > 1 and all(document[name] == absent for name, (_, absent) in ADDED[version].items()):
        document = {name: value for name, value in document.items() if name not in ADDED[version]}
        version -= 1
    return {"format_version": version, **document}


def from_document(document: Any) -> dict[str, Any]:
    version: Any = document.get("format_version") if isinstance(document, dict) else None
    check_version(version, FORMAT_VERSION, "the selection")
    try:
        fields: dict[str, Any] = _read_selection(document)
        for since, added in ADDED.items():
            source = document if version >= since else {name: absent for name, (_, absent) in added.items()}
            fields |= _record({name: read for name, (read, _) in added.items()})(source)
    except ValueError as error:
        raise ValueError(f"the selection is damaged: it {error}") from None
    features, least = fields["features"], fields["stop_reason"] != "no_signal"
    if not least <= len(features) == len(set(features)) == len(fields["names"]) == len(fields["scores"]):
        raise ValueError("the selection is damaged: its features, names and scores do not pair up")
    steps = fields["steps"]
    # Both have an entry for every column. A search that made no step tells no width.
    widths = {len(fields["ranking"]), *(len(step["candidate_scores"]) for step in steps)} - {0}
    named = [j for key in ("features", "constant", "ranking", "left_out") for j in fields[key]]
    named += [j for step in steps for j in step["columns"]]
    if len(widths) > 1:
        raise ValueError("the selection is damaged: its steps disagree about the number of columns")
    if max(named, default=0) >= min(widths, default=MAX_COLUMNS):
        raise ValueError(f"the selection is damaged: it names column {max(named)}, which is out of range")
    return fields


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, allow_nan=False, default=str)  # a label may be bytes or a date


def from_json(text: str | bytes) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the selection is damaged: it is not valid JSON ({error})") from None
