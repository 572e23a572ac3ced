"""Warns where held-out rows have copies among the training rows, as after oversampling."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from nbfast._base.alerts import warn_of_data
from nbfast._base.arrays import Floats, Indices
from nbfast._base.messages import Option
from nbfast._data.labels import as_list
from nbfast._data.table import Table

WORTH_A_WARNING = 0.5  # of a class's held-out rows; half as much of all of them
FEWEST_ROWS = 5
COLUMNS_TRIED = 16


def warn_of_copies(table: Table, splits: Iterable[tuple[Indices, Indices]]) -> None:
    values, labels = table.points.columns, table.labels
    factors = np.random.default_rng(0).integers(2**63, size=len(values) + 1, dtype=np.uint64)
    keys = _hash(values, factors[:-1]) + labels.astype(np.uint64) * factors[-1]
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) > table.n_rows - FEWEST_ROWS / 2:
        return
    copied, held_out = np.zeros((2, table.n_classes))
    for train, test in splits:
        copied += np.bincount(labels[test], np.isin(kinds[test], kinds[train]), table.n_classes)
        held_out += np.bincount(labels[test], minlength=table.n_classes)
    shares = copied / np.maximum(held_out, 1)
    worst = int(np.argmax(shares * (copied >= FEWEST_ROWS)))
    if max(shares[worst], 2 * copied.sum() / held_out.sum()) < WORTH_A_WARNING or copied[worst] < FEWEST_ROWS:
        return

    # Coarse columns make rows equal by themselves, but then also make rows that differ in one cell.
    tried = table.usable[:: -(-len(table.usable) // COLUMNS_TRIED)]
    without_one = (keys[firsts] - _hash(values[j, firsts][None], factors[[j]]) for j in tried)
    n_near = sum(len(firsts) - len(np.unique(other)) for other in without_one)
    is_coarse = n_near * len(table.usable) / len(tried) > len(firsts) / 10
    is_one_sided = shares[worst] > 0.9 and shares[held_out.argmax()] < WORTH_A_WARNING / 2
    if is_one_sided or not is_coarse:
        warn_of_data(
            f"equal rows lie in different folds: {shares[worst]:.0%} of the held-out rows of class "
            f"{as_list(table.classes)[worst]!r} have a copy among the training rows, which inflates the "
            "score; remove the copies, or keep them together with ",
            Option("groups"),
        )


def _hash(values: Floats, factors: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Of each row, as a sum over its cells. They go in halves, since a round number's low bits are all 0."""
    sums = np.einsum("j,ji->i", factors, np.ascontiguousarray(values).view(np.uint32))
    return np.asarray(sums[::2] * np.uint64(0x9E3779B97F4A7C15) + sums[1::2])
