"""`select_features`: reads the options, runs the search, and reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nbfast._base.alerts import each_of
from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList, Subset
from nbfast._base.docstrings import with_options_of
from nbfast._base.progress import SILENT, ProgressBar
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._data.traps import find_deciding
from nbfast._radius.backend import LocalBackend
from nbfast._radius.criteria import Criterion
from nbfast._radius.diagnosis import warn
from nbfast._radius.engine import Engine
from nbfast._selection.calibration import Calibration
from nbfast._selection.moves import Moves, Position
from nbfast._selection.options import Auto, Options
from nbfast._selection.pool import Pool, make_pool
from nbfast._selection.result import NO_SIGNAL, Selection, Step
from nbfast._selection.search import SEARCHES
from nbfast._selection.sizing import try_sizes
from nbfast._selection.soft_folds import SoftJob
from nbfast._selection.soft_search import SoftSearch
from nbfast._soft.classifier import most_voters
from nbfast.metrics._numbers import NumbersLike

if TYPE_CHECKING:
    from distributed import Client

UNCHECKED = "The rows, or the groups of a class, are too few to check this, so it may be chance."
NO_BETTER = "As far as held-out rows can tell, this subset is no better than chance."
DECIDES = "Note that {} alone decides the label. Make sure that it is known before the label is."


@with_options_of(Options)
def select_features(
    X: TableLike,
    y: LabelsLike,
    *,
    method: str | None = None,
    criterion: Criterion | None = None,
    stop: str = "auto",
    tol: float | Auto = "auto",
    n_features_to_select: int | None = None,
    max_features: int | None = None,
    direction: str = "auto",
    floating: bool | Auto = "auto",
    patience: int | Auto = "auto",
    prune: bool | Auto = "auto",
    fixed_features: ColumnList | None = None,
    feature_groups: Iterable[ColumnList] | None = None,
    on_empty: str = "auto",
    radius: float | Auto | None = "auto",
    relative_radius: float | Auto | None = "auto",
    metric: str = "auto",
    scale: str | None = "auto",
    categorical_features: ColumnList | None = None,
    sample_weight: NumbersLike | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    groups: LabelsLike | None = None,
    max_rows: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
    callback: Callable[[Step], object] | None = None,
    client: Client | None = None,
) -> Selection:
    """Choose the attributes of X whose neighborhoods classify y best.

    With no size given, rows that the search has not seen choose it, and the subset is empty where nothing
    beats chance. `method="radius"` is the paper's exact, greedy search, whose scores are all in-sample.
    """
    options = Options.of(locals())
    return select_in(options.read_guarded(X, y, None, for_folds=False), options).selection


class Outcome(NamedTuple):
    selection: Selection
    calibration: Calibration | None = None  # of the soft method's votes on the subset, where folds ran


def select_in(table: Table, options: Options, for_model: bool = False, keep_one: bool = False) -> Outcome:
    """A model has its votes calibrated even at a given size. With `keep_one`, the subset is never empty."""
    options = options.with_positions(table.names)
    pool = make_pool(table, options.settings())
    with ExitStack() as stack:
        workers = options.workers(stack.enter_context(closing(ProgressBar() if options.progress else SILENT)))
        if options.is_soft:
            job = SoftJob(table, options, pool, options.population(table), workers, stack)
            return _search_softly(job, for_model, keep_one)
        selection, findings = _search_by_radius(table, options, pool, workers, stack)
    warn(*findings)
    return Outcome(selection)


def with_held_out(selection: Selection, score: float | None, has_signal: bool | None) -> Selection:
    """`has_signal` is None where the rows are too few to tell."""
    notes = {None: [UNCHECKED], False: [NO_BETTER], True: []}[has_signal]
    score = None if has_signal is None else score
    return replace(selection, held_out_score=score, notes=(*notes, *selection.notes))


def _search_by_radius(
    table: Table, options: Options, pool: Pool, workers: Workers, stack: ExitStack
) -> tuple[Selection, list[str | None]]:
    local, cluster = LocalBackend(table, options, options.criterion, workers), None
    if options.client is not None:
        from nbfast._radius.cluster import ClusterBackend

        cluster = stack.enter_context(ClusterBackend(options.client, local))
    engine = Engine(local, cluster, workers.progress)
    engine.progress.begin("all attributes", 1)
    full_score, full_empty_share = engine.score(table.usable), engine.empty_share(table.usable)
    full_finding = engine.diagnose(table.usable) if options.matches_full else None
    found, stop_reason = SEARCHES[options.direction](Moves(engine, options, pool), full_score).run()
    # After any search but a plain forward one, the prefixes are new subsets.
    engine.progress.begin("scoring the result", found.size)
    scores = engine.score_subsets(_prefixes(found.subset)).tolist()
    shares = {"empty_share": engine.empty_share(found.subset), "full_empty_share": full_empty_share}
    selection = _report(table, options, found, stop_reason, scores, full_score=full_score, **shares)
    return selection, [engine.diagnose(found.subset), full_finding]


def _search_softly(job: SoftJob, for_model: bool, keep_one: bool) -> Outcome:
    everyone, target, callback = job.population, job.options.n_features_to_select, job.options.callback
    if target and not for_model:
        search = job.search(everyone, everyone.limit(), job.workers)
        return Outcome(_report_softly(job, search, *search.run(None, callback)))

    trial, search, has_signal = try_sizes(job)
    if target or trial is None or has_signal is None:
        found, stop_reason = search.run(None, callback)
    elif has_signal:
        found, stop_reason = search.run(trial.choose(search), callback)
    elif keep_one or job.pool.fixed:
        found, stop_reason = search.run(range(1, 2), callback)[0], NO_SIGNAL
    else:
        selection = _report_softly(job, search, Position((), 0.0, ()), NO_SIGNAL)
        return Outcome(replace(selection, held_out_score=0.5))

    calibration = None
    if trial:
        size = min((k for k in trial.by_size if k >= found.size), default=max(trial.by_size))
        calibration, n_voters = trial.by_size[size], most_voters(everyone, found.size)
    selection = _report_softly(job, search, found, stop_reason)
    selection = with_held_out(selection, calibration.auc if calibration else None, has_signal)
    if trial and for_model and (size != found.size or trial.folds.would_gain_voters(n_voters)):
        calibration = trial.folds.at_size(found.size, n_voters)[0]
    return Outcome(selection, calibration)


def _report_softly(job: SoftJob, search: SoftSearch, found: Position, stop_reason: str) -> Selection:
    engine, table = search.engine, job.table
    job.workers.progress.begin("scoring the result", 1)
    return _report(
        table,
        job.options,
        found,
        stop_reason,
        [engine.score(prefix).score for prefix in _prefixes(found.subset)],
        full_score=engine.score(table.usable).score,
        empty_share=0.0,
        full_empty_share=0.0,
        ranking=tuple(dict.fromkeys([*found.subset, *search.ranking, *range(len(table.names))])),
        auc=engine.auc(found.subset) if found.subset else 0.5,
    )


def _prefixes(subset: Subset) -> list[Subset]:
    return [subset[: size + 1] for size in range(len(subset))]


def _report(
    table: Table, options: Options, found: Position, stop_reason: str, scores: list[float], **more: Any
) -> Selection:
    left_out = table.precautions.left_out
    deciding = [repr(table.names[j]) for j in find_deciding(table.points.columns, found.subset, table.labels)]
    leak = [DECIDES.format(each_of(deciding))] * bool(deciding)
    return Selection(
        features=found.subset,
        names=tuple(table.names[j] for j in found.subset),
        scores=tuple(scores),
        score=scores[-1] if scores else 0.0,
        steps=found.steps,
        stop_reason=stop_reason,
        constant=tuple(j for j in np.flatnonzero(~table.encoding.usable).tolist() if j not in left_out),
        left_out=dict(left_out),
        notes=(*leak, *table.precautions.notes),
        settings=options.settings(),
        **more,
    )
