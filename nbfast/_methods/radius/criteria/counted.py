"""What a criterion is given."""

from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import Indices, Ints, Longs
from nbfast._kernels.scores._votes import own_votes


@dataclass(frozen=True)
class CandidateCounts:
    """Some candidates' counts, with the rows in any order."""

    by_class: Ints  # [candidate][class][place]
    totals: Ints  # [candidate][place]
    labels: Ints  # [candidate, or one for all][place]
    class_sizes: Indices
    twin_pairs: Longs | int  # [candidate][class]; 0 where the criterion has no rule for twins
    beta: float

    @property
    def n_rows(self) -> int:
        return int(self.totals.shape[1])

    def with_self(self) -> tuple[Longs, Longs]:
        """The own-class count and the total, both including the row itself."""
        own = own_votes(self.by_class, self.labels)
        return np.add(own, 1, dtype=np.int64), np.add(self.totals, 1, dtype=np.int64)
