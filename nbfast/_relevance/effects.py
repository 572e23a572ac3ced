"""Puts in words how a column that was found is linked with the target, and finds its stand-ins."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from nbfast._base.arrays import Bytes, Floats, Indices, Subset, without
from nbfast._base.workers import Workers
from nbfast._kernels.relevance.coded import GAP, LANES, TREND, Coded
from nbfast._relevance.contexts import Evidence, Tests
from nbfast._relevance.findings import Discovery
from nbfast._relevance.unexplained import Unexplained
from nbfast._tables.table import Table

NEAR = 0.8  # the share of a column's variance that a stand-in explains
AGAINST = 0.05  # of a link that is called rising or falling, the part that may go the other way
MOST_STAND_INS = 5
MOST_MATCHED = 200  # columns, the surest; matching all would take the square of their number
# For each feature of a number: its words for classes, and for a target that rises or falls with it.
WORDS = [
    ("missing more in {high}", "target higher where missing", "target lower where missing"),
    ("higher in {high}", "rising", "falling"),
    ("extreme in {high}, middling in {low}", "U-shaped", "peaked"),
    ("wavy",) * 3,
]


class Wording:
    def __init__(self, table: Table, coded: Coded, labels: Bytes) -> None:
        """`labels` are the target's codes, each of which is named after its commonest class."""
        self.table, self.coded, classes = table, coded, table.target.name_strata()
        code_of = np.empty(len(classes), np.intp)
        code_of[table.target.strata] = labels
        by_size, shared = table.target.sizes.argsort(kind="stable"), np.bincount(code_of) > 1
        others = np.where(shared, " and others", "")
        self.classes = {code_of[k]: f"class {classes[k]}{others[code_of[k]]}" for k in by_size}

    def effect(self, j: int, left: Unexplained) -> str:
        coded, residuals = self.coded, left.residuals * left.adjustment.scales**2
        if coded.categorical[j]:
            return self._of_category(j, left, residuals)
        parts = coded.by_row(np.arange(coded.starts[j], coded.starts[j + 1])) @ residuals.T
        strongest = int(np.square(parts).sum(axis=1).argmax())
        if strongest > TREND and self._goes_one_way(j, left, residuals):
            strongest = TREND
        for_classes, rising, falling = WORDS[strongest]
        if not left.has_classes:
            return rising if parts[strongest, 0] > 0 else falling
        means = self._by_class(parts[strongest], left)
        high, low = self.classes[means.argmax()], self.classes[means.argmin()]
        if len(means) > 2 and strongest == TREND:
            return f"highest in {high}, lowest in {low}"
        return for_classes.format(high=high, low=low)

    def _goes_one_way(self, j: int, left: Unexplained, residuals: Floats) -> bool:
        """Whether it leans the same way wherever the column is cut in two, as a jump at one end does.

        Such a jump has more of a bend than of a trend. Of classes, the one that leans most counts.
        """
        codes = self.coded.codes[j]
        by_range = np.array([np.bincount(codes, one, GAP + 1)[:GAP] for one in residuals], np.float64).T
        if left.has_classes:
            by_range = self._by_class(by_range, left) * np.sqrt(np.bincount(left.labels))
        sizes = np.bincount(codes, left.adjustment.scales**2, GAP + 1)[:GAP, None]
        leans = (by_range - sizes * by_range.sum(axis=0) / sizes.sum()).cumsum(axis=0)
        most = leans[:, np.ptp(leans, axis=0).argmax()]
        return bool(min(most.max(), -most.min()) < AGAINST * np.ptp(most))

    def _by_class(self, parts: Floats, left: Unexplained) -> Floats:
        return np.asarray(parts @ left.scores[:, : len(self.classes)])

    def _of_category(self, j: int, left: Unexplained, residuals: Floats) -> str:
        known = self.table.encoding.categories[j]
        codes = self.table.points.columns[j].astype(np.intp)
        codes[codes < 0] = len(known)
        names, counts = [*map(repr, known), "a missing value"], np.maximum(np.bincount(codes), 1)
        deviates = np.array([np.bincount(codes, one) for one in residuals]).T / np.sqrt(counts[:, None])
        if not left.has_classes:
            return f"target high at {names[deviates.argmax()]}, low at {names[deviates.argmin()]}"
        deviates = self._by_class(deviates, left) * np.sqrt(np.bincount(left.labels))
        category, label = np.unravel_index(deviates.argmax(), deviates.shape)
        return f"{names[category]} goes with {self.classes[label]}"


def find_stand_ins(
    coded: Coded, found: Sequence[int], tested: Indices, workers: Workers
) -> dict[int, Subset]:
    """The columns that explain the trend of a number, or the levels of a category."""
    own = [coded.own([j], only_first=not coded.categorical[j]) for j in found[:MOST_MATCHED]]
    features, explained = np.concatenate([tested[:0], *own]), dict[int, Floats]()
    for first in range(0, len(features), LANES):
        batch = features[first : first + LANES]
        sums = coded.pair_sums(coded.by_row(batch), workers).T[:, tested] / float(coded.codes.shape[1]) ** 2
        for j, share in zip(coded.owners[batch].tolist(), sums / coded.variances[batch, None], strict=True):
            explained[j] = explained.get(j, 0) + share
    stand_ins = {}
    for (j, shares), its in zip(explained.items(), own, strict=True):
        near = np.flatnonzero((shares >= NEAR * len(its)) & (tested != j))
        stand_ins[j] = tuple(tested[near[np.argsort(-shares[near], kind="stable")][:MOST_STAND_INS]].tolist())
    return stand_ins


def describe(
    table: Table, covariates: Sequence[str], tests: Tests, evidence: Evidence, found: list[int], level: float
) -> tuple[Discovery, ...]:
    """`level` is the p-value up to which a column is found."""
    wording = Wording(table, tests.coded, tests.unexplained.labels)
    stand_ins = find_stand_ins(tests.coded, found, tests.tested, tests.workers)
    left_by = cache(tests.left_by)

    def effect(j: int, left: Unexplained) -> str:
        if len(left.views) > 1:
            left = left.views[tests.by_view(left, np.array([j])).argmin()]
        return wording.effect(j, left)

    def link(j: int) -> tuple[str, str, Subset]:
        if np.exp(tests.alone[j]) <= level or tests.alone[j] == evidence.logs[j]:
            return effect(j, tests.unexplained), "alone", ()
        if partners := without(evidence.partners[j].tolist(), [-1]):
            if partners[0] not in tests.covariates:
                return "interaction", "beside", partners
            name = covariates[tests.covariates.index(partners[0])]
            return f"interaction with {name}", "beside", tuple(k for k in partners if k < len(table.names))
        others = tests.grounds.apart_from(j)
        return effect(j, left_by(others)), "after", others

    return tuple(Discovery(j, *link(j), stand_ins.get(j, ())) for j in found)
