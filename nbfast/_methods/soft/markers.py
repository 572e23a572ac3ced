"""Which of several classes each column marks, so that a subset can cover them all.

A column *marks* the class whose mean in it lies farthest from the median of the classes' means. It is a
*clear* marker if that mean also lies well apart from that of every other class.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Subset
from nbfast._kernels.soft.block import Block
from nbfast._methods.soft.sampling import Sample
from nbfast._methods.soft.terms import BlockTerms
from nbfast._tables.table import Table
from nbfast._targets.classes.shuffling import has_one_label_each

QUOTA = 2  # the markers that a class may have while another one, which has a clear marker, has none
FALSE_ALARMS = 0.2  # a bound on the share of tables in which some column marks a class by luck
FLUKES = 2  # rows of a class that do not count, since the mean of a few skewed values has a long tail
APART = 0.5  # of the column's standard deviation, and of the way to the median


@dataclass(frozen=True)
class Markers:
    marked: Indices  # [column]: its class, or -1
    are_high: Floats  # [column]: above 0 if it is higher in that class, and under 0 if it is lower
    codes: Floats  # [column]: the level that marks the class, or NaN for a number
    clearest: dict[int, int]  # the column of each class that has a clear marker; the largest class first
    are_rare: Bools  # [class]: whether it has under half of an even share of the table

    @classmethod
    def find(cls, table: Table, columns: Subset, blocks: Sequence[Block], sample: Sample) -> Self | None:
        """None unless there are more than two classes."""
        if table.target.categories is None or table.target.n_strata < 3:
            return None
        sizes = _count_independent(table, np.unique(sample.rows))
        if len(present := np.flatnonzero(sizes)) < 3:
            return None
        terms = BlockTerms.of(blocks[0], columns)
        means, squares = np.mean([_class_moments(terms, block, present) for block in blocks], axis=0)
        # A class's own spread shows where one or two rare values have made its mean.
        errors = np.sqrt(np.maximum(squares - means**2, 1) / np.maximum(sizes[present] - FLUKES, 0.1))
        by_luck = errors * math.sqrt(2 * math.log(means.size / FALSE_ALARMS))
        ordered, every = np.sort(means), np.arange(len(means))
        leads = means - ordered[:, [(len(present) - 1) // 2, len(present) // 2]].mean(axis=1, keepdims=True)
        leads *= abs(leads) > by_luck
        own = abs(leads).argmax(axis=1)
        lead, mean = leads[every, own], means[every, own]
        apart = np.where(lead > 0, mean - ordered[:, -2], ordered[:, 1] - mean)
        is_clear = (lead != 0) & (apart > np.maximum(APART * np.maximum(abs(lead), 1), by_luck[every, own]))

        # A category's plainest level speaks for it, and comes last.
        order = np.argsort(abs(lead), kind="stable")
        best = np.full(len(table.names), -1)
        best[terms.owners[order]] = order
        marked = np.where((best >= 0) & (lead[best] != 0), present[own[best]], -1)
        clear = [i for i in np.flatnonzero(is_clear) if best[terms.owners[i]] == i]
        clearest = {int(present[own[i]]): int(terms.owners[i]) for i in sorted(clear, key=apart.__getitem__)}
        by_size = sorted(clearest, key=lambda k: -sizes[k])
        are_rare = 2 * table.target.n_strata * table.target.sizes < table.n_rows
        return cls(marked, lead[best], terms.codes[best], {k: clearest[k] for k in by_size}, are_rare)

    def lacking(self, subset: Subset) -> list[int]:
        """The clearest marker of each class that this subset does not mark."""
        covered = set(self.marked[list(subset)].tolist())
        return [j for k, j in self.clearest.items() if k not in covered]

    def ration(self, subset: Subset, candidates: Iterable[Subset], room: int) -> Iterator[Subset]:
        """Of single columns. One for a class that has its quota gives its place to a class that has none.

        The quota is 1 once the room that is left would just give each of those a marker, if one is rare.
        """
        counts, lacking = Counter(self.marked[list(subset)].tolist()), iter(wanted := self.lacking(subset))
        quota = 1 if room == len(wanted) and self.are_rare[self.marked[wanted]].any() else QUOTA
        seen = set[int]()
        for (j,) in candidates:
            is_spare = self.marked[j] >= 0 and counts[self.marked[j]] >= quota
            if (taken := next(lacking, None) if is_spare else j) is not None and taken not in seen:
                seen.add(taken)
                yield (taken,)

    def describe(self, table: Table, subset: Subset) -> dict[str, tuple[str, ...]]:
        """As the fields of a `Selection`."""
        names = list(map(str, table.target.name_strata()))
        return {
            "marks": tuple(names[k] if k >= 0 else "" for k in self.marked[list(subset)]),
            "marked_by": tuple(self._how(table, j) for j in subset),
        }

    def _how(self, table: Table, j: int) -> str:
        if self.marked[j] < 0:
            return ""
        if np.isnan(self.codes[j]):
            return "high" if self.are_high[j] > 0 else "low"
        code = int(self.codes[j]) // 2  # as a block holds it
        return "not " * bool(self.are_high[j] < 0) + (
            repr(table.encoding.categories[j][code]) if code >= 0 else "missing"
        )


def _count_independent(table: Table, rows: Indices) -> Indices:
    """Each class's rows among these; or its groups, where each group has one class."""
    labels, groups = table.target.strata[rows], table.kinship.groups
    if groups is not None and has_one_label_each(groups[rows], labels):
        labels = labels[np.unique(groups[rows], return_index=True)[1]]
    return np.bincount(labels)


def _class_moments(terms: BlockTerms, block: Block, present: Indices) -> Floats:
    """[mean or mean square][term][class of these]"""
    members = block.outputs[present] * block.weights[: block.n_rows]
    members /= members.sum(axis=1, keepdims=True)
    return np.array([terms.products(block, members, power) for power in (1, 2)], np.float64)
