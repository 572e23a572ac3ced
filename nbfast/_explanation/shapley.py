"""Shapley values of a model's answers (Štrumbelj and Kononenko 2014).

A training row of the *background* is turned into the row to be explained, one column at a time. A column's
contribution is what the answer changes by at its turn, as a mean over the background and over orders of the
columns. So the contributions add up to the row's answer, less the mean answer of the background.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._methods.predictor import Predictor

MOST_EXACT = 4  # columns, of which every order is taken
# The background has as many rows as this work affords, in voters times columns for one explained row. It has
# two for each class, if it can.
FEWEST_ROWS, MOST_ROWS, WORK = 16, 128, 5e8
N_DRAWS = 64  # of a sample of rows, of which the most typical is taken
MOST_CELLS = 2**21  # of the mixed rows that are held at once


class Explained(NamedTuple):
    """One row."""

    versions: Floats  # [column][version]: its encoded values, with each way of completing unknown ones
    answer: Floats  # [output]
    overshoots: Floats  # [column]: as in `NewValues`
    apart: float  # how far it lies from the training rows, amid their ranges


@dataclass(frozen=True)
class Shapley:
    starts: Floats  # [column][order]: the row of the background that each order starts from
    start_answers: Floats  # [order][output]
    turns: Indices  # [column][order]: when the column takes the explained row's value

    @classmethod
    def of(cls, model: Predictor, n_background: int | None, seed: int, workers: Workers) -> Self:
        random, n_columns = np.random.default_rng(seed), model.n_columns
        affordable = max(WORK / (2 * n_columns * model.work_a_row), 2 * model.n_outputs)
        rows = draw_rows(
            model,
            model.voter_weights,
            n_background or int(np.clip(affordable, FEWEST_ROWS, MOST_ROWS)),
            random,
        )
        if n_columns <= MOST_EXACT:
            turns = np.tile(list(itertools.permutations(range(n_columns))), (len(rows), 1, 1))
        else:  # with its reverse, an order is exact for all that two columns do together
            drawn = random.random((len(rows), n_columns)).argsort()
            turns = np.stack([drawn, n_columns - 1 - drawn], axis=1)
        background = model.training_values.take(rows, axis=1)
        answers = model.answer_encoded(Columns(background.T), background, np.zeros(len(rows)), workers)
        n_orders = turns.shape[1]
        return cls(background.repeat(n_orders, 1), answers.repeat(n_orders, 0), np.vstack(list(turns)).T)

    @property
    def base(self) -> Floats:
        return np.asarray(self.start_answers.mean(axis=0))

    def contributions(self, row: Explained, columns: Columns, model: Predictor, workers: Workers) -> Floats:
        """[column][output]. `model` answers for the mixed rows, and `columns` names them in any error."""
        n_columns, n_orders = self.turns.shape
        n_taken, total = np.arange(1, n_columns), np.zeros((n_columns, len(row.answer)))
        n_parts = min(n_orders, 1 + n_orders * n_columns**2 // MOST_CELLS)
        for orders in np.array_split(np.arange(n_orders), n_parts):
            turns, own = self.turns[:, orders], row.versions[:, orders % row.versions.shape[1]]
            are_taken = turns[:, :, None] < n_taken  # [column][order][step]
            mixed = np.where(are_taken, own[:, :, None], self.starts[:, orders, None])
            mixed = np.ascontiguousarray(mixed).reshape(n_columns, -1)
            # Mixed rows lie apart from all real ones, which is no fault of this row. They share its own.
            outside = (
                model.distances_outside(are_taken * row.overshoots[:, None, None])
                if row.overshoots.any()
                else 0
            )
            remoteness = np.hypot(outside, np.tile(row.apart * n_taken / n_columns, (len(orders), 1)))
            answers = np.empty((len(orders), n_columns + 1, len(row.answer)))
            answers[:, 0], answers[:, -1] = self.start_answers[orders], row.answer
            if n_columns > 1:
                found = model.answer_encoded(columns, mixed, remoteness.ravel(), workers)
                answers[:, 1:-1] = found.reshape(len(orders), n_columns - 1, -1)
            total += np.diff(answers, axis=1)[np.arange(len(orders)), turns].sum(axis=1)
        return np.asarray(total / n_orders)


def draw_rows(model: Predictor, chances: Floats, count: int, random: np.random.Generator) -> Indices:
    """Of its voters, by these chances, and spread evenly over their labels.

    Of several such samples, it is the one whose means are nearest to those of all voters.
    """
    if len(chances) <= count and not np.ptp(chances):
        return np.tile(np.arange(len(chances)), count // len(chances))
    by_label = np.argsort(model.arrays["labels"], kind="stable")
    ends, marks = (
        chances[by_label].cumsum() / chances.sum(),
        np.arange(count) + random.random((N_DRAWS, count)),
    )
    samples = by_label[ends.searchsorted(marks / count).clip(max=len(ends) - 1)]
    points = model.training_points
    misses = points[:, samples].mean(axis=2) - (points @ chances / chances.sum())[:, None]
    return np.asarray(samples[np.square(misses).sum(axis=0).argmin()])
