"""`select_features`: reads the options, runs the search, and reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from nbfast._arrays import LabelsLike, TableLike
from nbfast._criteria import Criterion, name_of
from nbfast._diagnosis import warn
from nbfast._options import ColumnList, check_flag, find_columns
from nbfast._scorer import SubsetScorer
from nbfast._selection.moves import Moves
from nbfast._selection.plan import Plan, find_groups, make_pool
from nbfast._selection.progress import ProgressBar
from nbfast._selection.result import Selection, Step
from nbfast._selection.search import SEARCHES

if TYPE_CHECKING:
    from distributed import Client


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
    until none does. The scores are in-sample; `evaluate` gives held-out ones. docs/api.md lists the options.
    """
    plan = Plan(stop, tol, n_features_to_select, max_features, direction, floating, patience, prune)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of one step, not {callback!r}")
    bar = ProgressBar() if check_flag("progress", progress) else None
    if isinstance(categorical_features, Iterator):
        categorical_features = list(categorical_features)  # it is read twice
    scorer = SubsetScorer(
        X,
        y,
        criterion=criterion,
        on_empty=on_empty,
        radius=radius,
        relative_radius=relative_radius,
        metric=metric,
        scale=scale,
        categorical_features=categorical_features,
        n_jobs=n_jobs,
    )
    table, rule = scorer._judge.table, scorer._judge.rule
    fixed = find_columns("fixed_features", fixed_features, table.names)
    groups = find_groups(feature_groups, table.names)
    pool = make_pool(table, plan, fixed, groups)
    settings: dict[str, Any] = {
        "criterion": name_of(criterion),
        **vars(plan),
        "fixed_features": list(fixed) or None,
        "feature_groups": list(map(list, groups)) or None,
        "on_empty": on_empty,
        "radius": None if rule.relative else rule.radius,
        "relative_radius": rule.radius if rule.relative else None,
        "metric": metric,
        "scale": scale,
        "categorical_features": list(find_columns("categorical_features", categorical_features, table.names))
        or None,
    }

    with ExitStack() as stack:
        stack.enter_context(scorer._judge.workers)
        if bar:
            stack.callback(bar.close)
            scorer._judge.workers.on_progress = bar.advance
            bar.begin("all attributes", 1)
        if client is not None:
            from nbfast._cluster import ClusterBench

            scorer._bench = stack.enter_context(ClusterBench(client, scorer._judge))
        full_score = scorer._verdict(table.usable).score
        full_empty_share = scorer._empty_share(table.usable)
        full_finding = scorer._diagnose(table.usable) if plan.matches_full else None
        search = SEARCHES[plan.direction](Moves(scorer, plan, pool, bar), full_score, callback)
        found, stop_reason = search.run()
        features = found.subset
        if bar:  # after any search but a plain forward one, the prefixes are new subsets
            bar.begin("scoring the result", len(features))
        scores = scorer._score_subsets([features[:size] for size in range(1, len(features) + 1)]).tolist()
        selection = Selection(
            features=features,
            names=tuple(table.names[j] for j in features),
            scores=tuple(scores),
            score=scores[-1],
            full_score=full_score,
            steps=found.steps,
            stop_reason=stop_reason,
            empty_share=scorer._empty_share(features),
            full_empty_share=full_empty_share,
            constant=tuple(sorted(set(range(len(table.names))).difference(table.usable))),
            settings=settings,
        )
        finding = scorer._diagnose(features)
    warn(finding, full_finding)
    return selection
