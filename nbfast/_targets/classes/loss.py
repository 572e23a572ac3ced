"""The log loss of classes. A lift is added to the log of its class's share."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints
from nbfast._kernels.scores._powers import fit_powers
from nbfast._targets.answers import TINY_SHARE, Probabilities, probabilities
from nbfast._targets.loss import HeldOut, Loss, TunedVotes, Votes, as_evidence
from nbfast.metrics._roc import area

LOG_ODDS = 4.0  # about what it takes to move a probability by 1


class LogLoss(Loss):
    least_power = 0.01  # votes that say nothing still rank the rows

    def __init__(self, held_out: HeldOut, labels: Ints, shares: Floats) -> None:
        """The labels and the class shares are the whole table's."""
        super().__init__(held_out, labels)
        self.labels, self.shares, self.n_outputs = labels, shares, len(shares)
        # No model can be right about a class that it has not seen.
        self.evidence = as_evidence(self.strata, held_out.weights * held_out.is_known, held_out.groups)
        self._own = self.strata, np.arange(len(self.strata))
        self._log_shares = np.log(np.maximum(shares, TINY_SHARE))
        self.most_gain = float(-self._log_shares[self.strata] @ self.evidence)

    def responses(self, rows: Indices) -> Floats:
        indicators = np.arange(self.n_outputs)[:, None] == self.labels[rows]
        return np.asarray(LOG_ODDS * (indicators - self.shares[:, None]))

    def tune(self, votes: Votes, priors: Sequence[float]) -> TunedVotes:
        """Each prior takes the width that suits it best at the power 1. The best with its own power wins.

        A higher power can sharpen wider votes, so the next two widths are tried too.
        """
        counts, shares = votes.by_width, np.maximum(votes.of_voters, TINY_SHARE)
        totals, own = counts.sum(axis=1, dtype=np.float64), counts[:, *self._own] / shares[self._own]
        by_prior = np.array(priors)[:, None, None]
        widths = (np.log((own + by_prior) / (totals + by_prior)) @ self.evidence).argmax(axis=1)
        if len(counts) > 1:
            usual = len(priors) // 2
            widths = np.append(widths, np.minimum(widths[usual] + np.array([1, 2]), len(counts) - 1))
            by_prior = by_prior[[*range(len(priors)), usual, usual]]
        lifts = Probabilities.lifts(counts[widths], shares, by_prior)
        powers, likelihoods = fit_powers(
            lifts, self._log_shares, self.strata, self.evidence, self.least_power
        )
        best = likelihoods.index(max(likelihoods))
        return TunedVotes(int(widths[best]), by_prior[best].item(), powers[best], lifts[best].copy())

    def predict(self, lifts: Floats) -> Floats:
        return probabilities(lifts, self.shares)

    def gain(self, lifts: Floats) -> float:
        own = np.maximum(self.predict(lifts)[self._own], 1e-300)
        return self.most_gain + float(np.log(own) @ self.evidence)

    def derivatives(self, lifts: Floats, parts: Floats) -> tuple[Floats, Floats]:
        proba = self.predict(lifts)
        deviations = parts - np.einsum("pci,ci->pi", parts, proba)[:, None]
        weighted = (deviations * (proba * self.evidence)).reshape(len(parts), -1)
        return deviations[:, *self._own] @ self.evidence, weighted @ deviations.reshape(len(parts), -1).T

    def score(self, lifts: Floats) -> float:
        """The mean AUC of the folds, whose lifts differ in scale; of all rows if none has two classes."""
        labels, weights, proba = self.strata, self.held_out.weights, self.predict(lifts)
        if not np.ptp(labels):
            return 0.5
        folds = np.split(np.arange(len(labels)), np.flatnonzero(np.diff(self.held_out.folds)) + 1)
        scored = [rows for rows in folds if np.ptp(labels[rows])] or [np.arange(len(labels))]
        return fmean(mean_area(labels[rows], proba[:, rows], weights[rows]) for rows in scored)

    def recalls(self, lifts: Floats) -> dict[int, float]:
        if self.n_outputs < 3:
            return {}
        weights, are_right = self.held_out.weights, self.predict(lifts).argmax(axis=0) == self.strata
        totals, right = np.bincount(self.strata, weights), np.bincount(self.strata, weights * are_right)
        return {k: float(right[k] / totals[k]) for k in np.flatnonzero(totals).tolist()}


def mean_area(labels: Ints, proba: Floats, weights: Floats) -> float:
    """The AUC of each class against the others, weighted by its share."""
    totals = np.bincount(labels, weights)
    classes = np.flatnonzero(totals)[len(proba) == 2 :]  # two have the same pairs
    areas = [
        area(labels == k, np.ascontiguousarray(proba[k]), weights if np.ptp(weights) else None)
        for k in classes
    ]
    return float(np.average(areas, weights=totals[classes]))
