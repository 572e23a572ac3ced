"""What a search returns: small plain data, with no training rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from nbfast._base.arrays import Subset
from nbfast._base.messages import Message, Option
from nbfast._base.options import public
from nbfast._base.text import format_table, printable
from nbfast._stored import selection as storage
from nbfast._targets.reading import WORDS
from nbfast._targets.target import Words

if TYPE_CHECKING:
    import pandas as pd

TIE = 1e-12  # scores this close count as equal
MOST_SHOWN = 20  # columns of a subset, when it is printed
LITTLE = 0.01  # of what a held-out score has over chance
UNCHECKED = "The rows, or the groups of a class, are too few to check this, so it may be chance."
NO_BETTER = "As far as held-out rows can tell, this subset is no better than chance."
NO_SIGNAL = "no_signal"
STOP_REASONS = {
    "no_gain": "no further step gains",
    "matched_full": "it matches all columns",
    "n_features": "it has the size asked for",
    "max_features": Message("it has reached ", Option("max_features")),
    "exhausted": "no candidate is left",
    "callback": "the callback said so",
    NO_SIGNAL: "no subset beats chance on held-out rows",
}


@public()
@dataclass(frozen=True, eq=False)
class Step:
    """One move of a search.

    Attributes
    ----------
    action, columns
        "add" or "remove", and the positions of the columns moved.
    score
        The score after the move.
    candidate_scores
        For each column of X, the score had it moved instead; NaN where it was no candidate.
    """

    action: str
    columns: tuple[int, ...]
    score: float
    candidate_scores: tuple[float, ...]

    def _key(self) -> tuple[object, ...]:
        scores = tuple(None if math.isnan(score) else score for score in self.candidate_scores)
        return self.action, self.columns, self.score, scores

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Step) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"Step(action={self.action!r}, columns={self.columns}, score={self.score:.6g})"


class Position(NamedTuple):
    """A subset, and the moves that led to it."""

    subset: Subset
    score: float
    steps: tuple[Step, ...]

    @property
    def size(self) -> int:
        return len(self.subset)

    @property
    def prefixes(self) -> list[Subset]:
        return [self.subset[: size + 1] for size in range(self.size)]

    def beats(self, other: Position, margin: float = 0.0) -> bool:
        return self.score > other.score + margin + TIE


@public()
@dataclass(frozen=True, repr=False)
class Selection:
    """The columns that a search chose, and how it came to them.

    Attributes
    ----------
    features, names
        The subset, in the order its columns came in; after a backward search, in column order. It is empty
        where the soft method finds nothing that beats chance.
    held_out_score
        The AUC, or the R² of a number, on rows that the search had not seen, where folds ran; otherwise None.
    curve
        Pairs of a size and its held-out score, from the smallest size on. It is empty unless held-out rows
        chose the size of a soft search.
    measure
        The name of that score: "AUC" or "R²".
    marks, marked_by
        From the soft method, with more than two classes: for each selected column, the name of the class that
        stands out most in it, and how: "high", "low", or by a category. Both are "" where no class does.
    recalls
        Likewise, where folds ran: for each class's name, the share of its held-out rows that went to it.
    scores, score, full_score
        The in-sample score of each prefix of `features`, the last of them, and that of all columns.
        They are optimistic.
    steps
        Each `Step` that led to the subset.
    stop_reason
        "no_gain", "matched_full", "n_features", "max_features", "exhausted", "callback", or "no_signal"
        where no subset beats chance on held-out rows.
    empty_share, full_empty_share
        The share of rows with no neighbor, on the subset and on all columns.
    constant
        The constant columns, which were ignored.
    left_out
        The ids, which were no candidates: each column's position, and the reason.
    notes
        Sentences on how the table was read, and on how far the result can be believed.
    settings
        The options that shaped the result, a function by its name.
    keeps_full_score, is_minimal
        Whether it scores as well as all columns; and, with a criterion that defines a reduct and no given
        size, whether none of its columns can be spared. A reduct is both.
    ranking, auc
        From the soft method: all columns, the best first, and with classes the subset's in-sample AUC.
    """

    features: tuple[int, ...]
    names: tuple[str, ...]
    scores: tuple[float, ...]
    score: float
    full_score: float
    steps: tuple[Step, ...]
    stop_reason: str
    empty_share: float
    full_empty_share: float
    constant: tuple[int, ...]
    settings: dict[str, Any]
    ranking: tuple[int, ...] = ()
    auc: float | None = None
    held_out_score: float | None = field(default=None, compare=False)
    left_out: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = field(default=(), compare=False)  # a model's search equals that of a selector
    is_minimal: bool | None = field(default=None, compare=False)
    curve: tuple[tuple[int, float], ...] = field(default=(), compare=False)
    measure: str = field(default="AUC", compare=False)
    marks: tuple[str, ...] = field(default=(), compare=False)
    marked_by: tuple[str, ...] = field(default=(), compare=False)
    recalls: dict[str, float] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        why = STOP_REASONS.get(self.stop_reason, self.stop_reason)
        ending = f"Selected {len(self.features)}, and stopped as {why} ({self.stop_reason})."
        constant = [f"Constant columns ignored: {len(self.constant)}."] if self.constant else []
        return "\n".join([*describe(self, "index", self.features, ending), *constant, *remarks(self)])

    @property
    def keeps_full_score(self) -> bool:
        return self.score >= self.full_score - TIE

    @property
    def _words(self) -> Words:
        return WORDS[self.settings.get("task", "classification")]

    def to_frame(self) -> pd.DataFrame:
        """One row for each selected column: its index, name, score so far, gain, and any marks."""
        import pandas as pd

        columns = {"feature": self.features, "name": self.names, "score": self.scores}
        marks = {"marks": self.marks, "marked_by": self.marked_by} if self.marks else {}
        return pd.DataFrame({**columns, "gain": _gains(self.scores), **marks})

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


def with_held_out(selection: Selection, score: float | None, has_signal: bool | None) -> Selection:
    """`has_signal` is None where the rows are too few to tell."""
    notes = {None: [UNCHECKED], False: [NO_BETTER], True: []}[has_signal]
    score = None if has_signal is None else score
    return replace(selection, held_out_score=score, notes=(*notes, *selection.notes))


def _gains(scores: tuple[float, ...]) -> list[float]:
    return [score - before for before, score in zip((math.nan, *scores), scores, strict=False)]


def describe(
    selection: Selection,
    heading: str,
    numbers: Sequence[int],
    ending: str,
    most: float = MOST_SHOWN,
    importances: Sequence[float] | None = None,
) -> list[str]:
    """The held-out score, the table with the columns under these numbers, and the lines below it.

    A model's importances, one for each column of X, take the place of the in-sample scores.
    """
    if not selection.features:
        return [
            f"No column is selected: none predicts held-out rows better than {selection._words.baseline}."
        ]
    held_out = selection.held_out_score
    lines = [] if held_out is None else [f"Held-out {selection.measure}: {held_out:.4f}", ""]
    lines += [_tabulate(selection, heading, numbers, most, importances), ending]
    if importances is not None:
        moved = "prediction" if selection.measure != "AUC" else "probabilities"
        lines.append(f"The importance is how far a column moves a row's {moved}, on average.")
    elif selection.auc is not None:
        lines.append("The log score is 0 for the class shares alone, and 1 for perfect votes.")
        lines[-1] += f" In-sample AUC: {selection.auc:.4f}." * (held_out is None)
    if selection.is_minimal is not None:
        keeps = "keeps the" if selection.keeps_full_score else "is no reduct, as it falls short of the"
        spare = "No column can be spared." if selection.is_minimal else "Pruning would spare a column."
        lines.append(f"It {keeps} score of all columns. {spare}")
    empty, full_empty = selection.empty_share, selection.full_empty_share
    if empty or full_empty:
        lines.append(f"Rows without a neighbor: {empty:.0%} ({full_empty:.0%} on all columns).")
    return lines + _describe_recalls(selection, most)


def _tabulate(
    selection: Selection,
    heading: str,
    numbers: Sequence[int],
    most: float,
    importances: Sequence[float] | None,
) -> str:
    table = {heading: list(map(str, numbers)), "name": list(selection.names)}
    order = list(range(len(numbers)))
    if importances is None:
        criterion, gains = selection.settings.get("criterion", "score"), _gains(selection.scores)
        table[f"in-sample {criterion}"] = [f"{score:.4f}" for score in selection.scores]
        table["gain"] = ["" if math.isnan(gain) else f"{gain:+.4f}" for gain in gains]
    else:
        own = [importances[j] for j in selection.features]
        digits = max(0, 2 - math.floor(math.log10(max(own) or 1)))  # three, of the largest
        table["importance"] = [f"{size:,.{digits}f}" for size in own]
        order.sort(key=lambda i: -own[i])
    if selection.marks:
        pairs = zip(selection.marks, selection.marked_by, strict=True)
        table["marks"] = [name and f"{name} ({how})" for name, how in pairs]
    rows = [[cells[i] for cells in table.values()] for i in order]
    if len(rows) > most:
        last_score = f"{selection.score:.4f}" * (importances is None)
        rows[int(most) - 5 :] = [["", f"and {len(rows) - int(most) + 5} more", last_score]]
    if importances is None:
        rows.append(["", "all columns", f"{selection.full_score:.4f}"])
    rows = [row + [""] * (len(table) - len(row)) for row in rows]
    return format_table(list(table), rows, left=[1, *[len(table) - 1] * bool(selection.marks)])


def _describe_recalls(selection: Selection, most: float) -> list[str]:
    """The worst classes first."""
    if not selection.recalls:
        return []
    worst, counts = sorted(selection.recalls.items(), key=lambda pair: pair[1]), Counter(selection.marks)
    rows = [[name, str(counts[name]), f"{recall:.0%}"] for name, recall in worst]
    if len(rows) > most:
        rows[int(most) - 5 :] = [[f"and {len(rows) - int(most) + 5} more", "", ""]]
    return ["", format_table(["class", "markers", "held-out recall"], rows, left=[0])]


def _describe_fewer(selection: Selection) -> list[Message]:
    """The smallest size on the curve that costs little, if there is one."""
    n_chosen = len(selection.features)
    reached = next((score for size, score in selection.curve if size >= n_chosen), None)
    if reached is None or selection.stop_reason == NO_SIGNAL:
        return []
    little = LITTLE * (reached - selection._words.score_by_chance)
    cheap = [(size, reached - score) for size, score in selection.curve if score >= reached - little]
    if not cheap or cheap[0][0] >= n_chosen:
        return []
    size, cost = cheap[0]
    lower = f"only {cost:.4f} lower" if cost >= 5e-5 else "no lower"
    found = f"With {size} in place of {n_chosen} columns, the held-out {selection.measure} is {lower}. "
    return [Message(found, "For so few, give ", Option("max_features", size), ".")]


def remarks(selection: Selection) -> list[Message]:
    lines = [*_describe_fewer(selection), *(Message(printable(note)) for note in selection.notes)]
    keep = Message("To use a column that was left out, list it in ", Option("fixed_features"), ".")
    return lines + [keep] * bool(selection.left_out)
