"""Finds the columns and targets that are not what they are taken for, and so fake a good result."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Ints, Labels, gather, scattered_rows
from nbfast._data.cells import NUMERIC_KINDS
from nbfast._data.encoding import Encoding
from nbfast._data.spelling import FEW

FEWEST_COUNTED = 20  # rows; with fewer, only its name tells a counter from a toy's column
MOST_COUNTERS = 3  # more columns that each count the rows are ranks
FLAWS = 0.02  # of a counter's rows, which may be missing or repeated
MISSED_TIES = 15  # that chance would give a measurement of the same range
# Of the disagreements that chance would give among the rows of one code; and if its name says what it is.
STRAYS, NAMED_STRAYS = 0.05, 0.6
SLIPS = 0.02  # of the rows outside the commonest class, which a column that decides the label may get wrong

ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$"
    r"|^(?i:(?:row.?)?index|mrn|(?:p|u|row|case|user|client|customer|person|sample|record|u?subj)id)$"
)
UNNAMED = ("column_1", "Unnamed: 0")  # as the command and pandas call a first column
_SUBJECT = r"(?:patient|subject|participant|speaker|donor)"
SUBJECT_NAME = re.compile(
    rf"(?i)(?:^{_SUBJECT}|{_SUBJECT}[\W_]*(?:id|n[bo]?r?|num(?:ber)?|code|key|name))\W*$"
)


@dataclass(frozen=True)
class Inspection:
    """Of a table before its scaling. The `listed` columns are categories on the caller's word."""

    names: Sequence[str]
    encoding: Encoding
    values: Floats
    labels: Ints
    listed: Collection[int]

    def find_ids(self) -> dict[int, str]:
        """The columns that only tell the rows apart, each with the reason."""
        n_rows, found = len(self.labels), dict[int, str]()
        for j, categories in self.encoding.categories.items():
            most = n_rows - 1 if j in self.listed else n_rows / 2
            if len(categories) > max(FEW, most) and self._count_values(j) > most:
                found[j] = "is an id: most rows have a value of their own"
        for j in self._whole.tolist():
            if ID_NAME.search(self.names[j]) and self._count_values(j) > max(FEW - 1, n_rows / 2):
                found[j] = "is an id by its name, and tells the rows apart"
        return dict.fromkeys(self._find_counters(), "counts the rows") | found

    def find_subject_codes(self) -> list[int]:
        """The columns in which each of many codes, as of patients, has several rows and one label."""
        coded = [j for j, known in self.encoding.categories.items() if len(known) >= FEW]
        among = [j for j in (*coded, *self._whole.tolist()) if j not in self.listed]
        if not among:
            return []
        # Rows enough to hold some dozen pairs with one code rule most columns out.
        sample, labels = self._sample(np.array(among)), self.labels[self._sampled]
        order = sample.argsort(axis=1)
        sample.sort(axis=1)
        are_equal, differ = sample[:, 1:] == sample[:, :-1], np.diff(labels[order]) != 0
        allowed = 2 * STRAYS * np.mean(np.diff(labels) != 0) * are_equal.sum(axis=1)
        agree = ((are_equal & differ).sum(axis=1) < allowed).tolist()
        suspects = (j for j, agrees in zip(among, agree, strict=True) if agrees or self._is_named(j))
        return [j for j in suspects if self._is_subject_code(j)]

    def find_group_codes(self, groups: Indices) -> list[int]:
        """The columns that say no more than which of many groups a row is in."""
        _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
        coded = [j for j in (*self.encoding.categories, *self._whole.tolist()) if j not in self.listed]
        if len(firsts) < FEW or len(firsts) == len(groups) or not coded:
            return []
        among = np.array(coded)
        of_firsts = gather(self.values, among, firsts[codes[self._sampled]])
        among = among[(self._sample(among) == of_firsts).all(axis=1)]
        alike = [j for j in among.tolist() if (self.values[j] == self.values[j, firsts][codes]).all()]
        one_each = [j for j in alike if self._count_values(j) == len(firsts)]
        # A measurement taken once a patient may differ among all of them too.
        return [j for j in one_each if self._is_code(j) or self._fills(j)]

    @cached_property
    def _whole(self) -> Indices:
        """The columns of whole numbers, with room for many."""
        encoding, (low, high) = self.encoding, (self.encoding.low, self.encoding.high)
        may_be = (high - low >= FEW - 1) & (low == np.floor(low)) & (high == np.floor(high))
        may_be[[*encoding.categories, *(encoding.times or ())]] = False
        found = np.flatnonzero(may_be)
        return found[~(np.floor(cells := self._sample(found)) < cells).any(axis=1)] if found.size else found

    @cached_property
    def _sampled(self) -> Indices:
        return scattered_rows(len(self.labels), 8 * math.isqrt(len(self.labels)))

    def _sample(self, columns: Indices) -> Floats:
        return gather(self.values, columns, self._sampled)

    def _count_values(self, j: int) -> int:
        return len(np.unique(self.values[j]))

    def _is_named(self, j: int) -> bool:
        return bool(ID_NAME.search(self.names[j]) or SUBJECT_NAME.search(self.names[j]))

    def _is_code(self, j: int) -> bool:
        return j in self.encoding.categories or self._is_named(j)

    def _fills(self, j: int) -> bool:
        """Whether it takes every whole number of its range."""
        return bool(self.encoding.high[j] - self.encoding.low[j] + 1 == self._count_values(j))

    def _find_counters(self) -> list[int]:
        n_rows, spans = len(self.labels), self.encoding.high - self.encoding.low + 1
        among = self._whole[spans[self._whole] >= (1 - FLAWS) * n_rows]
        if n_rows < FEWEST_COUNTED or not among.size:
            return []
        n_ties = (np.diff(np.sort(self._sample(among))) == 0).sum(axis=1)
        among = among[n_ties <= FLAWS * len(self._sampled)]
        if not (found := among[self._count_rows(among)]).size:
            return []
        # Ranks look alike, but each column of them puts the rows in another order.
        means = self.values.mean(axis=1, dtype=np.float64)
        ranks = np.flatnonzero(abs(means - (n_rows + 1) / 2) < 1e-6)  # also with ties
        orders = self._sample(alike := np.union1d(found, ranks))[:, :FEWEST_COUNTED].argsort(axis=1).tolist()
        n_orders = len({tuple(min(order, order[::-1])) for order in orders})
        n_usable = self.encoding.usable.sum()
        return [] if n_orders > min(MOST_COUNTERS, n_usable / 2) or len(alike) == n_usable else found.tolist()

    def _count_rows(self, among: Indices) -> Bools:
        """Whether its numbers lie too close together to be so distinct by luck, or follow the classes."""
        values, n_rows = self.values[among].astype(np.float64), len(self.labels)
        steps = np.diff(np.sort(values))
        n_ties, least = (steps == 0).sum(axis=1), np.where(steps > 0, steps, np.inf).min(axis=1)
        places = (self.encoding.high - self.encoding.low)[among] / least + 1
        counts = (places <= n_rows) | (n_rows**2 / (2 * places) >= MISSED_TIES + n_ties / FLAWS / 4)
        counts |= np.array([self.names[j] in UNNAMED for j in among], bool)
        # With other steps it may be the measurement that the table is sorted by, unless that is the class.
        if np.count_nonzero(np.diff(self.labels)) <= 2 * self.labels.max():
            counts |= (np.diff(values) > 0).all(axis=1) | (np.diff(values) < 0).all(axis=1)
        return np.asarray(counts & (least >= 1) & ((steps > 0).sum(axis=1) + 1 >= (1 - FLAWS) * n_rows))

    def _is_subject_code(self, j: int) -> bool:
        known = self.values[j] >= (0 if j in self.encoding.categories else -np.inf)
        codes, labels = np.unique(self.values[j, known], return_inverse=True)[1], self.labels[known]
        sizes, shares = np.bincount(codes), np.bincount(labels) / max(1, len(labels))
        is_repeated = sizes[sizes > 1].sum() > len(codes) / 2
        if len(sizes) < max(FEW, 3 * len(shares)) or not is_repeated or sizes.max() > len(codes) / 5:
            return False
        chance, n_others = 1 - shares @ shares, len(codes) - len(sizes)
        strays = NAMED_STRAYS if self._is_named(j) else STRAYS
        # With few rows, or hardly a second class, they may all agree by luck.
        if chance * n_others < FEW / 2 or disagreement(codes, labels) > strays * chance:
            return False
        label_of = commonest_by_code(codes, labels)[0]
        is_in_runs = np.count_nonzero(np.diff(codes)) < len(sizes) and self._fills(j)
        # A measurement may decide the label too, but by its size: near values then have the same label.
        return bool(self._is_code(j) or is_in_runs or np.mean(np.diff(label_of) != 0) > chance / 2)


