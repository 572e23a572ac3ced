"""One search of one table by the votes within a radius, from its options to its result."""

from dataclasses import dataclass
from typing import Any

from nbfast._methods.radius.criteria import name_of
from nbfast._methods.radius.diagnosis import warn
from nbfast._methods.radius.engine import Engine
from nbfast._methods.radius.scoring import Scoring
from nbfast._methods.radius.search import Search, Walk
from nbfast._search.report import report
from nbfast._search.running import Running
from nbfast._search.selection import Selection
from nbfast._search.sizes import Sizes
from nbfast._tables.table import Table


@dataclass(frozen=True, kw_only=True)
class RadiusSearch(Walk, Scoring):
    def __post_init__(self) -> None:
        Scoring.__post_init__(self)
        Walk.__post_init__(self)

    def settings(self) -> dict[str, Any]:
        """Without the newer ones at their defaults, so that a selection stored before them stays equal."""
        unset = {name for name in ("n_neighbors", "beta") if getattr(self, name) == self.defaults()[name]}
        given = vars(self) | {"criterion": name_of(self.criterion)}
        return {name: value for name, value in given.items() if name not in unset}

    def run(self, table: Table, sizes: Sizes, running: Running) -> Selection:
        with running.start() as workers:
            pool, engine, usable = sizes.pool(table), Engine(table, self, workers), table.usable
            workers.begin("all columns", 1)
            full = {"full_score": engine.score(usable), "full_empty_share": engine.empty_share(usable)}
            search = Search(
                self, engine, sizes, pool, running.callback, full["full_score"], not self.heeds_on_empty
            )
            full_finding = engine.diagnose(usable) if search.matches_full else None
            found, stop_reason = search.run()
            # After any search but a plain forward one, the prefixes are new subsets.
            workers.begin("scoring the result", found.size)
            scores, finding = engine.score_subsets(found.prefixes).tolist(), engine.diagnose(found.subset)
            facts = {"empty_share": engine.empty_share(found.subset), "is_minimal": search.is_minimal(found)}
        warn(finding, full_finding)  # once the bar is wiped
        return report(table, sizes, self.settings(), found, stop_reason, scores, **facts, **full)
