"""The stored form of a `Relevance`: one document of builtins, for JSON and for pickles alike."""

from typing import Annotated, Any, Literal, TypedDict

import msgspec
import numpy as np

from nbfast._stored.selection import Place, check_version, converted, plain

FORMAT_VERSION = 1
WHAT = "the relevance"
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class StoredDiscovery(TypedDict):
    column: Place
    effect: str
    shows: Literal["alone", "after", "beside"]
    partners: tuple[Place, ...]
    stand_ins: tuple[Place, ...]


class StoredRelevance(TypedDict):
    names: tuple[str, ...]
    p_values: list[Share]
    q_values: list[Share]
    fdr: Share
    discoveries: list[StoredDiscovery]
    untested: tuple[Place, ...]
    notes: tuple[str, ...]


def to_document(fields: dict[str, Any]) -> dict[str, Any]:
    arrays = {name: value.tolist() for name, value in fields.items() if isinstance(value, np.ndarray)}
    return {"format_version": FORMAT_VERSION, **plain(fields), **arrays}


def from_document(document: Any) -> dict[str, Any]:
    check_version(document, FORMAT_VERSION, WHAT)
    fields = converted(document, StoredRelevance, WHAT)
    fields |= {name: np.array(fields[name]) for name in ("p_values", "q_values")}
    discoveries, n_columns = fields["discoveries"], len(fields["names"])
    named = [j for found in discoveries for j in found["partners"] + found["stand_ins"]]
    named += fields["untested"]
    found = np.flatnonzero(fields["q_values"] <= fields["fdr"]).tolist()
    if not (
        len(fields["p_values"]) == len(fields["q_values"]) == n_columns > max(named, default=0)
        and sorted(one["column"] for one in discoveries) == found
    ):
        raise ValueError(f"{WHAT} is damaged: its names, values and discoveries do not pair up")
    return fields
