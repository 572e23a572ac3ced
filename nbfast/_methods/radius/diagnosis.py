"""Warns about a radius that does not suit the data."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from nbfast._base.arrays import Ints, Longs
from nbfast._base.messages import SILENCED, Message, Option, warn_caller
from nbfast._base.options import public
from nbfast._base.workers import Workers
from nbfast._kernels.pairs.index import Rule
from nbfast._kernels.scores._votes import occupancy
from nbfast._methods.radius.counting import sample_neighborhoods
from nbfast._tables.table import Table

MANY_VALUES = 10  # a column with fewer splits the rows into large groups at any radius
SAMPLE_BLOCKS = 32


@public()
class RadiusWarning(UserWarning):
    """Most neighborhoods are empty, or cover most rows, so their votes say little."""


def diagnose(
    table: Table,
    rule: Rule,
    subset: Sequence[int],
    empty_share: float,
    crowded_share: float,
    workers: Workers,
) -> str | None:
    if SILENCED.get():
        return None
    where = "all columns" if len(subset) == len(table.usable) else "the selected columns"
    given = Option("relative_radius" if rule.relative else "radius", rule.radius)
    given = Option("n_neighbors", rule.n_neighbors) if rule.n_neighbors else given
    if empty_share > 0.5:
        to_nearest = replace(rule, reach_nearest=True)
        radii = sample_neighborhoods(table, to_nearest, subset, 4 * SAMPLE_BLOCKS, workers)[1]
        workable = _round_up(float(np.quantile(radii, 0.9, method="higher")))
        enough = Message(Option("radius", workable), ", nine rows in ten have a neighbor")
        remedy = Message(". With ", enough, "; with ", Option("relative_radius"), ", all do.")
        return Message(f"On {where}, {empty_share:.0%} of the neighborhoods are empty at ", given, remedy)
    if crowded_share > 0.5 and any(_is_many_valued(table, j) for j in subset):
        harm = ": the median one holds more than half of them, which biases the score low. Use a smaller "
        outliers = Message(", or ", Option("scale", "rank"), " if outliers squeeze the columns")
        remedy = Message(Option(given.name), "" if table.encoding.scale == "rank" else outliers, ".")
        return Message(f"On {where}, the neighborhoods cover most rows at ", given, harm, remedy)
    return None


def diagnose_sample(table: Table, rule: Rule, workers: Workers) -> str | None:
    """For all columns, from a sample of the rows where there are many."""
    if not table.usable:
        return None
    plain = replace(rule, reach_nearest=False)
    totals = sample_neighborhoods(table, plain, table.usable, SAMPLE_BLOCKS, workers)[0]
    return diagnose_totals(table, rule, totals, workers)


def diagnose_totals(table: Table, rule: Rule, totals: Ints | Longs, workers: Workers) -> str | None:
    """For all columns, from the number of neighbors of some rows."""
    empty_share, crowded_share = map(float, occupancy(totals[None].astype(np.intc), table.n_rows)[:, 0])
    return diagnose(table, rule, table.usable, empty_share, crowded_share, workers)


def warn(*findings: str | None) -> None:
    """One warning for all findings."""
    if message := Message(*[part for found in dict.fromkeys(findings) if found for part in (" ", found)][1:]):
        warn_caller(RadiusWarning(message))


def _is_many_valued(table: Table, j: int) -> bool:
    values = table.points.columns[j]
    return j not in table.encoding.categories and len(np.unique(values[~np.isnan(values)])) > MANY_VALUES


def _round_up(value: float) -> float:
    """To two digits."""
    # Within the neighbors' margin, a distance of 0.30000000000000004 is covered by 0.3.
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(value * (1 - 5e-10)))
