"""`select_features`: reads the options, runs the search, and reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList
from nbfast._base.docstrings import with_options_of
from nbfast._base.progress import SILENT, ProgressBar
from nbfast._data.table import Table
from nbfast._radius.backend import LocalBackend
from nbfast._radius.criteria import Criterion
from nbfast._radius.diagnosis import warn
from nbfast._radius.engine import Engine
from nbfast._selection.moves import Moves
from nbfast._selection.options import Options
from nbfast._selection.pool import make_pool
from nbfast._selection.result import Selection, Step
from nbfast._selection.search import SEARCHES

if TYPE_CHECKING:
    from distributed import Client


@with_options_of(Options)
def select_features(
    X: TableLike,
    y: LabelsLike,
    *,
    criterion: Criterion = "auc",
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
    n_jobs: int | None = -1,
    progress: bool = False,
    callback: Callable[[Step], object] | None = None,
    client: Client | None = None,
) -> Selection:
    """Choose the attributes of X whose neighborhoods classify y best.

    By default the search starts empty, and adds the attribute that raises the leave-one-out AUC most
    until none does. The scores are in-sample; `evaluate` gives held-out ones.
    """
    options = Options.of(locals())
    return select_in(options.read(X, y), options)


def select_in(table: Table, options: Options) -> Selection:
    options = options.with_positions(table.names)
    pool = make_pool(table, options.settings())
    with _open_engine(table, options) as engine:
        engine.progress.begin("all attributes", 1)
        full_score, full_empty_share = engine.score(table.usable), engine.empty_share(table.usable)
        full_finding = engine.diagnose(table.usable) if options.matches_full else None
        found, stop_reason = SEARCHES[options.direction](Moves(engine, options, pool), full_score).run()
        features = found.subset
        # After any search but a plain forward one, the prefixes are new subsets.
        engine.progress.begin("scoring the result", len(features))
        scores = engine.score_subsets([features[:size] for size in range(1, len(features) + 1)]).tolist()
        selection = Selection(
            features=features,
            names=tuple(table.names[j] for j in features),
            scores=tuple(scores),
            score=scores[-1],
            full_score=full_score,
            steps=found.steps,
            stop_reason=stop_reason,
            empty_share=engine.empty_share(features),
            full_empty_share=full_empty_share,
            constant=tuple(sorted(set(range(len(table.names))).difference(table.usable))),
            settings=options.settings(),
        )
        finding = engine.diagnose(features)
    warn(finding, full_finding)
    return selection


@contextmanager
def _open_engine(table: Table, options: Options) -> Iterator[Engine]:
    with ExitStack() as stack:
        progress = stack.enter_context(closing(ProgressBar() if options.progress else SILENT))
        local, cluster = LocalBackend(table, options, options.criterion, options.workers(progress)), None
        if options.client is not None:
            from nbfast._radius.cluster import ClusterBackend

            cluster = stack.enter_context(ClusterBackend(options.client, local))
        yield Engine(local, cluster, progress)
