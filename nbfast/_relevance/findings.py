"""What `relevance` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nbfast._base.arrays import Bools, Floats, Subset
from nbfast._base.messages import some_of
from nbfast._base.options import public
from nbfast._base.text import format_table, printable
from nbfast._stored import relevance as storage
from nbfast._stored.selection import from_json, to_json

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 50
HEADER = "name", "q-value", "effect", "shows", "stand-ins"


@public()
@dataclass(frozen=True)
class Discovery:
    """A column that `relevance` found.

    Attributes
    ----------
    column, effect
        Its position, and in words the direction or shape of its link with the target.
    shows, partners
        "alone"; "beside" its partners, in an interaction; or "after" its partners, in what they leave
        unexplained.
    stand_ins
        Up to five columns that carry nearly the same information, the nearest first.
    """

    column: int
    effect: str
    shows: str
    partners: Subset
    stand_ins: Subset


@public()
@dataclass(frozen=True, repr=False, eq=False)
class Relevance:
    """Which columns are linked with the target.

    Attributes
    ----------
    names, p_values, q_values
        For each column of X. A q-value is the least false discovery rate at which the column is found. The
        p-value allows for all the ways in which the column was tested. Both are 1 where it was not tested.
    fdr, support
        The rate that was asked for, and whether each column is found at it.
    discoveries, features
        A `Discovery` for each column found, the surest first; and their positions.
    untested
        The constant columns, the ids and the covariates.
    notes
        Sentences on how the table was read, and on what was allowed for.
    """

    names: tuple[str, ...]
    p_values: Floats
    q_values: Floats
    fdr: float
    discoveries: tuple[Discovery, ...]
    untested: Subset
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        self.p_values.flags.writeable = self.q_values.flags.writeable = False

    @property
    def support(self) -> Bools:
        return self.q_values <= self.fdr

    @property
    def features(self) -> Subset:
        return tuple(found.column for found in self.discoveries)

    def __eq__(self, other: object) -> bool:
        return self.__getstate__() == other.__getstate__() if isinstance(other, Relevance) else NotImplemented

    def __repr__(self) -> str:
        return "\n".join(describe(self, "index", range(len(self.names))))

    def to_frame(self) -> pd.DataFrame:
        """One row for each column of X, under its position: those found first, the surest on top."""
        import pandas as pd

        def named(columns: Subset) -> tuple[str, ...]:
            return tuple(self.names[j] for j in columns)

        frame = pd.DataFrame({"name": self.names, "p_value": self.p_values, "q_value": self.q_values})
        details = [(d.effect, d.shows, named(d.partners), named(d.stand_ins)) for d in self.discoveries]
        found = pd.DataFrame(details, list(self.features), ["effect", "shows", "partners", "stand_ins"])
        return frame.assign(found=self.support).join(found).iloc[self._order].rename_axis("feature")

    @property
    def _order(self) -> list[int]:
        return list(dict.fromkeys([*self.features, *self.p_values.argsort(kind="stable").tolist()]))

    def to_json(self) -> str:
        """Strict JSON, which `from_json` of this and every later release reads."""
        return to_json(self.__getstate__())

    @classmethod
    def from_json(cls, text: str | bytes) -> Relevance:
        """Read what `to_json` wrote. Unknown keys are ignored."""
        result = cls.__new__(cls)
        result.__setstate__(from_json(text, storage.WHAT))
        return result

    def __getstate__(self) -> dict[str, Any]:
        discoveries = list(map(vars, self.discoveries))
        return storage.to_document(vars(self) | {"support": self.support, "discoveries": discoveries})

    def __setstate__(self, document: dict[str, Any]) -> None:
        fields = storage.from_document(document)
        vars(self).update(fields, discoveries=tuple(Discovery(**found) for found in fields["discoveries"]))
        self.__post_init__()


def describe(result: Relevance, heading: str, numbers: Sequence[int], most: int = MOST_SHOWN) -> list[str]:
    """The table, with the columns under these numbers, and the lines below it."""

    def named(columns: Subset) -> str:
        return some_of([result.names[j] for j in columns])

    rows = [
        [
            *(str(numbers[found.column]), result.names[found.column], shown(result.q_values[found.column])),
            *(found.effect, f"{found.shows} {named(found.partners)}".rstrip(), named(found.stand_ins)),
        ]
        for found in result.discoveries[:most]
    ]
    n_found, rate = len(result.discoveries), f"{100 * result.fdr:g}%"
    tested = f"of {len(result.names) - len(result.untested):,} at a false discovery rate of {rate}"
    if rows:
        lines = [format_table([heading, *HEADER], rows, left=[1, 3, 4, 5])]
        lines += [f"and {n_found - most:,} more, which the JSON and the report have"] * (n_found > most)
        lines.append(f"Found {n_found:,} {tested}: on average, at most that share of such a list is chance.")
        lines.append("A column may be found for being correlated with a cause, and not be one.")
    else:
        lines = [f"Found none {tested}. A weak link may need more rows to show."]
    return lines + list(map(printable, result.notes))


def shown(q_value: float) -> str:
    return f"{q_value:.2g}" if q_value >= 1e-99 else "<1e-99"
