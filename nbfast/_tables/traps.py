"""Finds the columns that are not what they are taken for, and so fake a good result.

The shape of a column of numbers is no evidence. It is judged by its name, or by its link with the target.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, gather, scattered_rows
from nbfast._base.lazy import lazy
from nbfast._data.encoding import Encoding
from nbfast._data.spelling import FEW
from nbfast._kernels.sparse.values import SparseValues
from nbfast._targets.target import Target

NEARLY_ALL = 0.9  # of the rows: text with so many values is an id
FEWEST_COUNTED = 20  # rows; fewer may order the target by luck
FLAWS = 0.02  # of a counter's rows, which may be missing or repeated
SPARSEST = 3  # numbers in a counter's range for each row, as in a part of a longer table
FALSE_ALARMS = 0.01  # of the tables in which no column is a code
# Of the disagreement that chance would give among the rows of one code. With no more than the first, any code
# is refused; with the second, one that is named as an id; and with the third, the result mentions it.
STRAYS, NAMED_STRAYS, NOTED_STRAYS = 0.05, 0.6, 0.8
COUNTS = "counts the rows in the order of the target"

_NUMBER = r"(?:n[bo]?r?|num(?:ber)?)"
ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$"
    r"|^(?i:(?:row.?)?index|mrn|(?:p|u|row|case|user|client|customer|person|sample|record|u?subj)id)$"
    rf"|^(?i:rows?|row.?names?|no\.?|nr\.?|#|(?:row|case|sample|record|serial|s[lr]?)[\W_]+{_NUMBER}\.?)$"
    r"|^(?i:rownum(?:ber)?)$|^Unnamed: 0"
)
_SUBJECT = r"(?:patient|subject|participant|speaker|donor)"
SUBJECT_NAME = re.compile(rf"(?i)(?:^{_SUBJECT}|{_SUBJECT}[\W_]*(?:id|{_NUMBER}|code|key|name))\W*$")


@dataclass(frozen=True)
class Inspection:
    """Of a table before its scaling. The `listed` columns are categories on the caller's word."""

    names: Sequence[str]
    encoding: Encoding
    values: Floats
    target: Target
    listed: Collection[int]

    def find_ids(self) -> dict[int, str]:
        """The columns that only tell the rows apart, each with the reason."""
        found = dict.fromkeys(self._find_counters(), COUNTS)
        for j, categories in self.encoding.categories.items():
            share = 0.5 if self._is_named(j) else NEARLY_ALL
            most = self._n_rows - 1 if j in self.listed else share * self._n_rows
            if len(categories) > max(FEW, most) and self._count_values(j) > most:
                found[j] = "is an id: most rows have a value of their own"
        for j in self._whole.tolist():
            if self._is_named(j) and self._count_values(j) > max(FEW - 1, self._n_rows / 2):
                sign = "comes first with no name" if self.names[j] == "column_1" else "is an id by its name"
                found[j] = f"{sign}, and tells the rows apart"
        return found

    def find_codes(self) -> dict[int, bool]:
        """The columns of many codes whose rows are alike in their target, as a patient's are.

        With each, whether it is too sure a sign of a subject to be taken for a predictor.
        """
        coded = [j for j, known in self.encoding.categories.items() if len(known) >= FEW]
        if not (among := np.array([*coded, *self._whole.tolist()], np.intp)).size:
            return {}
        suspects = among[self._may_be_codes(among) | [self._is_named(j) for j in among]].tolist()
        strays = {j: self._strays(j, 1 if self._is_named(j) else len(among)) for j in suspects}
        return {
            j: share <= self._refused_strays(j) and j not in self.listed
            for j, share in strays.items()
            if share <= max(NOTED_STRAYS, self._refused_strays(j))
        }

    def find_group_codes(self, groups: Indices, codes: Collection[int]) -> list[int]:
        """The columns that say no more than which of many groups a row is in."""
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        # A measurement taken once a patient may differ among all of them too.
        named = [j for j in self._whole.tolist() if j in codes or self._is_named(j)]
        coded = [j for j in (*self.encoding.categories, *named) if j not in self.listed]
        if len(firsts) < FEW or len(firsts) == len(groups):
            return []
        alike = [j for j in coded if ((column := self.values[j]) == column[firsts][places]).all()]
        return [j for j in alike if self._count_values(j) == len(firsts)]

    @property
    def _n_rows(self) -> int:
        return len(self.target.strata)

    @lazy
    def _whole(self) -> Indices:
        """The columns of whole numbers, with room for many."""
        encoding, (low, high) = self.encoding, (self.encoding.low, self.encoding.high)
        may_be = (high - low >= FEW - 1) & (low == np.floor(low)) & (high == np.floor(high))
        may_be[[*encoding.categories, *(encoding.times or ())]] = False
        if isinstance(self.values, SparseValues):  # no id or code is mostly zeros
            may_be &= 2 * self.values.summary.n_stored > self._n_rows
        if not (found := np.flatnonzero(may_be)).size:
            return found
        cells = self._cells(found, self._sampled)
        return found[~(np.floor(cells) < cells).any(axis=1)]

    @lazy
    def _sampled(self) -> Indices:
        return scattered_rows(self._n_rows, 8 * math.isqrt(self._n_rows))

    def _cells(self, columns: Indices, rows: Indices) -> Floats:
        """With NaN for a missing category too."""
        cells = gather(self.values, columns, rows)
        cells[self.encoding.categorical[columns, None] & (cells < 0)] = np.nan
        return cells

    def _known(self, j: int, rows: Indices) -> tuple[Floats, Indices]:
        """The column's values in those of these rows that have one, and those rows."""
        (cells,) = self._cells(np.array([j]), rows)
        return cells[~np.isnan(cells)], rows[~np.isnan(cells)]

    def _count_values(self, j: int) -> int:
        return len(np.unique(self.values[j]))

    def _is_named(self, j: int) -> bool:
        """An empty first name in a header is a saved index too. The command calls it by its number."""
        is_index = self.names[j] == "column_1" and "column_2" not in self.names[:2]
        return bool(is_index or ID_NAME.search(self.names[j]) or SUBJECT_NAME.search(self.names[j]))

    def _find_counters(self) -> list[int]:
        n_rows, spans = self._n_rows, (self.encoding.high - self.encoding.low + 1)[self._whole]
        among = self._whole[((1 - FLAWS) * n_rows <= spans) & (spans <= SPARSEST * n_rows)]
        if n_rows < FEWEST_COUNTED or n_rows - self.target.sizes.max() < FEW / 2 or not among.size:
            return []
        n_ties = (np.diff(np.sort(self._cells(among, self._sampled))) == 0).sum(axis=1)
        distinct = among[n_ties <= FLAWS * n_rows].tolist()
        ordering = (j for j in distinct if self._orders_target(j, self._sampled))
        return [j for j in ordering if self._is_consecutive(j) and self._orders_target(j, np.arange(n_rows))]

    def _is_consecutive(self, j: int) -> bool:
        steps = np.diff(np.unique(self._known(j, np.arange(self._n_rows))[0]))
        return bool(len(steps) + 1 >= (1 - FLAWS) * self._n_rows and steps.min() == 1)

    def _orders_target(self, j: int, rows: Indices) -> bool:
        values, rows = self._known(j, np.sort(rows))
        return self.target.is_in_order(rows[values.argsort(kind="stable")])

    def _by_chance(self, rows: Indices) -> tuple[float, float]:
        """The mean disagreement of any two of these rows, and its standard deviation."""
        places = np.arange(len(rows := rows[:4096]))
        others = (places + np.arange(1, min(len(rows), 17))[:, None]) % len(rows)
        differences = self.target.disagreement(rows, places, others)
        return float(differences.mean()), float(differences.std())

    @lazy
    def _of_all_rows(self) -> tuple[float, float]:
        return self._by_chance(scattered_rows(self._n_rows, self._n_rows))

    def _refused_strays(self, j: int) -> float:
        if SUBJECT_NAME.search(self.names[j]):
            return 1.0
        if self.target.varies_with_any_code:
            return -math.inf
        return NAMED_STRAYS if self._is_named(j) else STRAYS

    def _may_be_codes(self, among: Indices) -> Bools:
        """`_strays` in rough, on rows enough to hold some dozen pairs with one code."""
        cells = self._cells(among, self._sampled)
        order = cells.argsort(axis=1)
        steps = np.diff(np.take_along_axis(cells, order, axis=1))  # NaN beside a gap
        differences = self.target.disagreement(self._sampled, order[:, :-1], order[:, 1:])
        n_within, n_between = (np.maximum(pairs.sum(axis=1), 1) for pairs in (steps == 0, steps > 0))
        within = (differences * (steps == 0)).sum(axis=1) / n_within
        between = (differences * (steps > 0)).sum(axis=1) / n_between
        chance, spread = self._by_chance(self._sampled)
        may_agree = (chance - within) * np.sqrt(n_within) > 2 * spread
        may_lack_order = between - within > (chance - within) / 4
        return np.asarray(may_agree & (self.encoding.categorical[among] | may_lack_order | (within == 0)))

    def _strays(self, j: int, n_tried: int) -> float:
        """The disagreement among the rows of one code, as a share of chance. Infinite if it is no code."""
        values, rows = self._known(j, scattered_rows(self._n_rows, self._n_rows))
        sizes = np.unique(values, return_counts=True)[1]
        fewest = FEW if self._is_named(j) else max(FEW, 3 * self.target.n_strata)
        if len(sizes) < fewest or sizes[sizes > 1].sum() <= len(rows) / 2 or sizes.max() > len(rows) / 5:
            return math.inf
        chance, spread = self._of_all_rows if len(rows) == self._n_rows else self._by_chance(rows)
        # In the column's order, a row that repeats a code meets the row before it, and one of the next code.
        order, codes = values.argsort(kind="stable"), np.arange(len(sizes)).repeat(sizes)
        repeats = np.flatnonzero(np.diff(codes) == 0) + 1
        next_codes = (codes[repeats] + 1) % len(sizes)
        of_next_codes = codes.searchsorted(next_codes) + repeats % sizes[next_codes]
        others = order[np.array([repeats - 1, of_next_codes])]
        differences = self.target.disagreement(rows, order[repeats], others).astype(np.float64)
        within, between = differences.mean(axis=1)
        luck = math.sqrt(2 * math.log(n_tried / FALSE_ALARMS) / len(repeats))  # in standard deviations
        if chance - within <= luck * spread:
            return math.inf
        # A measurement tells the target by its size, so its next value agrees nearly as well as its own.
        nearly_chance = max((within + chance) / 2, chance - 3 * spread / math.sqrt(len(sizes)))
        lacks_order = between > max(within + luck * differences.std() * math.sqrt(2), nearly_chance)
        is_code = lacks_order or j in self.encoding.categories or self._is_named(j) or self._counts_runs(j)
        return float(within / chance) if is_code else math.inf

    def _counts_runs(self, j: int) -> bool:
        """Whether it numbers runs of rows in the order of the target, as a counter does single rows."""
        steps = np.diff(self._known(j, every := np.arange(self._n_rows))[0])
        return bool(np.isin(steps, (0, 1)).all() and self._orders_target(j, every))
