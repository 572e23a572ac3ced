"""`relevance`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from nbfast._base.arrays import Indices, LabelsLike, Subset, TableLike, evenly_spaced, without
from nbfast._base.checks import check_choice, check_number
from nbfast._base.keywords import RelevanceKeywords
from nbfast._base.messages import Message, Option, some_of
from nbfast._base.options import Options, takes
from nbfast._base.workers import Workers, one_blas_thread
from nbfast._data.alignment import refuse_misaligned
from nbfast._data.annotated import with_obs
from nbfast._data.containers import take, with_row_access
from nbfast._kernels.relevance.coded import Coded
from nbfast._methods.soft.blocks import make_whole_blocks
from nbfast._methods.soft.engine import BLOCK_ROWS, SoftEngine
from nbfast._methods.soft.method import SoftMethod
from nbfast._methods.soft.ranking import rank_columns
from nbfast._relevance import screening
from nbfast._relevance.contexts import MOST_SURE, Tests
from nbfast._relevance.covariates import COVARIATES, Covariates, locate
from nbfast._relevance.effects import describe
from nbfast._relevance.findings import Relevance
from nbfast._relevance.fitting import fit_covariates
from nbfast._relevance.unexplained import Unexplained
from nbfast._search.running import Running
from nbfast._tables.deciding import describe_deciding
from nbfast._tables.guards import Guard
from nbfast._tables.table import Geometry, Input, Table, read_table
from nbfast._targets.reading import TASKS

FEW_UNITS = 18
MOST_WATCHED = 256  # columns, whose links with the covariates help to choose the fit


@dataclass(frozen=True, kw_only=True)
class Question(Options):
    """What is asked, and what the answer must allow for.

    Parameters
    ----------
    fdr
        The false discovery rate: the share of the columns found that may, on average, be chance.
    task
        "classification" or "regression". With None, numbers with fractions are a quantity, many whole numbers
        that look like one are refused, and all else is classes.
    groups
        A label for each row, such as its patient. Only different groups count as independent evidence.
    order
        The order of rows that depend on their neighbors: the name of a column of X, which is then not tested;
        a number or a time for each row; or True for the order of the table. The rows then count for less.
        None looks for such an order, and False says that there is none.
    covariates
        What a column must add to, such as age or batch: columns of X, as names, positions or a mask; or their
        values, as a table or a series with a row for each of X. Rows that lack one are left out.
    random_state
        Seeds the sample of a long table on which partners are picked. The tests themselves draw nothing.
    """

    fdr: float = 0.1
    task: str | None = None
    groups: LabelsLike | None = None
    order: Any = None
    covariates: Any = None
    random_state: Any = 0

    def __post_init__(self) -> None:
        self._check("fdr", check_number, 1)
        if self.fdr in (0, 1):
            raise ValueError(Message(Option("fdr"), f" must be above 0 and under 1, not {self.fdr:g}"))
        check_choice("task", self.task, TASKS)


@takes(Question, Input, Running)
def relevance(X: TableLike, y: LabelsLike, **options: Unpack[RelevanceKeywords]) -> Relevance:
    """Find every column of X that is linked with y, alone or beside others, at a false discovery rate.

    Unlike `select_features`, it keeps a column that only repeats another. It shuffles and refits nothing.
    """
    given = with_obs(X, options)
    question, running, method = Question.of(given), Running.of(given), SoftMethod.of(given)
    inside, outside = locate(X, question.covariates)
    refuse_misaligned(X=X, y=y, covariates=question.covariates)
    guard = Guard(
        inside, question.groups, order=question.order, task=question.task, is_sure=bool(question.task)
    )
    whole = read_table(X, y, Input.of(options), method.geometry, guard)
    covariates = Covariates.outside(outside) if outside else Covariates.inside(whole, inside)
    table, covariates = _complete_rows(X, whole, covariates, method.geometry)
    tested = np.array(without(table.usable, inside), np.intp)
    if not tested.size:
        cause = Message("every usable column is among the ", COVARIATES)
        raise ValueError(Message(cause, ", so none is left to test"))
    if not np.ptp(table.groups):
        raise ValueError(Message(Option("groups"), " has only one group, which is no evidence of anything"))
    with running.start() as workers, one_blas_thread():
        tests = _test_alone(table, tested, covariates, inside, question.fdr, workers)
        population = method.population(table)
        drawn = population.draw(BLOCK_ROWS, population.limit())
        blocks, _ = make_whole_blocks(table, drawn, workers)
        ranking = rank_columns(
            SoftEngine(blocks, workers), tuple(tested.tolist()), (), table.target.coarseness
        )
        del blocks
        evidence = tests.run(ranking)
        p_values, q_values = np.exp(evidence.logs[: len(table.names)]), np.ones(len(table.names))
        q_values[tested] = screening.q_values(p_values[tested])
        order = tested[evidence.logs[tested].argsort(kind="stable")]
        found = order[q_values[order] <= question.fdr].tolist()
        level = question.fdr * len(found) / len(tested)
        discoveries = describe(table, covariates.names, tests, evidence, found, level)
    untested = without(range(len(table.names)), tested.tolist())
    notes = tuple(_notes(table, tests, covariates, found))
    return Relevance(table.names, p_values, q_values, question.fdr, discoveries, untested, notes)


def _complete_rows(
    X: TableLike, table: Table, covariates: Covariates, geometry: Geometry
) -> tuple[Table, Covariates]:
    """A row that lacks a covariate would keep its confounding, and an interpolated one is no evidence."""
    if len(rows := np.flatnonzero(covariates.known & table.kinship.are_real(table.n_rows))) < table.n_rows:
        if len(np.unique(table.target.strata[rows])) < 2:
            raise ValueError(Message("too few rows have a value for all of the ", COVARIATES))
        table = table.read(take(with_row_access(X), rows), rows, geometry)
        covariates = covariates._replace(values=covariates.values[:, rows])
    table.require_usable()
    return table, covariates


def _test_alone(
    table: Table, tested: Indices, covariates: Covariates, inside: Subset, fdr: float, workers: Workers
) -> Tests:
    """Covariates that are not in the table follow its columns, since they too serve as partners."""
    workers.begin("testing each column alone", 1)
    values, categorical, more = table.points.columns, table.encoding.categorical, None
    if covariates.names and not inside:
        inside = tuple(range(len(values), len(values) + len(covariates.names)))
        categorical, more = np.r_[categorical, covariates.categorical], covariates.values
    coded = Coded.of(values, categorical, workers, more)
    left = Unexplained.of(table.target, table.groups, workers)
    if inside:
        watched = tested[evenly_spaced(len(tested), min(len(tested), MOST_WATCHED))].tolist()
        of_target, are_categories = table.target.as_column()
        numbers = None if are_categories else of_target
        trends = coded.by_row(coded.own(watched, only_first=True))
        left = fit_covariates(left, covariates, trends, numbers, workers)
    if (order := table.kinship.order) and order.memory:
        left = replace(left, order=order)
    return Tests(coded, tested, inside, left, fdr, workers)


def _notes(table: Table, tests: Tests, covariates: Covariates, found: list[int]) -> Iterator[str]:
    left = tests.unexplained
    yield from describe_deciding(table, found[:MOST_SURE])
    if covariates.names:
        yield f"A column counts only for what it adds to the covariates: {some_of(covariates.names)}."
    if n_dropped := np.count_nonzero(~covariates.known):
        yield f"Rows left out for lacking a covariate: {n_dropped:,} of {len(covariates.known):,}."
    if left.adjustment.has_groups:
        yield f"The {table.n_rows:,} rows count as {left.adjustment.n_units:,} independent groups."
    if left.adjustment.has_groups and left.adjustment.n_units < FEW_UNITS and not found:
        yield "So few can show little. If they are sites or batches, give them as covariates."
    elif left.adjustment.n_free < FEW_UNITS and not found:
        yield "So few rows can show little, however strong a link is."
    if tests.is_screened:
        yield "Of so large a sparse table, the columns that are far from being found have a p-value of 1."
    yield from table.precautions.notes
