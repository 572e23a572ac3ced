import numpy as np
import pytest
from awkward_rows import SEEDS
from hypothesis import given, settings
from hypothesis import strategies as st

from nbfast._base.limits import MAX_ROWS
from nbfast._kernels.scores._area import sorted_auc
from nbfast._kernels.wins.ranking import MOST_VOTES_IN_32_BITS, count_wins


def plain_wins(counts, labels):
    """By exact cross-multiplication, where the kernel compares rounded shares."""
    counts = counts.astype(np.int64)
    counts[:, counts.sum(axis=0) == 0] = np.bincount(labels)[:, None]
    totals = counts.sum(axis=0)
    wins = []
    for label, votes in enumerate(counts):
        own = labels == label
        a, b = np.outer(votes[own], totals[~own]), np.outer(totals[own], votes[~own])
        wins.append((a > b).sum() + (a >= b).sum())
    return wins


def find_wins(counts, labels):
    totals = counts.sum(axis=0, dtype=np.intc)
    wins = count_wins(counts[None], totals[None], labels[None], np.bincount(labels))
    return np.broadcast_to(wins[0], len(counts)).tolist()


COUNTS = {
    "closest in 32 bits": lambda random, shape: (
        MOST_VOTES_IN_32_BITS // shape[0] - random.integers(0, 9, shape)
    ),
    "few": lambda random, shape: random.integers(0, 3, shape),
    "spread": lambda random, shape: random.integers(0, 1000, shape),
    "mostly zero": lambda random, shape: random.integers(0, 50, shape) * (random.random(shape) < 0.03),
    "skewed": lambda random, shape: 2 ** random.integers(0, 22, shape),
    "closest possible": lambda random, shape: MAX_ROWS // shape[0] - random.integers(0, 40, shape),
    "closest to one": lambda random, shape: np.vstack(
        [MAX_ROWS - random.integers(9, 60, shape[1]), random.integers(1, 3, (shape[0] - 1, shape[1]))]
    ),
}


@pytest.mark.parametrize("kind", COUNTS)
@settings(max_examples=30)
@given(seed=SEEDS, n_classes=st.integers(2, 4), n_rows=st.sampled_from([4, 16, 17, 50, 257, 900]))
def test_wins_are_exact(isa, kind, seed, n_classes, n_rows):
    random = np.random.default_rng(seed)
    counts = COUNTS[kind](random, (n_classes, n_rows)).astype(np.intc)
    labels = np.r_[:n_classes, random.integers(0, n_classes, n_rows - n_classes)].astype(np.intc)
    assert find_wins(counts, labels) == plain_wins(counts, labels)


@given(seed=SEEDS, weighted=st.booleans())
def test_auc_of_sorted_scores(seed, weighted):
    random = np.random.default_rng(seed)
    scores = [np.sort(random.choice([-np.inf, 0, 1, 2.5, np.inf], random.integers(1, 30))) for _ in range(2)]
    weights = [random.random(len(side)) if weighted else np.ones(len(side)) for side in scores]
    wins = np.greater.outer(*scores) + 0.5 * np.equal.outer(*scores)
    expected = np.average(wins, weights=np.outer(*weights))
    assert sorted_auc(*scores, *weights[: 2 * weighted]) == pytest.approx(expected, abs=1e-14)
