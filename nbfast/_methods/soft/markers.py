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

from nbfast._base.arrays import Floats, Indices, Subset
from nbfast._kernels.soft.block import Block
from nbfast._methods.soft.sampling import Sample
from nbfast._methods.soft.terms import BlockTerms
from nbfast._tables.table import Table

QUOTA = 2  # the markers that a class may have while another one, which has a clear marker, has none
SURE = 3  # standard errors
APART = 0.5  # of the column's standard deviation, and of the way to the median


@dataclass(frozen=True)
class Markers:
    marked: Indices  # [column]: its class, or -1
    are_high: Floats  # [column]: above 0 if it is higher in that class, and under 0 if it is lower
    codes: Floats  # [column]: the level that marks the class, or NaN for a number
    clearest: dict[int, int]  # the column of each class that has a clear marker; the largest class first

    @classmethod
    def find(cls, table: Table, columns: Subset, blocks: Sequence[Block], sample: Sample) -> Self | None:
        """None unless there are more than two classes."""
        sizes = np.bincount(table.target.strata[np.unique(sample.rows)])
        if table.target.categories is None or len(present := np.flatnonzero(sizes)) < 3:
            return None
        terms, roots = BlockTerms.of(blocks[0], columns), np.sqrt(sizes[present])
        means = np.mean([_class_means(terms, block, present) for block in blocks], axis=0)
        ordered, every = np.sort(means), np.arange(len(means))
        leads = means - ordered[:, [(len(present) - 1) // 2, len(present) // 2]].mean(axis=1, keepdims=True)
        leads *= abs(leads) * roots > SURE
        own = abs(leads).argmax(axis=1)
        lead, mean = leads[every, own], means[every, own]
        apart = np.where(lead > 0, mean - ordered[:, -2], ordered[:, 1] - mean)
        luck = 1 + math.sqrt(2 * math.log(means.size))
        is_clear = (lead != 0) & (apart > APART * np.maximum(abs(lead), 1)) & (apart * roots[own] > luck)

        # A category's plainest level speaks for it, and comes last.
        order = np.argsort(abs(lead), kind="stable")
        best = np.full(len(table.names), -1)
        best[terms.owners[order]] = order
        marked = np.where((best >= 0) & (lead[best] != 0), present[own[best]], -1)
        clear = [i for i in np.flatnonzero(is_clear) if best[terms.owners[i]] == i]
        clearest = {int(present[own[i]]): int(terms.owners[i]) for i in sorted(clear, key=apart.__getitem__)}
        by_size = sorted(clearest, key=lambda k: -sizes[k])
        return cls(marked, lead[best], terms.codes[best], {k: clearest[k] for k in by_size})

    def lacking(self, subset: Subset) -> list[int]:
        """The clearest marker of each class that this subset does not mark."""
        covered = set(self.marked[list(subset)].tolist())
        return [j for k, j in self.clearest.items() if k not in covered]

    def ration(self, subset: Subset, candidates: Iterable[Subset]) -> Iterator[Subset]:
        """Of single columns. One for a class that has its quota gives its place to a class that has none."""
        counts, lacking = Counter(self.marked[list(subset)].tolist()), iter(self.lacking(subset))
        seen = set[int]()
        for (j,) in candidates:
            is_spare = self.marked[j] >= 0 and counts[self.marked[j]] >= QUOTA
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


def _class_means(terms: BlockTerms, block: Block, present: Indices) -> Floats:
    """[term][class of these]"""
    members = block.outputs[present] * block.weights[: block.n_rows]
    return terms.products(block, members / members.sum(axis=1, keepdims=True)).astype(np.float64)
