"""The counts of candidates, beside the oracle's."""

import oracle
from numpy.testing import assert_array_equal

import nbfast


def candidate_counts(X, y, selected, candidates, score=nbfast.SubsetScorer.score_candidates, **options):
    """The counts that scoring hands to a criterion, for each candidate."""
    seen = []
    scorer = nbfast.SubsetScorer(X, y, criterion=lambda c, _: seen.append(c) or len(seen) - 1, **options)
    scorer.add(selected)
    turns = score(scorer, candidates)
    assert len(seen) == len(candidates)
    return [seen[int(turn)] for turn in turns]


def check_candidates(X, y, n_selected, options, n_jobs=1):
    usable = oracle.usable_columns(X)[::-1]
    selected, candidates = usable[:n_selected], usable[n_selected:]
    found = candidate_counts(X, y, selected, candidates, n_jobs=n_jobs, **options)
    for j, counts in zip(candidates, found, strict=True):
        assert_array_equal(counts, oracle.counts(X, y, [*selected, j], **options))
