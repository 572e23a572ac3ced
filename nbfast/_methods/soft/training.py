"""Training rows on some columns, and the model's three parts on them: votes, and two regressions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles, Subset, gather
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._data.new_rows import find_usual_ranges
from nbfast._kernels.soft.block import from_panels
from nbfast._methods.soft.landmarks import Landmarks, bend, find_curves
from nbfast._methods.soft.predictor import ZOOMS, Voters, usual_width
from nbfast._methods.soft.ridge import MOST_LEVELS, CurvedRidge, LinearRidge, Terms, commonest_levels
from nbfast._methods.soft.sampling import Population
from nbfast._tables.table import Table
from nbfast._targets.loss import Loss, Votes

FARTHEST = 1e4  # standard deviations, so that float32 holds a wild value


class Effort(NamedTuple):
    """How closely a model is fitted."""

    n_voters: int
    n_rows: int  # of the regressions
    n_landmarks: int  # with none, the votes stand alone
    curved_penalties: Floats
    linear_penalties: Floats
    follows_tails: bool  # whether the linear regression also tries the columns unclipped


class Parts(NamedTuple):
    """What each part makes of some rows, with each of its settings."""

    votes: Votes
    curved: Floats  # [penalty][output][row]
    linear: Floats  # likewise. If tails are followed, those come first, and so win a tie.

    @classmethod
    def of_votes(cls, votes: Votes) -> "Parts":
        return cls(votes, *np.empty((2, 0, 0, votes[0].shape[-1])))


class Queries(NamedTuple):
    """Rows to predict, on all the columns of a `Training`."""

    rows: Indices
    panels: Singles
    bent: Singles


class Training:
    def __init__(
        self, table: Table, columns: Subset, rows: Population, effort: Effort, workers: Workers
    ) -> None:
        self.table, self.columns, self.effort, self.workers = table, columns, effort, workers
        sample = rows.draw(None, effort.n_voters)
        self.voters, self.voter_rows = Voters.fit(table, columns, sample, workers), sample.rows[0]
        (self.rows,), (self.weights,), _ = rows.draw(None, effort.n_rows)
        self.places = {j: place for place, j in enumerate(columns)}
        self.categorical = table.encoding.categorical[list(columns)]

    def panels(self, rows: Indices, reach: float | None = None) -> Singles:
        """Standardised. They are clipped as the voters are, or so far past their usual ranges."""
        bounds = None if reach is None else self.bounds(reach)
        return self.voters.queries(self.table.points.columns, self.columns, rows, self.workers, bounds)

    def bounds(self, reach: float) -> Floats:
        """[column][low or high]"""
        _, low, high, centers, spreads = self.voters.scales.T
        lowest, highest = self._usual_ranges.T
        with np.errstate(over="ignore"):
            margins = reach * (highest - lowest)
            lowest = np.maximum(lowest - margins, centers - FARTHEST * spreads)
            highest = np.minimum(highest + margins, centers + FARTHEST * spreads)
        return np.column_stack([np.fmin(low, lowest), np.fmax(high, highest)])

    def clipped_cells(self) -> Floats:
        """[column, voter or value][cell]: the voters' values that lie outside their columns' bounds."""
        values = gather(self.table.points.columns, np.array(self.columns), self.voter_rows)
        _, low, high, _, _ = self.voters.scales.T[:, :, None]
        usable = self.table.encoding.usable[list(self.columns)]
        are_clipped = ((values < low) | (values > high)) & usable[:, None]
        return np.array([*np.nonzero(are_clipped), values[are_clipped]], np.float64)

    def queries(self, rows: Indices) -> Queries:
        panels = self.panels(rows)
        return Queries(rows, panels, self._bend(panels) if self.effort.n_landmarks else panels)

    def curved(self, places: Indices, responses: Floats) -> CurvedRidge:
        return CurvedRidge(self._bent, responses, self.weights, self.landmarks.basis(places), self.workers)

    def linear(self, places: Indices, responses: Floats, reach: float | None = None) -> LinearRidge:
        panels = self._own_panels if reach is None else self.panels(self.rows, reach)
        terms = Terms.of(places, self.categorical, self.levels(places))
        return LinearRidge(panels, responses, self.weights, terms, self.workers)

    def levels(self, places: Indices) -> Singles:
        """The commonest in these columns."""
        is_taken = np.bincount(places, minlength=len(self.columns)) > 0
        return self._levels[is_taken[self._levels[:, 0].astype(np.intp)]][:MOST_LEVELS]

    def predict(self, subset: Subset, queries: Queries, losses: Sequence[Loss], fold: int) -> list[Parts]:
        """Under each loss, from these of its columns."""
        places = np.array([self.places[j] for j in subset], np.intp)
        effort, n = self.effort, len(queries.rows)
        counted = self.voters.votes(queries.panels, places, usual_width(len(places)) * ZOOMS, self.workers)
        votes = Votes(counted[..., :n], self.voters.block.class_shares[:, None].repeat(n, 1))
        if not effort.n_landmarks:
            return [Parts.of_votes(votes)] * len(losses)
        responses = np.array([loss.responses(self.rows) - loss.baselines[:, fold, None] for loss in losses])
        # The curved regression takes most of the time, so all losses share its normal equations.
        ridge = self.curved(places, responses.reshape(-1, len(self.rows)))
        curved = ridge.predict(queries.bent, effort.curved_penalties)
        curved = curved.reshape(len(curved), len(losses), -1, curved.shape[2])
        found = []
        for i, loss in enumerate(losses):
            linear = self.linear(places, responses[i]).predict(queries.panels, effort.linear_penalties)
            if effort.follows_tails and (reach := loss.slope_reach):
                unclipped = self.panels(queries.rows, reach)
                with_tails = self.linear(places, responses[i], reach).predict(
                    unclipped, effort.linear_penalties
                )
                linear = np.concatenate([with_tails, linear])
            found.append(Parts(votes, curved[:, i, :, :n], linear[..., :n]))
        return found

    @lazy
    def curves(self) -> Singles:
        return find_curves(from_panels(self._own_panels, len(self.rows)))

    @lazy
    def landmarks(self) -> Landmarks:
        return Landmarks(self._bent, len(self.rows), self.effort.n_landmarks, self.categorical)

    def _bend(self, panels: Singles) -> Singles:
        return bend(panels, self.curves, self.categorical, self.workers)

    @lazy
    def _bent(self) -> Singles:
        return self._bend(self._own_panels)

    @lazy
    def _own_panels(self) -> Singles:
        return self.panels(self.rows)

    @lazy
    def _usual_ranges(self) -> Floats:
        return find_usual_ranges(gather(self.table.points.columns, np.array(self.columns), self.rows))

    @lazy
    def _levels(self) -> Singles:
        return commonest_levels(from_panels(self._own_panels, len(self.rows)), self.categorical)
