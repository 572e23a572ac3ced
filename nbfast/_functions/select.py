"""`select_features`."""

from typing import Unpack

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.keywords import SelectKeywords
from nbfast._methods.choice import prepare, takes_a_method
from nbfast._search.selection import Selection


@takes_a_method()
def select_features(X: TableLike, y: LabelsLike, **options: Unpack[SelectKeywords]) -> Selection:
    """Choose the columns of X whose neighborhoods classify y best.

    With no size given, rows that the search has not seen choose it, and the subset is empty where nothing
    beats chance. `method="radius"` is the paper's exact, greedy search, whose scores are all in-sample.
    """
    plan, table, splitter = prepare(X, y, options)
    return plan.select(table, splitter)
