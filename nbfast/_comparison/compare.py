"""`compare`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from numpy.random import default_rng
from sklearn.utils.parallel import Parallel, delayed

from nbfast._base.files import FilePath, writing_whole
from nbfast._base.messages import Option
from nbfast._base.options import Options, takes
from nbfast._comparison.cell import Cell, Record
from nbfast._comparison.entrants import JUDGES, USUAL, by_name, enter
from nbfast._comparison.findings import Comparison
from nbfast._data.quantity import Quantity, needs_classes
from nbfast._evaluation.evaluate import Evaluator
from nbfast._held_out.folds import Fold, Folds
from nbfast._held_out.splits import split_rows
from nbfast._methods.choice import prepare
from nbfast._methods.interface import Running
from nbfast._methods.radius.neighborhood import RULES


@dataclass(frozen=True, kw_only=True)
class Design(Options):
    """Of an experiment.

    Parameters
    ----------
    judges
        The classifiers that score each subset: a list or a dict of scikit-learn's, or of the names "3-NN",
        "CART", "SVM" and "neighborhood". By default, those four.
    radius
        For the radius methods that name no rule of their own. A list is swept: folds within each fold's
        training rows choose one of it for each judge.
    relative_radius
        Likewise.
    n_neighbors
        Likewise.
    scoring
        The name of a scikit-learn score, or a scorer. "roc_auc" takes any number of classes.
    cache
        A folder that keeps each finished cell, so that another call with it does only the rest.
    n_jobs
        The cells that run at once, on joblib's active backend. Each takes one thread.
    """

    judges: Any = tuple(JUDGES)
    radius: Any = None
    relative_radius: Any = None
    n_neighbors: Any = None
    scoring: Any = "accuracy"
    cache: FilePath | None = None
    n_jobs: int | None = -1


NOT_OFFERED = "groups", "repeats", "n_permutations", "estimator", "callback", "client"


@takes(Design, Evaluator, Running, omit=NOT_OFFERED, scoring="accuracy")
def compare(datasets: Mapping[str, Any], methods: Any = USUAL, **options: Any) -> Comparison:
    """Score selectors on many tables. All get the same folds, and select inside them. It needs pandas.

    Parameters
    ----------
    datasets
        A dict of names and pairs (X, y). A third item may be a dict of the table's `groups`,
        `categorical_features` or `task`.
    methods
        A list or a dict of: names of algorithms, such as "dependency"; dicts of the options of
        `select_features`; scikit-learn selectors; or functions f(X, y) that return columns.
    """
    design, evaluator, running = Design.of(options), Evaluator.of(options), Running.of(options)
    if not isinstance(datasets, Mapping) or {isinstance(one, tuple) for one in datasets.values()} != {True}:
        raise TypeError("datasets must be a dict of names and pairs (X, y), with at least one")
    entrants = enter(methods, {name: options[name] for name in RULES if options[name] is not None})
    if not (judges := by_name("judges", design.judges, JUDGES)):
        raise ValueError("judges is empty")
    scoring, jobs, records = design.scoring or "roc_auc", list[tuple[Record, Cell]](), list[Record]()
    for name, dataset in datasets.items():
        try:
            for (i, fold), method in product(enumerate(_folds(dataset, evaluator), 1), entrants):
                place = {"dataset": str(name), "method": method, "fold": i}
                jobs.append((place, Cell(fold, entrants[method], judges, scoring)))
        except (TypeError, ValueError) as error:
            records.append({"dataset": str(name), "error": str(error)})
    by_table, folder = dict[int, str](), design.cache
    paths = [] if folder is None else [Path(folder, f"{cell.key(by_table)}.json") for _, cell in jobs]
    done = {i: json.loads(path.read_bytes()) for i, path in enumerate(paths) if path.exists()}
    with running.start() as workers:
        tasks = [delayed(cell.attempt)(i) for i, (_, cell) in enumerate(jobs) if i not in done]
        cached = f", beside {len(done):,} from the cache" if done else ""
        workers.begin(f"scoring {len(tasks):,} cells{cached}", len(tasks))
        for i, found in Parallel(design.n_jobs, return_as="generator_unordered")(tasks):
            done[i] = found
            if paths and "error" not in found[0]:
                paths[i].parent.mkdir(parents=True, exist_ok=True)
                with writing_whole(paths[i]) as draft:
                    draft.write_text(json.dumps(found))
            workers.advance(1)
    records += [place | record for i, (place, _) in enumerate(jobs) for record in done[i]]
    return Comparison._of(records, tuple(entrants), scoring if isinstance(scoring, str) else "score")


def _folds(dataset: Any, evaluator: Evaluator) -> list[Fold]:
    X, y, told = dataset if len(dataset) > 2 else (*dataset, {})
    if unknown := told.keys() - {"groups", "categorical_features", "task"}:
        raise TypeError(f"{min(unknown)!r} is no option of a dataset")
    plan, table = prepare(X, y, {**told, "random_state": evaluator.random_state}, for_folds=True)
    if isinstance(table.target, Quantity):
        raise needs_classes(Option("compare"))
    splits = split_rows(X, table, evaluator.cv, told.get("groups"), plan.seed)
    # Files are often sorted by class, and some judges settle ties by the order of the rows.
    shuffle = default_rng(0).permutation
    return Folds(X, table, [(shuffle(train), test) for train, test in splits]).folds
