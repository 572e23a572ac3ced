"""How much of each column's evidence is left where rows depend on their neighbors."""

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._base.series import autocorrelations, count_independent, design_effect, orthonormal
from nbfast._kernels.relevance.coded import Coded
from nbfast._kinship.order import Order
from nbfast._relevance.unexplained import Unexplained

CHUNK_CELLS = 2**20


class Trust:
    """By the design effect of a column's trend, less the part of that which the target explains."""

    def __init__(self, coded: Coded, left: Unexplained, order: Order, usual: Indices) -> None:
        """The `usual` columns stand for all."""
        self._coded, self._left, self._rows = coded, left, order.places.argsort()
        self._of_target = autocorrelations(left.residuals[:, self._rows], pooled=True)
        self._basis = orthonormal(left.residuals)
        by_column, by_products = self._design_effects(usual, with_products=True)
        # Bartlett's sum is too small where columns and target jump at the same rows, as between patients.
        # Their products show that, though only roughly. The effects that come out lowest do so by chance.
        self._least, self._factor = np.median(by_column), max(1, np.median(by_products / by_column))
        self.shares = np.full(len(coded.codes), np.nan)  # until they are worked out
        self.shares[usual] = self._shares(by_column)

    def work_out(self, columns: Indices) -> None:
        if (new := columns[np.isnan(self.shares[columns])]).size:
            self.shares[new] = self._shares(self._design_effects(new, with_products=False)[0])

    def _shares(self, by_column: Floats) -> Floats:
        effects = np.maximum(by_column, self._least) * self._factor
        return np.minimum(count_independent(len(self._rows), effects) / self._left.adjustment.n_units, 1)

    def _design_effects(self, columns: Indices, with_products: bool) -> Floats:
        """[of the trend, or of its product with the target][column of these]"""
        coded, rows = self._coded, self._rows
        found, features = np.ones((2, len(coded.codes))), coded.own(columns.tolist(), only_first=True)
        for some in np.array_split(features, 1 + len(features) * len(rows) // CHUNK_CELLS):
            trends = self._trends(coded.by_row(some))
            found[0, coded.owners[some]] = design_effect(self._of_target, autocorrelations(trends))
            if with_products:
                of_products = autocorrelations(trends * self._left.residuals[0, rows])
                found[1, coded.owners[some]] = design_effect(of_products, np.ones(len(rows)))
        return found[:, columns]

    def _trends(self, by_row: Singles) -> Floats:
        trends = self._left.adjustment.residuals(by_row)
        return np.asarray((trends - trends @ self._basis.T @ self._basis)[:, self._rows])
