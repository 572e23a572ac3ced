"""The stored form of a selection: one document of builtins, for JSON and for pickles alike."""

import json
import math
import sys
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from nbfast._base.limits import MAX_COLUMNS

FORMAT_VERSION = 4
# The keys that each later format adds, with the values that they take in an earlier one.
ADDED: dict[int, dict[str, Any]] = {
    2: {"ranking": [], "auc": None},
    3: {"held_out_score": None, "left_out": [], "notes": [], "is_minimal": None},
    4: {"curve": [], "measure": "AUC", "marks": [], "marked_by": [], "recalls": {}},
}
Place = Annotated[int, msgspec.Meta(ge=0)]
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class StoredStep(TypedDict):
    action: Literal["add", "remove"]
    columns: tuple[Place, ...]
    score: Finite
    candidate_scores: tuple[Finite | None, ...]


class StoredReason(TypedDict):
    column: Place
    reason: str


class StoredSelection(TypedDict):
    features: tuple[Place, ...]
    names: tuple[str, ...]
    scores: tuple[Finite, ...]
    score: Finite
    full_score: Finite
    steps: list[StoredStep]
    stop_reason: str
    empty_share: Finite
    full_empty_share: Finite
    constant: tuple[Place, ...]
    settings: dict[str, Any]
    ranking: tuple[Place, ...]
    auc: Finite | None
    held_out_score: Finite | None
    left_out: list[StoredReason]
    notes: tuple[str, ...]
    is_minimal: NotRequired[bool | None]
    curve: tuple[tuple[Place, Finite], ...]
    measure: str
    marks: tuple[str, ...]
    marked_by: tuple[str, ...]
    recalls: dict[str, Finite]


def check_version(document: Any, known: int, what: str) -> int:
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError(f"{what} is damaged: it has no valid format_version")
    if version > known:
        found = f"{what} has format_version {version}"
        raise ValueError(f"{found}, and this nbfast reads up to {known}; upgrade nbfast")
    return version


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str):  # an option may be a NumPy string, from a grid of settings
        return str(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def converted(document: Any, form: type, what: str) -> dict[str, Any]:
    try:
        return dict(msgspec.convert(document, form))
    except msgspec.ValidationError as error:
        raise ValueError(f"{what} is damaged: {error}") from None


def to_document(fields: dict[str, Any]) -> dict[str, Any]:
    reasons = [{"column": j, "reason": reason} for j, reason in fields["left_out"].items()]
    return {"format_version": FORMAT_VERSION, **plain(fields | {"left_out": reasons})}


def from_document(document: Any) -> dict[str, Any]:
    version = check_version(document, FORMAT_VERSION, "the selection")
    for since in range(version + 1, FORMAT_VERSION + 1):
        document = document | ADDED[since]
    fields = converted(document, StoredSelection, "the selection")
    if version < 4 and fields["settings"].get("task") == "regression":
        fields["measure"] = "R²"
    fields["left_out"] = {pair["column"]: pair["reason"] for pair in fields["left_out"]}
    for step in fields["steps"]:
        step["candidate_scores"] = tuple(math.nan if s is None else s for s in step["candidate_scores"])
    _check_columns(fields)
    return fields


def _check_columns(fields: dict[str, Any]) -> None:
    features, least = fields["features"], fields["stop_reason"] != "no_signal"
    if not least <= len(features) == len(set(features)) == len(fields["names"]) == len(fields["scores"]):
        raise ValueError("the selection is damaged: its features, names and scores do not pair up")
    if len(fields["marks"]) != len(fields["marked_by"]) or len(fields["marks"]) not in (0, len(features)):
        raise ValueError("the selection is damaged: its features and marks do not pair up")
    steps = fields["steps"]
    # Both have an entry for every column. A search that made no step tells no width.
    widths = {len(fields["ranking"]), *(len(step["candidate_scores"]) for step in steps)} - {0}
    named = [j for key in ("features", "constant", "ranking", "left_out") for j in fields[key]]
    named += [j for step in steps for j in step["columns"]]
    if len(widths) > 1:
        raise ValueError("the selection is damaged: its steps disagree about the number of columns")
    if max(named, default=0) >= min(widths, default=MAX_COLUMNS):
        raise ValueError(f"the selection is damaged: it names column {max(named)}, which is out of range")


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, allow_nan=False, default=str)  # a label may be bytes or a date


def from_json(text: str | bytes, what: str = "the selection") -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{what} is damaged: it is not valid JSON ({error})") from None
