"""The paper's method: an exact, greedy search by the votes within a radius."""

from dataclasses import dataclass
from typing import Any

from nbfast._base.arrays import TableLike
from nbfast._data.encoding import Encoding
from nbfast._data.table import Table
from nbfast._methods.interface import Fit, Job, Method, Plan
from nbfast._methods.predictor import Predictor
from nbfast._methods.radius.criteria import name_of
from nbfast._methods.radius.diagnosis import warn
from nbfast._methods.radius.engine import Engine
from nbfast._methods.radius.predictor import RadiusPredictor
from nbfast._methods.radius.scoring import Scoring
from nbfast._methods.radius.search import Search, Walk
from nbfast._search.selection import Selection


@dataclass(frozen=True, kw_only=True)
class RadiusMethod(Walk, Scoring, Method):
    name = "radius"
    heeds_copies = False
    model_lacks = ("criterion", "beta", "on_empty", *Walk.defaults())

    def __post_init__(self) -> None:
        Scoring.__post_init__(self)
        Walk.__post_init__(self)

    def settings(self) -> dict[str, Any]:
        """Without the newer ones at their defaults, so that a selection stored before them stays equal."""
        unset = {name for name in ("n_neighbors", "beta") if getattr(self, name) == self.defaults()[name]}
        given = vars(self) | {"criterion": name_of(self.criterion)}
        return {name: value for name, value in given.items() if name not in unset}

    def select(self, job: Job, keep_one: bool) -> Selection:
        engine, usable = Engine(job.table, self, job.workers), job.table.usable
        job.workers.begin("all attributes", 1)
        search = Search(self, job, engine, seeks_reduct=not self.heeds_on_empty)
        full = {"full_score": search.full_score, "full_empty_share": engine.empty_share(usable)}
        full_finding = engine.diagnose(usable) if search.matches_full else None
        found, stop_reason = search.run()
        # After any search but a plain forward one, the prefixes are new subsets.
        job.workers.begin("scoring the result", found.size)
        scores, finding = engine.score_subsets(found.prefixes).tolist(), engine.diagnose(found.subset)
        facts = {"empty_share": engine.empty_share(found.subset), "is_minimal": search.is_minimal(found)}
        selection = job.report(found, stop_reason, scores, **facts, **full)
        job.workers.close()  # which wipes the bar
        warn(finding, full_finding)
        return selection

    def fit(self, plan: Plan, X: TableLike, table: Table) -> Fit:
        from nbfast._methods.radius.tuning import fit_model  # it needs scikit-learn

        return fit_model(plan, X, table)

    def predictor(
        self, encoding: Encoding, arrays: dict[str, Any], n_classes: int, power: float
    ) -> Predictor:
        return RadiusPredictor(encoding, arrays, n_classes, power, self)
