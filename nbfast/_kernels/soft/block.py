"""Rows that vote for each other, as the soft kernels read them. block.pxi explains the arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Floats, Indices, Ints, Singles, aligned_empty
from nbfast._base.lazy import lazy
from nbfast._base.limits import require_memory
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.sparse.values import at_hand

PANEL_ROWS = 16
CATEGORY_DISTANCE = 3.0  # squared; two random values of a standardised number are at 2
FEWEST_MIXED = 256  # rows; a shorter block is never taken in parts
GOLDEN = (math.sqrt(5) - 1) / 2


def pad(values: NDArray[Any]) -> NDArray[Any]:
    """Repeat the last entry to fill its panel."""
    return np.concatenate([values, values[-1:].repeat(-len(values) % PANEL_ROWS, axis=0)])


def make_panels(values: Floats, columns: Indices, rows: Indices, scales: Floats, workers: Workers) -> Singles:
    """From values[column][row], these columns and rows standardised, as [panel][column][lane]."""
    values, columns, rows = at_hand(values, columns, pad(rows))
    what = f"a copy of {len(rows):,} rows and {len(columns):,} columns to search"
    require_memory(4 * len(rows) * len(columns), what, "use fewer rows or columns")
    panels = aligned_empty((len(rows) // PANEL_ROWS, len(columns), PANEL_ROWS), np.float32)
    fill = partial(dispatch.soft.fill_panels, values, columns, rows, scales, panels)
    workers.run(fill, len(columns), 3 * len(rows))
    return panels


def count_panels(n_rows: int) -> int:
    return -(-n_rows // PANEL_ROWS)


def to_panels(rows: Singles) -> Singles:
    """From rows[row][column]."""
    return np.ascontiguousarray(pad(rows).reshape(-1, PANEL_ROWS, rows.shape[1]).swapaxes(1, 2))


def from_panels(panels: Singles, n_rows: int) -> Singles:
    return panels.swapaxes(0, 1).reshape(panels.shape[1], len(panels) * PANEL_ROWS)[:, :n_rows]


def _places_in_groups(groups: Indices) -> Ints:
    """Of the rows that share a group, or that serve twice."""
    ordered = np.sort(groups)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return (np.flatnonzero(np.isin(groups, repeated)) if repeated.size else repeated).astype(np.intc)


@dataclass(frozen=True)
class Block:
    values: Singles
    weights: Singles
    groups: Singles
    labels: Singles
    class_ends: Ints
    caps: Singles
    class_shares: Floats  # by weight; with numbers, their mean
    has_numbers: bool
    grouped: Ints
    weighs_rows: bool
    n_rows: int

    @classmethod
    def of(
        cls,
        panels: Singles,
        categorical: Bools,
        labels: Ints,
        n_classes: int,
        weights: Floats,
        groups: Indices,
        numbers: Floats | None = None,
    ) -> Self:
        """The rows are sorted by class. Two categories' coordinates differ by 2 or more.

        Given `numbers` to predict, the classes are only ranges of them.
        """
        padded = np.zeros(len(panels) * PANEL_ROWS, np.float32)
        padded[: len(labels)] = weights / weights.mean()
        totals = np.bincount(labels, weights, n_classes) if numbers is None else np.array([weights @ numbers])
        return cls(
            panels,
            padded,
            pad(groups).astype(np.float32),
            pad(labels if numbers is None else numbers).astype(np.float32),
            np.bincount(labels, minlength=n_classes).cumsum(dtype=np.intc),
            np.where(categorical, CATEGORY_DISTANCE, np.inf).astype(np.float32),
            totals / weights.sum(),
            numbers is not None,
            _places_in_groups(groups),
            bool(((weights[1:] != weights[:-1]) & (labels[1:] == labels[:-1])).any()),
            len(labels),
        )

    def part(self, columns: Sequence[int] | Indices) -> tuple["Block", Indices]:
        """A dense block that has these columns, and their places in it."""
        return self, np.asarray(columns, np.intp)

    def cells(self, columns: Sequence[int] | Indices) -> Singles:
        """A new array, [column of these][row]."""
        dense, places = self.part(columns)
        return from_panels(dense.values.take(places, axis=1), self.n_rows)

    def products(self, by_place: Singles, columns: Indices, power: int = 1) -> Singles:
        """[column of these][vector]: of this power of its values with by_place[place][vector]."""
        by_panel = by_place.reshape(len(self.values), PANEL_ROWS, -1)
        panels = self.values if power == 1 else (panel**power for panel in self.values)
        return np.asarray(sum(map(np.matmul, panels, by_panel)))[columns]

    @lazy
    def priors(self) -> Singles:
        """The share of each place's class, or the mean of the numbers."""
        return self.class_shares[self.labels.astype(np.intp) * (not self.has_numbers)].astype(np.float32)

    @property
    def outputs(self) -> Singles:
        """[output][row]: the numbers, or an indicator of each class."""
        labels = self.labels[: self.n_rows]
        return (
            labels[None]
            if self.has_numbers
            else (labels == np.arange(len(self.class_ends))[:, None]).astype("f4")
        )

    @lazy
    def order(self) -> Ints:
        """The places, so that any run of them is a fair sample of the classes. The padding comes last."""
        order = np.arange(len(self.weights), dtype=np.intc)
        if self.n_rows >= FEWEST_MIXED:
            order[: self.n_rows] = np.argsort(order[: self.n_rows] * GOLDEN % 1)
        return order

    @lazy
    def _factors(self) -> Singles:
        """Of the places' losses, by which those of the priors add up to 1."""
        weights = self.weights if self.has_numbers else -self.weights
        prior_loss = float(self._losses(self.priors.copy(), self.labels).astype(np.float64) @ weights)
        return weights / (prior_loss or math.inf)  # for a single number

    @lazy
    def _counted(self) -> tuple[Singles, Singles]:
        return self.labels[self.order], self._factors[self.order]

    def _losses(self, shares: Singles, labels: Singles) -> Singles:
        return np.square(shares - labels) if self.has_numbers else np.log(shares, out=shares)

    def losses(
        self, span: slice, columns: Indices, n_shared: int, widths: Singles, prior: float, workers: Workers
    ) -> Singles:
        """[width][row of this span of `order`]: the log loss, or the squared error, of the others' votes.

        Any columns after the shared ones are candidates, one for each width.
        """
        labels, factors = self._counted
        shares = self._shares(self.order[span], columns, n_shared, widths, prior, workers)
        return self._losses(shares, labels[span]) * factors[span]

    def _shares(
        self, places: Ints, columns: Indices, n_shared: int, widths: Singles, prior: float, workers: Workers
    ) -> Singles:
        shares = np.empty((len(widths), len(places)), np.float32)
        task = partial(dispatch.soft.own_shares, self, places, columns, n_shared, widths, prior, shares)
        workers.run(task, len(places) // PANEL_ROWS, self.n_rows * (2 + len(columns) / 2 + 1.5 * len(widths)))
        return shares

    def prefix_losses(
        self, _: slice, columns: Indices, widths: Singles, prior: float, workers: Workers
    ) -> Floats:
        """[prefix][width]: the total of `losses` on each of the longest prefixes, at widths[prefix].

        It counts all rows, whatever the span.
        """
        shares = np.empty((*widths.shape, len(self.weights)), np.float32)
        task = partial(dispatch.soft.prefix_shares, *self.part(columns), widths, prior, shares)
        workers.run(task, len(self.values), self.n_rows * (len(columns) / 2 + 2 * widths.size))
        return np.asarray((self._losses(shares, self.labels) * self._factors).sum(axis=2, dtype=np.float64))

    def class_votes(
        self, queries: Singles, columns: Sequence[int] | Indices, widths: Floats, workers: Workers
    ) -> Singles:
        """[width][class][place], on panels of queries. Its own rows get none from their group."""
        votes, picked = self._empty_votes(len(widths), len(queries) * PANEL_ROWS), np.array(columns, np.intp)
        given = queries, queries is self.values, picked, widths.astype(np.float32)
        task = partial(dispatch.soft.class_votes, self, *given, votes)
        workers.run(task, len(queries), self.n_rows * (2 + len(columns) / 2 + len(widths)))
        return votes

    def _empty_votes(self, n_widths: int, n_places: int) -> Singles:
        shape = n_widths, 2 if self.has_numbers else len(self.class_ends), n_places
        what = f"the votes on {n_places:,} rows in {shape[1]:,} classes"
        require_memory(16 * math.prod(shape), what, "use fewer rows or classes")
        return np.empty(shape, np.float32)

    def weight_slopes(
        self,
        span: slice,
        columns: Indices,
        weights: Singles,
        width_share: float,
        floor: float,
        workers: Workers,
    ) -> Floats:
        """For each column, the numeric ones first: the score's slope by its weight, on a span of `order`."""
        places, lengths = self.order[span], np.empty(len(self.weights), np.float32)
        slopes = np.empty((len(places) // PANEL_ROWS, len(columns)), np.float32)
        dispatch.soft.fill_lengths(self, columns, weights, lengths)
        given = places, columns, weights, lengths, width_share, floor
        task = partial(dispatch.soft.weight_slopes, self, *given, slopes)
        workers.run(task, len(slopes), (self.n_rows + 20) * (8 + len(columns) * 0.8))
        return np.asarray(np.add.reduce(slopes, 0, np.float64))
