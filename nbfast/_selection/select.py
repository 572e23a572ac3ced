"""`select_features`: reads the options, runs the search, and reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

import numpy as np

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList, Subset
from nbfast._base.docstrings import with_options_of
from nbfast._base.progress import SILENT, ProgressBar
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._radius.backend import LocalBackend
from nbfast._radius.criteria import Criterion
from nbfast._radius.diagnosis import warn
from nbfast._radius.engine import Engine, without
from nbfast._selection.moves import Moves, Position
from nbfast._selection.options import Options
from nbfast._selection.pool import Pool, make_pool
from nbfast._selection.result import Selection, Step
from nbfast._selection.search import SEARCHES
from nbfast._selection.soft_search import SoftSearch
from nbfast._soft import engine as soft
from nbfast._soft.blocks import make_blocks
from nbfast._soft.ranking import rank_columns
from nbfast.metrics._numbers import NumbersLike

if TYPE_CHECKING:
    from distributed import Client


@with_options_of(Options)
def select_features(
    X: TableLike,
    y: LabelsLike,
    *,
    method: str = "radius",
    criterion: Criterion | None = None,
    stop: str = "no_gain",
    tol: float = 0.0,
    n_features_to_select: int | None = None,
    max_features: int | None = None,
    direction: str = "forward",
    floating: bool = False,
    patience: int = 0,
    prune: bool = False,
    fixed_features: ColumnList | None = None,
    feature_groups: Iterable[ColumnList] | None = None,
    on_empty: str = "prior",
    radius: float | None = None,
    relative_radius: float | None = None,
    metric: str = "euclidean",
    scale: str | None = "minmax",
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

    By default the search starts empty, and adds the attribute that raises the leave-one-out AUC most
    until none does. `method="soft"` usually picks better ones, and is far quicker on a large table.
    The scores are in-sample; `evaluate` gives held-out ones.
    """
    options = Options.of(locals())
    return select_in(options.read(X, y), options)


def select_in(table: Table, options: Options) -> Selection:
    options = options.with_positions(table.names)
    pool = make_pool(table, options.settings())
    with ExitStack() as stack:
        progress = stack.enter_context(closing(ProgressBar() if options.progress else SILENT))
        search = _search_softly if options.is_soft else _search_by_radius
        selection, findings = search(table, options, pool, options.workers(progress), stack)
    warn(*findings)
    return selection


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


def _search_softly(
    table: Table, options: Options, pool: Pool, workers: Workers, stack: ExitStack
) -> tuple[Selection, list[str | None]]:
    everything = range(len(table.names))
    blocks, _ = make_blocks(table, everything, options.draw(table, soft.BLOCK_ROWS), workers)
    local, cluster = soft.LocalBackend(blocks, workers), None
    if options.client is not None:
        from nbfast._soft.cluster import ClusterBackend

        cluster = stack.enter_context(ClusterBackend(options.client, local))
    engine = soft.SoftEngine(local, cluster)
    ranking = rank_columns(engine, without(table.usable, pool.fixed), pool.fixed)
    found, stop_reason = SoftSearch(engine, table, options, pool, ranking).run()
    engine.progress.begin("scoring the result", 1)
    return _report(
        table,
        options,
        found,
        stop_reason,
        [engine.score(prefix).score for prefix in _prefixes(found.subset)],
        full_score=engine.score(table.usable).score,
        empty_share=0.0,
        full_empty_share=0.0,
        ranking=tuple(dict.fromkeys([*found.subset, *ranking, *everything])),
        auc=engine.auc(found.subset),
    ), []


def _prefixes(subset: Subset) -> list[Subset]:
    return [subset[: size + 1] for size in range(len(subset))]


def _report(
    table: Table, options: Options, found: Position, stop_reason: str, scores: list[float], **more: Any
) -> Selection:
    return Selection(
        features=found.subset,
        names=tuple(table.names[j] for j in found.subset),
        scores=tuple(scores),
        score=scores[-1],
        steps=found.steps,
        stop_reason=stop_reason,
        constant=tuple(np.flatnonzero(~table.encoding.usable).tolist()),
        settings=options.settings(),
        **more,
    )
