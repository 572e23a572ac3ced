"""What a search returns: small plain data, with no training rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nbfast._selection import storage
from nbfast._text import format_table

if TYPE_CHECKING:
    import pandas as pd

STOP_REASONS = {
    "no_gain": "no further step gains",
    "matched_full": "it matches all attributes",
    "n_features": "it has the size asked for",
    "max_features": "it has reached max_features",
    "exhausted": "no candidate is left",
    "callback": "the callback said so",
}


@dataclass(frozen=True, eq=False)
class Step:
    """One move of a search."""

    __module__ = "nbfast"  # pickles name the public path

    action: str  # "add" or "remove"
    columns: tuple[int, ...]
    score: float  # after the move
    candidate_scores: tuple[float, ...]  # for each column of X; NaN where it was no candidate

    def _key(self) -> tuple[object, ...]:
        scores = tuple(None if math.isnan(score) else score for score in self.candidate_scores)
        return self.action, self.columns, self.score, scores

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Step) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"Step(action={self.action!r}, columns={self.columns}, score={self.score:.6g})"


@dataclass(frozen=True, repr=False)
class Selection:
    """The attributes that a search chose, and how it came to them."""

    __module__ = "nbfast"

    features: tuple[int, ...]
    names: tuple[str, ...]
    scores: tuple[float, ...]  # of each prefix of `features`
    score: float
    full_score: float
    steps: tuple[Step, ...]
    stop_reason: str
    empty_share: float
    full_empty_share: float
    constant: tuple[int, ...]
    settings: dict[str, Any]

    def __repr__(self) -> str:
        criterion = str(self.settings.get("criterion", "score"))
        rows = [
            [str(j), name, f"{score:.4f}", "" if math.isnan(gain) else f"{gain:+.4f}"]
            for j, name, score, gain in zip(
                self.features, self.names, self.scores, self._gains(), strict=True
            )
        ]
        rows.append(["", "all attributes", f"{self.full_score:.4f}", ""])
        why = STOP_REASONS.get(self.stop_reason, self.stop_reason)
        lines = [
            format_table(["index", "attribute", criterion, "gain"], rows, left=[1]),
            f"Selected {len(self.features)}, and stopped as {why} ({self.stop_reason}).",
        ]
        if self.empty_share or self.full_empty_share:
            lines.append(
                f"Rows without a neighbor: {self.empty_share:.0%} "
                f"({self.full_empty_share:.0%} on all attributes)."
            )
        if self.constant:
            lines.append(f"Constant columns ignored: {len(self.constant)}.")
        return "\n".join(lines)

    def _gains(self) -> list[float]:
        return [score - before for before, score in zip((math.nan, *self.scores), self.scores, strict=False)]

    def to_frame(self) -> pd.DataFrame:
        """One row for each selected attribute: its index, its name, the score up to it, and its gain."""
        import pandas as pd

        return pd.DataFrame(
            {"feature": self.features, "name": self.names, "score": self.scores, "gain": self._gains()}
        )

    def to_json(self) -> str:
        """Strict JSON, with null for NaN, which `from_json` of this and every later release reads."""
        return storage.to_json(self.__getstate__())

    @classmethod
    def from_json(cls, text: str | bytes) -> Selection:
        """Read what `to_json` wrote. Unknown keys are ignored."""
        return cls._from_document(storage.from_json(text))

    @classmethod
    def _from_document(cls, document: Any) -> Selection:
        selection = cls.__new__(cls)
        selection.__setstate__(document)
        return selection

    def __getstate__(self) -> dict[str, Any]:
        return storage.to_document({**vars(self), "steps": [vars(step) for step in self.steps]})

    def __setstate__(self, document: dict[str, Any]) -> None:
        fields = storage.from_document(document)
        vars(self).update(fields, steps=tuple(Step(**step) for step in fields["steps"]))