def disagreement(codes: Indices, labels: Ints) -> float:
    """The chance that another row with a row's code has another label."""
    sizes = np.bincount(codes)[codes]
    _, cells, counts = np.unique(codes * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
    shared = sizes > 1
    return float(np.mean((sizes - counts[cells])[shared] / (sizes[shared] - 1))) if shared.any() else 0.0


def is_quantity(classes: Labels, sizes: Indices) -> bool:
    """Many classes are believed where they are numbered from 0 or 1, and their sizes follow no curve."""
    if classes.dtype.kind not in NUMERIC_KINDS + "m" or len(classes) <= 2 * FEW:
        return False
    # A few numbers may have no row.
    are_numbered = classes.dtype.kind != "m" and classes[0] in (0, 1) and classes[-1] <= 1.1 * len(classes)
    if are_numbered and 1 < sizes.min() >= 0.8 * sizes.max():  # so even only by design
        return False
    follow_a_curve = sizes.max() > 3 * sizes.min() and np.diff(sizes).var() < sizes.var()
    return bool(not are_numbered or follow_a_curve or len(classes) > FEW**2 or sizes.mean() < FEW / 2)


def find_deciding(values: Floats, subset: Sequence[int], labels: Ints) -> list[int]:
    """The columns that each tell the label of nearly every row: by few values, or by a range a class."""
    if len(labels) < FEWEST_COUNTED or not subset:
        return []
    rows = scattered_rows(len(labels), 2048)
    sample, sampled = np.fmin(gather(values, np.array(subset), rows), np.inf), labels[rows]  # gaps last
    changes = np.count_nonzero(np.diff(sampled[sample.argsort(axis=1)]), axis=1)
    n_values = 1 + np.count_nonzero((ordered := np.sort(sample))[:, 1:] > ordered[:, :-1], axis=1)
    may_decide = changes <= np.where(n_values > len(rows) / 5, labels.max(), n_values) + 3 * SLIPS * len(rows)
    return [j for j in compress(subset, may_decide.tolist()) if _decides(values[j], labels)]


def _decides(column: Floats, labels: Ints) -> bool:
    sizes = np.bincount(labels)
    commonest, counts = commonest_by_code(np.unique(column, return_inverse=True)[1], labels)
    slips = len(labels) - counts.sum()
    if len(commonest) > len(labels) / 5:
        slips += max(0, int(np.count_nonzero(np.diff(commonest))) - len(sizes) + 1) / 2
    others = len(labels) - sizes.max()
    return bool(others >= FEW / 2 and slips <= SLIPS * others)


def commonest_by_code(codes: Indices, labels: Ints) -> tuple[Indices, Indices]:
    """For each code in turn, its commonest label, and the number of rows with both."""
    cells, counts = np.unique(codes * (labels.max() + 1) + labels, return_counts=True)
    code_of, label_of = np.divmod(cells, labels.max() + 1)
    commonest = np.lexsort((counts, code_of))[np.diff(code_of, append=-1) != 0]
    return label_of[commonest], counts[commonest]
