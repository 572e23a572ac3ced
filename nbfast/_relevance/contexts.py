"""Tests each column alone, after the sure columns, and beside partners. Each test has a price."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles, Subset, evenly_spaced
from nbfast._base.workers import Workers
from nbfast._kernels.relevance.coded import Coded, Context
from nbfast._relevance.screening import Screen, log_normal_bound, q_values
from nbfast._relevance.terms import products
from nbfast._relevance.trust import Trust
from nbfast._relevance.unexplained import Unexplained

# Shares of the error rate. A fifth is held back, since the same rows choose the contexts.
ALONE, AFTER_SURE, WITH_PARTNER, IN_TRIPLE = 0.4, 0.15, 0.2, 0.05
SURE = 0.05  # a p-value times the number of columns
PLAINER = 1.1  # times its pair sum, for a sure column to be tested after the others
MOST_SURE, MOST_PARTNERS = 20, 10  # the latter of the sure columns, and again of the covariates
MOST_PICKED = 6  # partners from the ranking, and again from the scan
MOST_SCANNED, SCAN_WORK = 1024, 4 * 10**9  # responses, and those times the table's cells
ROUNDS = 3
TRIPLED = 4  # the ranking's first columns, of which any three are tested together
MOST_PRODUCTS = 64  # features of two columns, for them to serve as one partner or one term
# A test reads every row. So in a sparse table of more cells, filled or not, a column is tested only if the
# screen says that it may be found at SLACK times the rate.
MOST_UNSCREENED, SLACK = 2**24, 2
MOST_USUAL = 128  # columns of such a table, which show the usual design effect
LOG_OF_ZERO = -750  # a p-value under this is given as 0, which no test can better


@dataclass
class Evidence:
    """For each column, of its best test."""

    logs: Floats  # of the p-value over the test's share
    partners: Indices  # [column][2]; -1 for none
    sure: Subset = ()  # the columns that its tests allowed for

    @classmethod
    def of(cls, logs: Floats) -> Self:
        return cls(np.minimum(logs, 0), np.full((len(logs), 2), -1))

    def add(self, columns: Indices, logs: Floats, partners: Sequence[int] = ()) -> None:
        better = logs < self.logs[columns]
        self.logs[columns[better]], self.partners[columns[better]] = logs[better], (*partners, -1, -1)[:2]

    def take_better(self, other: Self, columns: Sequence[int]) -> None:
        better = np.intersect1d(np.flatnonzero(other.logs < self.logs), columns).astype(np.intp)
        self.logs[better], self.partners[better] = other.logs[better], other.partners[better]

    def apart_from(self, j: int) -> Subset:
        """The other sure columns, but for those that are sure only with its help."""
        return tuple(k for k in self.sure if k != j and j not in self.partners[k])


class Tests:
    def __init__(
        self,
        coded: Coded,
        tested: Indices,
        covariates: Subset,
        unexplained: Unexplained,
        fdr: float,
        workers: Workers,
    ) -> None:
        self.covariates, self.screen = covariates, Screen(coded, tested, workers)
        self.is_screened = coded.is_sparse and math.prod(coded.codes.shape) > MOST_UNSCREENED
        self.trust = None
        if unexplained.order:
            n_usual = min(len(coded.codes), MOST_USUAL if self.is_screened else len(coded.codes))
            self.trust = Trust(
                coded, unexplained, unexplained.order, evenly_spaced(len(coded.codes), n_usual)
            )
            unexplained = replace(unexplained, trust=self.trust.shares)
        self.coded, self.tested, self.unexplained, self.workers = coded, tested, unexplained, workers
        self.alone, self.log_level = np.zeros(len(coded.codes)), math.inf  # no p-value over the level matters
        self._test_alone(fdr)
        # A sure column keeps here the test that made it so. That tells whether it is sure through another.
        self.grounds = Evidence.of(self.alone)

    def _test_alone(self, fdr: float) -> None:
        """With a screen, the level rises until it is well above that of the discoveries."""
        bounds, done = self._bounds(self.unexplained) - math.log(ALONE), np.zeros(len(self.tested), bool)
        while True:
            if self.is_screened:
                n_found = np.count_nonzero(q_values(np.exp(self.alone[self.tested])) <= SLACK * fdr)
                self.log_level = math.log(SLACK * fdr * (n_found + MOST_SURE) / len(self.tested))
            if not (new := self.tested[(bounds < self.log_level) & ~done]).size:
                return
            self.alone[new] = self.by_view(self.unexplained, new).min(axis=0) - math.log(ALONE)
            done |= bounds < self.log_level

    def _bounds(self, left: Unexplained) -> Floats:
        """Under the logarithm of each tested column's p-value."""
        if not self.is_screened:
            return np.full(len(self.tested), -np.inf)
        return log_normal_bound(np.max([self.screen.alone(view) for view in left.views], axis=0))

    def _log_p_values(self, context: Context, columns: Indices) -> Floats:
        if self.trust:
            self.trust.work_out(columns)
        return self.coded.log_p_values(context, columns, self.workers)

    def run(self, ranking: Sequence[int]) -> Evidence:
        """`ranking` is one that sees interactions."""
        best, left = Evidence.of(self.alone), self.unexplained
        self.workers.begin("testing beside other columns", ROUNDS)
        for n_done in range(ROUNDS):
            sure, before = self.find_sure(self.grounds), self.grounds
            if n_done and set(sure) == set(before.sure):
                break
            left = self.left_by(sure)
            found, kept = self._round(left, sure, ranking), list(sure)
            best.take_better(found, kept)  # the others count only in the last round, or they would try thrice
            found.logs[kept], found.partners[kept] = before.logs[kept], before.partners[kept]
            self.grounds = replace(found, sure=sure)
            self.workers.advance(1)
        best.take_better(self.grounds, self.tested.tolist())
        for j in self._find_hidden(left):
            if others := self.grounds.apart_from(j):
                self._test_after(best, self.left_by(others), np.array([j]))
        return best

    def _find_hidden(self, left: Unexplained) -> Iterator[int]:
        """The sure columns that may be plainer after the others. A whole fit for each would be slow."""
        if len(self.grounds.sure) < 2:
            return
        own, whole = self.coded.own(self.grounds.sure), self.unexplained
        gram, parts = whole.moments(partial(self.coded.by_row, own))
        gram += np.eye(len(gram))
        for j in self.grounds.sure:
            its = self.coded.owners[own] == j
            after = parts[its] - gram[its][:, ~its] @ np.linalg.solve(gram[~its][:, ~its], parts[~its])
            sum_alone, sum_after = np.square(parts[its]).sum(), np.square(after).sum()
            if sum_after * whole.variance > PLAINER * sum_alone * left.variance:
                yield j

    def by_view(self, left: Unexplained, columns: Indices) -> Floats:
        """[view][column]: the logarithms of the p-values. The views share the error rate."""
        logs = [self._log_p_values(view.alone, columns) for view in left.views]
        return np.array(logs) + math.log(len(logs))

    def find_sure(self, evidence: Evidence) -> Subset:
        best = np.argsort(evidence.logs, kind="stable")[:MOST_SURE]
        return tuple(best[evidence.logs[best] < math.log(SURE / len(self.tested))].tolist())

    def left_by(self, sure: Subset) -> Unexplained:
        if not sure:
            return self.unexplained
        sets: list[Subset] = [(j,) for j in sure]
        sets += [tuple(sorted({j, *self.grounds.partners[j].tolist()} - {-1})) for j in sure]
        factors = list(filter(None, map(self._factors, dict.fromkeys(sets))))
        return self.unexplained.after(lambda rows: np.vstack([self._product(own, rows) for own in factors]))

    def _round(self, left: Unexplained, sure: Subset, ranking: Sequence[int]) -> Evidence:
        coded, tested = self.coded, self.tested
        evidence = Evidence.of(self.alone)
        if left.is_nothing:
            return self.grounds
        if sure:
            passed = tested[self._bounds(left) < self._to_beat(evidence, AFTER_SURE)]
            self._test_after(evidence, left, np.setdiff1d(passed, sure))
        # A partner that was only picked might have been any column, and pays for them all.
        picked = [*ranking[:MOST_PICKED], *self._scan(left, ranking)[:MOST_PICKED]]
        shares = dict.fromkeys(picked, WITH_PARTNER / 2 / len(tested))
        given = sure[:MOST_PARTNERS] + self.covariates[:MOST_PARTNERS]
        shares |= {j: WITH_PARTNER / 2 / len(given) for j in given}
        for partner, deviates in self.screen.beside(left, coded.own(list(shares))):
            passed = tested[log_normal_bound(deviates) < self._to_beat(evidence, shares[partner])]
            if partner in sure:  # or the two of a pair would vouch for each other
                passed = np.setdiff1d(passed, np.intersect1d(self.grounds.partners[partner], sure))
            self._test(evidence, left, passed, (partner,), shares[partner])
        for triple in combinations(ranking[:TRIPLED], 3):
            for j in (j for j in triple if evidence.logs[j] > LOG_OF_ZERO):
                others = tuple(other for other in triple if other != j)
                self._test(evidence, left, np.array([j]), others, IN_TRIPLE / math.comb(len(tested) - 1, 2))
        return evidence

    def _to_beat(self, evidence: Evidence, share: float) -> Floats:
        return np.asarray(np.minimum(evidence.logs[self.tested], self.log_level) + math.log(share))

    def _test_after(self, evidence: Evidence, left: Unexplained, columns: Indices) -> None:
        if columns.size and not left.is_nothing:
            evidence.add(columns, self.by_view(left, columns).min(axis=0) - math.log(AFTER_SURE))

    def _test(
        self, evidence: Evidence, left: Unexplained, columns: Indices, partners: Subset, share: float
    ) -> None:
        if columns.size and (factors := self._factors(partners)):
            variances = products(*(self.coded.variances[own, None] for own in factors))[:, 0]
            context = left.context(self._product(factors, slice(None)), variances)
            logs = self._log_p_values(context, columns)
            evidence.add(columns, logs - math.log(share), partners)

    def _factors(self, columns: Subset) -> list[Indices]:
        """Their features; none if those have too many products."""
        factors = [self.coded.own([j]) for j in columns]
        return factors if len(factors) == 1 or math.prod(map(len, factors)) <= MOST_PRODUCTS else []

    def _product(self, factors: list[Indices], rows: slice) -> Singles:
        """[product][row]"""
        return products(*(self.coded.by_row(own, rows) for own in factors))

    def _scan(self, left: Unexplained, ranking: Sequence[int]) -> list[int]:
        """The likeliest partners, by a quick look at every pair, or at those of the ranking's best."""
        affordable = SCAN_WORK // max(self.coded.codes.size, 1) // len(left.residuals)
        scanned = ranking[: min(MOST_SCANNED // len(left.residuals), affordable)]
        screened = self.screen.beside(left, self.coded.own(scanned, only_first=True)) if len(scanned) else []
        peaks = {partner: deviates.max() for partner, deviates in screened}
        return sorted(peaks, key=lambda partner: -peaks[partner])
