"""A model's contributions and nearest voters for new rows, and its importances."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, TableLike
from nbfast._base.messages import silenced
from nbfast._base.workers import Workers, one_blas_thread
from nbfast._data.columns import Columns
from nbfast._explanation.shapley import Explained, Shapley, draw_rows
from nbfast._methods.predictor import Predictor

N_SAMPLED = 100  # training rows, for the importances


class Reasons(NamedTuple):
    contributions: Floats  # [row][column][output]
    base: Floats  # [output]
    answers: Floats  # [row][output]
    voters: Indices  # [row][rank]: places among the model's voters, the nearest first
    shares: Floats  # likewise: of all the votes on the row


def find_reasons(
    model: Predictor,
    X: TableLike,
    places: Sequence[int],
    n_voters: int,
    n_background: int | None,
    seed: int,
    workers: Workers,
) -> Reasons:
    """X has the model's columns at these places."""
    answers = model.predict(X, places, workers)
    contributions = np.zeros((len(answers), len(places), model.n_outputs))
    n_voters = min(n_voters, len(model.voter_weights)) if places else 0
    voters, shares = np.zeros((len(answers), n_voters), np.intp), np.zeros((len(answers), n_voters))
    if not places:
        return Reasons(contributions, answers[0], answers, voters, shares)
    with silenced(), one_blas_thread():  # `predict` has warned
        columns, new = model.read(X, places)
        shapley = Shapley.of(model, n_background, seed, workers)
        for i, versions in _versions(model, new.encoded, new.unknown, shapley):
            apart = float(model.distances_apart(versions[:, :1])[0])
            row = Explained(versions, answers[i], new.overshoots[:, i], apart)
            contributions[i] = shapley.contributions(row, columns, model, workers)
            distances, votes = model.votes_on(columns, versions[:, 0], workers)
            nearest = np.argpartition(distances, n_voters - 1)[:n_voters]
            voters[i] = nearest[np.lexsort((nearest, distances[nearest]))]
            shares[i] = votes[voters[i]] / (votes.sum() or 1) * (not new.unknown[:, i].all())
    return Reasons(contributions, shapley.base, answers, voters, shares)


def _versions(
    model: Predictor, values: Floats, unknown: Bools, shapley: Shapley
) -> Iterator[tuple[int, Floats]]:
    """Each row, and its values[column][version]. One of which nothing is known is the background itself."""
    for rows, versions in model.versions(values, unknown):
        yield from zip(rows.tolist(), versions.swapaxes(0, 1), strict=True)
    yield from ((i, shapley.starts) for i in np.flatnonzero(unknown.all(axis=0)).tolist())


def find_importances(model: Predictor, workers: Workers) -> Floats:
    """The mean size of each column's contributions to some voters, each without its own vote."""
    if not model.n_columns:
        return np.zeros(0)
    # Unusual rows are drawn more often and count for less, so that a rare value's effect is not missed.
    boosts = 1 + np.square(model.training_points).mean(axis=0)
    rows, sizes = draw_rows(model, model.voter_weights * boosts, N_SAMPLED, np.random.default_rng(1)), []
    if len(boosts) <= N_SAMPLED:
        rows, boosts = np.arange(len(boosts)), 1 / model.voter_weights
    with silenced(), one_blas_thread():
        shapley = Shapley.of(model, None, 0, workers)
        for i in rows.tolist():
            values, others = model.training_values[:, [i]], model.without(i)
            (answer,) = others.answer_encoded(columns := Columns(values.T), values, np.zeros(1), workers)
            row = Explained(values, answer, np.zeros(len(values)), 0.0)
            sizes.append(abs(shapley.contributions(row, columns, others, workers)).mean(axis=1))
    return np.asarray(np.average(sizes, axis=0, weights=1 / boosts[rows]))
