"""What is done about the traps in a table: a selection handles them, and the plain functions warn."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import ColumnList, Floats, Indices, LabelsLike, NumbersLike
from nbfast._base.checks import ColumnFinder
from nbfast._base.messages import Message, Option, Remedy, each_of, some_of, warn_of_data
from nbfast._data.columns import Columns
from nbfast._data.dates import ORDERS
from nbfast._data.encoding import Encoding
from nbfast._data.labels import read_groups
from nbfast._data.spelling import DECIMAL_MARKS
from nbfast._kernels.sparse.values import of_rows
from nbfast._kinship.clocks import column_of, time_columns
from nbfast._kinship.copies import find_copies
from nbfast._kinship.folding import fold
from nbfast._kinship.interpolated import find_interpolated
from nbfast._kinship.kinship import Kinship, join
from nbfast._kinship.memory import Cells
from nbfast._kinship.ordering import find_order
from nbfast._tables.traps import COUNTS, Inspection

SUBJECT = (
    " looks like a code for a patient or another subject: the rows of one code are alike in their target, so "
    "each would be recognized by the others; "
)
SEEN_CODES = (
    "Rows with the same code in {} are alike in their target, so the score holds only for codes already "
    "seen. If new rows will have other codes, give that column as groups."
)
INTERPOLATED = (
    "Rows that lie between two others of their class, as those of SMOTE do: {:,}. "
    "They judge nothing, and the real rows take their weight."
)


class Guard(NamedTuple):
    """What a selection knows of a table, for the guards against traps."""

    fixed_features: ColumnList | None = None
    groups: LabelsLike | None = None
    sample_weight: NumbersLike | None = None
    order: Any = None
    heeds_kinship: bool = True  # as only folds and soft votes do
    task: str | None = None
    is_sure: bool = True  # of the task; the user of a classifier may not have thought about it


class Precautions(NamedTuple):
    left_out: dict[int, str]  # each column's reason
    kinship: Kinship = Kinship()
    notes: tuple[str, ...] = ()


def take_precautions(
    columns: Columns, table: Inspection, guard: Guard, weights: Floats | None
) -> Precautions:
    """The fixed columns are believed, and so is the only column of a table."""
    fixed = ColumnFinder(columns.names).find("fixed_features", guard.fixed_features)
    groups = None if guard.groups is None else read_groups(guard.groups, columns.n_rows)
    usable = table.encoding.usable
    believed = {*fixed, *np.flatnonzero(~usable).tolist()} if usable.sum() > 1 else range(len(usable))
    ids = {j: why for j, why in table.find_ids().items() if j not in believed}
    codes = {j: is_sure for j, is_sure in table.find_codes().items() if j not in believed}
    if (clock := column_of(guard.order, columns)) is not None and clock not in believed:
        ids[clock] = "gives the order"
        codes.pop(clock, None)
    usable[list(ids)], copies, folded = False, None, None
    if (guard.heeds_kinship or codes) and usable.any():
        compared = table.values, np.flatnonzero(usable), table.encoding.categorical
        if (folded := fold(table.values, table.encoding, compared[1])) is not None:
            compared = folded, np.arange(len(folded)), np.zeros(len(folded), bool)
        copies = find_copies(*compared, table.target.strata)
    if copies is not None:  # an id was copied with its row, and any column of copied rows looks like a code
        firsts = np.sort(np.unique(copies, return_index=True)[1])
        originals = replace(table, values=of_rows(table.values, firsts), target=table.target.take(firsts))
        ids = {j: why for j, why in originals.find_ids().items() if j not in believed} | ids
        codes = {j: is_sure for j, is_sure in originals.find_codes().items() if j in codes} if codes else {}
    if groups is not None:
        ids |= {j: "names the groups" for j in table.find_group_codes(groups, codes) if j not in believed}
        codes = {j: is_sure for j, is_sure in codes.items() if not _is_kept_together(table.values[j], groups)}
    if subjects := [j for j, is_sure in codes.items() if is_sure]:
        remedy = Remedy(
            "subject",
            "leave it out, and pass it as groups to evaluate or the soft method; if it is a true "
            "predictor, list it in categorical_features or fixed_features",
            subjects,
        )
        raise ValueError(Message(each_of(list(map(columns.describe, subjects))), SUBJECT, remedy))

    left_out = dict(sorted(ids.items()))
    if counters := [columns.describe(j) for j, why in left_out.items() if why == COUNTS]:
        remedy_if_real = "; if it is a true predictor, list it in ", Option("fixed_features")
        warn_of_data(each_of(counters), f" is left out as an id, since it {COUNTS}", *remedy_if_real)
    notes = [f"Left out: {_name(columns.names, [j])}, which {why}." for j, why in left_out.items()]
    if codes:
        notes.append(SEEN_CODES.format(each_of([repr(columns.names[j]) for j in codes])))
    notes += _describe_reading(columns.names, table.encoding, left_out)
    if not guard.heeds_kinship:
        return Precautions(left_out, Kinship(groups), tuple(notes))
    kinship, more = _find_kinship(
        columns, table, left_out, Kinship(join(groups, copies), copies), guard.order, weights, folded
    )
    return Precautions(left_out, kinship, (*notes, *more))


def _find_kinship(
    columns: Columns,
    table: Inspection,
    left_out: Collection[int],
    kinship: Kinship,
    order: Any,
    weights: Floats | None,
    folded: Floats | None,
) -> tuple[Kinship, list[str]]:
    """Adds the interpolated rows and the order to the groups and copies, with a sentence on each tie."""
    encoding, target, notes = table.encoding, table.target, []
    if (copies := kinship.copies) is not None:
        n_copies = len(copies) - copies.max() - 1
        notes.append(f"Rows that copy another: {n_copies:,}. A row and its copies count as one group.")
    usable = encoding.usable
    usable[list(left_out)] = False
    classes = 0 * target.strata if target.categories is None else target.categories
    numeric = np.flatnonzero(usable & ~encoding.categorical & ~np.asarray(encoding.gaps))
    compared = (table.values, numeric) if folded is None else (folded, np.arange(len(folded)))
    if (are_made := find_interpolated(*compared, classes)) is not None:
        factors = np.bincount(classes) / np.bincount(classes, ~are_made)
        kinship = kinship._replace(stands_for=factors[classes] * ~are_made)
        notes.append(INTERPOLATED.format(are_made.sum()))
    counts = kinship.are_real(columns.n_rows) & (True if weights is None else weights > 0)
    times = time_columns(columns.names, encoding, np.flatnonzero(usable))
    cells = Cells(table.values, encoding, np.flatnonzero(usable), target, times)
    if found := find_order(order, columns, cells, kinship, counts):
        kinship = kinship._replace(order=found[0])
        notes.append(found[1])
    return kinship, notes


def warn_of_traps(columns: Columns, table: Inspection) -> None:
    """For the functions that are defined on all columns, and have no result in which to say more."""
    codes = [j for j, is_sure in table.find_codes().items() if is_sure]
    if ids := sorted(table.find_ids().keys() - set(codes)):
        found = " looks like a row id, which leaks the label in a sorted table; leave it out"
        warn_of_data(each_of(list(map(columns.describe, ids))), found)
    if codes:
        warn_of_data(each_of(list(map(columns.describe, codes))), SUBJECT, "leave it out")


def _is_kept_together(column: Floats, groups: Indices) -> bool:
    """Whether the rows of each of its codes lie in one group."""
    _, firsts, codes = np.unique(column, return_index=True, return_inverse=True)
    return bool(np.mean(groups[firsts][codes] == groups) > 0.9)


def _describe_reading(names: Sequence[str], encoding: Encoding, left_out: Collection[int]) -> list[str]:
    by_kind = dict[str, list[int]]()
    for j, spelling in encoding.spellings.items():
        kind = "numbers" if spelling in DECIMAL_MARKS else "dates" + (spelling and f", {ORDERS[spelling]}")
        if j not in left_out:
            by_kind.setdefault(kind, []).append(j)
    return [f"Text read as {kind}: {_name(names, found)}." for kind, found in by_kind.items()]


def _name(names: Sequence[str], columns: Sequence[int]) -> str:
    return some_of([repr(names[j]) for j in columns])
