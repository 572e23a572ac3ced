"""Many small subsets as two arrays, since a wide table has too many for a Python object each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Floats, Indices, Number, Subset


@dataclass(frozen=True)
class Units:
    """What a search moves as one: a column, or a group of them."""

    columns: Indices  # those of each unit in turn
    sizes: Indices
    are_single: bool

    @classmethod
    def of(cls, subsets: Sequence[Subset]) -> "Units":
        sizes = np.fromiter(map(len, subsets), np.intp)
        return cls(np.fromiter(chain.from_iterable(subsets), np.intp), sizes, bool((sizes == 1).all()))

    @classmethod
    def each(cls, columns: Indices) -> "Units":
        return cls(columns, np.ones(len(columns), np.intp), True)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, i: int) -> Subset:
        start = i if self.are_single else self.sizes[:i].sum()
        return tuple(self.columns[start : start + self.sizes[i]].tolist())

    def __iter__(self) -> Iterator[Subset]:
        columns, ends = self.columns.tolist(), self.sizes.cumsum().tolist()
        return (tuple(columns[start:end]) for start, end in zip([0, *ends], ends, strict=False))

    def where(self, chosen: Bools) -> "Units":
        columns, sizes = self.columns[self._for_each_column(chosen)], self.sizes[chosen]
        return Units(columns, sizes, self.are_single or bool((sizes == 1).all()))

    def inside(self, subset: Subset) -> "Units":
        return self.where(self._are_in(subset))

    def outside(self, subset: Subset) -> "Units":
        return self.where(~self._are_in(subset))

    def by_column(self, scores: Floats, n_columns: int) -> Floats:
        """Each unit's score at each of its columns, and NaN elsewhere."""
        spread = np.full(n_columns, np.nan)
        spread[self.columns] = self._for_each_column(scores)
        return spread

    def _are_in(self, subset: Subset) -> Bools:
        firsts = self.columns if self.are_single else self.columns[self.sizes.cumsum() - self.sizes]
        marked = np.zeros(max([firsts.max(initial=0), *subset]) + 1, bool)
        marked[list(subset)] = True
        return marked[firsts]

    def _for_each_column(self, values: NDArray[Number]) -> NDArray[Number]:
        return values if self.are_single else values.repeat(self.sizes)
