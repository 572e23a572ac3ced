"""What `compare` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats

from nbfast._base.checks import check_choice
from nbfast._base.options import public
from nbfast._base.text import as_markdown, format_table
from nbfast._comparison.entrants import EVERYTHING
from nbfast._comparison.latex import as_latex

if TYPE_CHECKING:
    import pandas as pd

PLACE = ["dataset", "method", "fold"]
FIELDS = [*PLACE, "judge", "score", "size", "seconds", "radius", "features"]


@public()
@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare` found. Its methods take a judge's name; with None, they go by the mean of all judges.

    Attributes
    ----------
    results
        A frame with a row for each dataset, method, fold and judge: the held-out score, the subset's size and
        features, the seconds that selecting took, and the radius that a sweep chose.
    sweep
        The same, at every radius of a sweep.
    failures
        The dataset, method, fold and error of each cell that failed. That method has no results on that set.
    methods, scoring
        Their names.
    dependent
        The datasets whose rows resemble their neighbors, or are interpolated. Shuffled folds flatter those.
    """

    results: pd.DataFrame
    sweep: pd.DataFrame
    failures: pd.DataFrame
    methods: tuple[str, ...]
    scoring: str
    dependent: tuple[str, ...] = ()

    @classmethod
    def _of(
        cls,
        records: list[dict[str, Any]],
        methods: tuple[str, ...],
        scoring: str,
        dependent: tuple[str, ...] = (),
    ) -> Comparison:
        import pandas as pd

        every = pd.DataFrame(records, columns=[*FIELDS, "chosen", "error"]).astype({"radius": float})
        failures = every.loc[every["error"].notna(), [*PLACE, "error"]].reset_index(drop=True)
        sound = every.groupby(PLACE[:2]).filter(lambda cells: cells["error"].isna().all())
        if sound.empty:
            raise ValueError("nothing could be compared; on {dataset}: {error}".format(**failures.iloc[0]))
        sound = sound.astype({"fold": int, "size": int, "chosen": bool})
        results = sound.loc[sound["chosen"], FIELDS].reset_index(drop=True)
        sweep = sound.loc[sound["radius"].notna(), FIELDS].reset_index(drop=True)
        return cls(results, sweep, failures, methods, scoring, dependent)

    def table(self, value: str = "score", judge: str | None = None) -> pd.DataFrame:
        """The mean "score", "size" or "seconds" over the folds, by dataset and method; NaN if it failed."""
        check_choice("value", value, ("score", "size", "seconds"))
        check_choice("judge", judge, [None, *self.results["judge"].unique()])
        rows = self.results if judge is None else self.results[self.results["judge"] == judge]
        table = rows.pivot_table(value, "dataset", "method", sort=False)
        return table[[method for method in self.methods if method in table]]

    def ranks(self, judge: str | None = None) -> pd.DataFrame:
        """Each method's rank, from 1 for the best, on each dataset on which none failed."""
        return self.table("score", judge).dropna().round(12).rank(axis=1, ascending=False)

    def friedman(self, judge: str | None = None) -> tuple[float, float]:
        """The statistic and the p-value of Friedman's test. NaN with under three methods or two datasets."""
        ranks = self.ranks(judge).to_numpy()
        if ranks.shape[1] < 3 or len(ranks) < 2 or not np.ptp(ranks):
            return np.nan, np.nan
        found = stats.friedmanchisquare(*ranks.T)
        return float(found.statistic), float(found.pvalue)

    def post_hoc(self, judge: str | None = None) -> pd.DataFrame:
        """The p-value of Nemenyi's test for each pair of methods."""
        means = self.ranks(judge).mean()
        gaps = means.apply(lambda mean: abs(means - mean)) / self._rank_error()
        p_values: pd.DataFrame = gaps.apply(stats.studentized_range.sf, args=(len(means), np.inf))
        return p_values

    def critical_difference(self, alpha: float = 0.05) -> float:
        """Mean ranks that lie further apart differ by Nemenyi's test."""
        return float(stats.studentized_range.isf(alpha, self.ranks().shape[1], np.inf) * self._rank_error())

    def _rank_error(self) -> float:
        n_sets, n_methods = self.ranks().shape
        return float(np.sqrt(n_methods * (n_methods + 1) / (12 * (n_sets or np.nan))))

    def wins(self, against: str = EVERYTHING, judge: str | None = None) -> pd.DataFrame:
        """On how many datasets each method wins, ties and loses against this one."""
        scores = self.table("score", judge).round(12)
        check_choice("against", against, list(scores.columns))
        leads = scores.sub(scores[against], axis=0)
        return (leads > 0).sum().to_frame("wins").assign(ties=(leads == 0).sum(), losses=(leads < 0).sum())

    def to_markdown(self) -> str:
        """All tables, with their tests."""
        return "\n\n".join(map(as_markdown, self._lines())) + "\n"

    def to_latex(self) -> str:
        """The same, as plain LaTeX tables and paragraphs. A table too large for a page comes in parts."""
        return as_latex(self._lines())

    def __repr__(self) -> str:
        return "\n".join([*self._scores(None), *self._caveats()])

    def _lines(self) -> Iterator[str]:
        judges = list(self.results["judge"].unique())
        for judge in judges + [None] * (len(judges) > 1):
            yield from self._scores(judge)
        yield from ("Columns selected:", _tabulate(self.table("size"), ".1f"))
        yield from ("Seconds to select:", _tabulate(self.table("seconds"), ".3f"), *self._caveats())

    def _scores(self, judge: str | None) -> Iterator[str]:
        ranks, wins = self.ranks(judge), self.wins(last := self.table().columns[-1], judge)
        more = [["mean rank", *(f"{rank:.2f}" for rank in ranks.mean())]] * (len(ranks) > 0)
        more.append(["win/tie/loss", *("/".join(map(str, row)) for row in wins.to_numpy())])
        yield f"Held-out {self.scoring}, by {judge or 'the mean of the judges'}. Wins are against {last}."
        yield _tabulate(self.table("score", judge), ".4f", more)
        if not np.isnan((test := self.friedman(judge))[0]):
            yield (
                f"Friedman's test on {len(ranks)} datasets: chi-square {test[0]:.2f}, p = {test[1]:.3g}. "
                f"Nemenyi's critical difference at 5%: {self.critical_difference():.2f}."
            )

    def _caveats(self) -> Iterator[str]:
        for row in self.failures.drop_duplicates(PLACE[:2]).fillna({"method": "every method"}).itertuples():
            yield f"Failed: {row.method} on {row.dataset}: {row.error}"
        if self.dependent:
            named = ", ".join(self.dependent)
            yield f"Shuffled folds flatter the scores where rows depend on each other: {named}."


def _tabulate(table: pd.DataFrame, style: str, more: list[list[str]] | None = None) -> str:
    """The mean is over the datasets that all methods have."""
    rows = [*table.iterrows(), ("mean", table.dropna().mean())]
    cells = [[str(name), *("-" if np.isnan(x) else format(x, style) for x in row)] for name, row in rows]
    return format_table(["dataset", *table.columns], cells + (more or []))
