"""Which columns are candidates, and which have another part to play, as the flags and the file say."""

from collections.abc import Collection
from typing import NamedTuple

from .options import ReadOptions
from .raw_table import RawTable, abridge
from .target import sheet_target


class Roles(NamedTuple):
    """Each column is its index in the table."""

    target: int | None  # None if the columns' values must tell.
    groups: int | None
    weights: int | None
    order: int | None  # These two only if they go to the library as values, and not as columns of X.
    covariates: list[int]
    listed: set[int]  # by --categorical
    read: list[int]  # The candidates and the target.


def find_roles(table: RawTable, options: ReadOptions) -> Roles:
    if len(table.sheet) == len(table.names):
        raise ValueError("the file only describes samples; give it with --samples, beside their measurements")
    target = None if options.target is None else table.find(options.target, "--target")
    dropped = set(table.find_all(options.drop, "--drop"))
    groups = None if options.groups is None else table.find(options.groups, "--groups")
    weights = None if options.weights is None else table.find(options.weights, "--weights")
    order = table.find(options.order, "--order") if isinstance(options.order, str) and table.sheet else None
    order = order if order in table.sheet else None
    covariates = table.find_all(options.covariates, "--covariates") if table.sheet else []
    covariates = [] if set(covariates).isdisjoint(table.sheet) else covariates
    aside: dict[str, Collection[int | None]] = {
        "drop": dropped,
        "groups": {groups},
        "weights": {weights},
        "order": {order},
        "covariates": covariates,
    }
    for flag, indices in aside.items():
        if target is not None and target in indices:
            raise ValueError(f"--target and --{flag} name the same column")
    taken = {table.ids}.union(*aside.values())

    listed = set(table.find_all(options.categorical, "--categorical"))
    if ignored := sorted(table.ignored - listed - taken - {target}):
        table.warnings.append(_why_ignored(table, ignored))
    if target is None and table.outputs == [0] and table.n_sparse and 0 not in taken:
        target = 0
    if target is None and (table.sheet or table.ids is not None):
        target = sheet_target(table, [index for index in table.sheet if index not in taken])
    if target is None and table.n_sparse:
        raise ValueError("the labels are left out, so choose another column with --target")
    left_out = taken.union(ignored, table.sheet) - {target}
    read = [index for index in range(len(table.names)) if index not in left_out]
    return Roles(target, groups, weights, order, covariates, listed, read)


def _why_ignored(table: RawTable, ignored: list[int]) -> str:
    if ignored == [table.row_weights]:
        return f"the rows have weights, which only --weights {ignored[0] + 1} uses"
    return f"left out, as the file holds no candidate there: {abridge(list(map(table.title, ignored)))}"
