"""`compare`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Unpack

from joblib.parallel import effective_n_jobs, get_active_backend
from numpy.random import default_rng
from sklearn.utils.parallel import Parallel, delayed

from nbfast._base.files import FilePath
from nbfast._base.keywords import CompareKeywords
from nbfast._base.messages import Option
from nbfast._base.options import Options, takes
from nbfast._base.workers import Workers
from nbfast._comparison.cache import Cache, has_code
from nbfast._comparison.cell import Cell, Record
from nbfast._comparison.entrants import JUDGES, USUAL, by_name, enter
from nbfast._comparison.findings import Comparison
from nbfast._data.annotated import as_table
from nbfast._data.sparse import unnamed
from nbfast._evaluation.evaluate import Evaluator
from nbfast._held_out.folds import Fold, Folds
from nbfast._methods.choice import prepare
from nbfast._methods.radius.neighborhood import RULES
from nbfast._search.running import Running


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
        The name of a scikit-learn score, or a scorer. "roc_auc" takes any number of classes. Of two, the
        positive one is 1 beside 0 or -1, and otherwise the rarer.
    cache
        A folder that keeps each finished cell, so that another call with it does only the rest. A cell
        runs again when its data, its code or what that reads has changed.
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


CELLS_A_ROUND = 4  # for each worker


@takes(Design, Evaluator, Running, scoring="accuracy")
def compare(
    datasets: Mapping[str, Any], methods: Any = USUAL, **options: Unpack[CompareKeywords]
) -> Comparison:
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
    entrants = enter(methods, {name: rule for name in RULES if (rule := getattr(design, name)) is not None})
    if not (judges := by_name("judges", design.judges, JUDGES)):
        raise ValueError("judges is empty")
    scoring, jobs, records = design.scoring or "roc_auc", list[tuple[Record, Cell]](), list[Record]()
    dependent = list[str]()
    for name, dataset in datasets.items():
        try:
            folds, has_kin = _folds(dataset, evaluator)
            dependent += [str(name)] * has_kin
            for (i, fold), method in product(enumerate(folds, 1), entrants):
                place = {"dataset": str(name), "method": method, "fold": i}
                jobs.append((place, Cell(fold, entrants[method], judges, scoring)))
        except (TypeError, ValueError, MemoryError) as error:
            records.append({"dataset": str(name), "error": str(error)})
    with running.start() as workers:
        done = _finish(jobs, design, workers)
    records += [place | record for i, (place, _) in enumerate(jobs) for record in done[i]]
    return Comparison._of(
        records, tuple(entrants), scoring if isinstance(scoring, str) else "score", tuple(dependent)
    )


def _finish(jobs: list[tuple[Record, Cell]], design: Design, workers: Workers) -> dict[int, list[Record]]:
    """The records of each job, from the cache or by running it."""
    cells, methods = [cell for _, cell in jobs], [place["method"] for place, _ in jobs]
    cache = Cache(design.cache, cells, methods)
    done = {i: found for i in range(len(jobs)) if (found := cache.load(i))}
    tasks = [
        delayed(_attempt)(i, cells[i], cache.codes[methods[i]]) for i in range(len(jobs)) if i not in done
    ]
    cached = f", beside {len(done):,} from the cache" if done else ""
    workers.begin(f"scoring {len(tasks):,} cells{cached}", len(tasks))
    for i, found in _as_they_finish(tasks, design.n_jobs):
        done[i] = found or cells[i].attempt()
        cache.store(i, done[i])
        workers.advance(1)
    return done


def _attempt(number: int, cell: Cell, code: str | None) -> tuple[int, list[Record] | None]:
    """None leaves the cell to the caller, whose code is that of the cache's key."""
    return number, cell.attempt() if code is None or has_code(cell, code) else None


def _as_they_finish(tasks: list[Any], n_jobs: int | None) -> Iterator[Any]:
    if get_active_backend()[0].supports_return_generator:
        yield from Parallel(n_jobs, return_as="generator_unordered")(tasks)
        return
    # In rounds, so that an interruption loses few cells.
    size = CELLS_A_ROUND * effective_n_jobs(n_jobs)
    with Parallel(n_jobs) as parallel:
        for start in range(0, len(tasks), size):
            yield from parallel(tasks[start : start + size])


def _folds(dataset: Any, evaluator: Evaluator) -> tuple[list[Fold], bool]:
    """They are shuffled, as in the papers. The second is whether the rows have ties that they then ignore."""
    X, y, told = dataset if len(dataset) > 2 else (*dataset, {})
    if unknown := told.keys() - {"groups", "categorical_features", "task"}:
        raise TypeError(f"{min(unknown)!r} is no option of a dataset")
    options = {**told, "cv": evaluator.cv, "random_state": evaluator.random_state}
    _, table, splitter = prepare(X, y, options, for_folds=True)
    table.target.require_classes(Option("compare"))
    kinship = table.kinship._replace(stands_for=None, order=None)
    has_kin = table.kinship.order is not None or table.kinship.stands_for is not None
    table = replace(table, precautions=table.precautions._replace(kinship=kinship))
    splits = replace(splitter, table=table).split()
    # Files are often sorted by class, and some judges settle ties by the order of the rows.
    shuffle = default_rng(0).permutation
    return Folds(
        unnamed(as_table(X)), table, [(shuffle(train), test) for train, test in splits]
    ).folds, has_kin
