"""The soft method's model: held-out rows weigh its votes against two ridge regressions."""

from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Subset
from nbfast._base.workers import Workers
from nbfast._data.quantity import Quantity
from nbfast._data.table import Table
from nbfast._held_out.calibration import Calibration
from nbfast._held_out.regression import NumberCalibrator, describe_errors
from nbfast._methods.predictor import Predictor
from nbfast._methods.soft.folds import SoftFold, SoftFolds, SoftJob
from nbfast._methods.soft.predictor import ZOOMS, SoftPredictor, Voters, most_voters, usual_width
from nbfast._methods.soft.ridge import LINEAR_PENALTIES, PENALTIES, Ridge
from nbfast._methods.soft.sampling import Population, Sample

MOST_CLASSES = 128  # with more, the regressions would take too much memory, and the votes stand alone


class Blend(NamedTuple):
    held_out: Calibration  # of the whole blend, with the votes' width and prior
    weights: Floats  # of the votes; then of the curved and the linear regression, if they take part
    penalties: tuple[float, ...] = ()
    power_alone: float = 1.0  # of the votes, for rows that the regressions cannot take


def votes_alone(votes: Calibration) -> Blend:
    if isinstance(votes.rows, NumberCalibrator):  # so far they are for the tamed numbers
        weights, held_out = votes.rows.blend(votes, votes.lift[:0, None])
        return Blend(held_out, weights)
    return Blend(votes, np.array([votes.power]))


def find_blend(folds: SoftFolds, size: int, votes: Calibration) -> Blend:
    """On each fold's own subset of this size. Each regression takes the penalty with the least error."""
    table = folds.job.table
    if table.target.n_classes > MOST_CLASSES:
        return votes_alone(votes)

    def predict(fold: SoftFold) -> tuple[Floats, Floats, Floats]:
        subset, sample = fold.search.at(size).subset, fold.train.draw(None, fold.train.limit())
        voters = Voters.fit(table, subset, sample, fold.workers)
        ridge = _fit_ridge(table, subset, voters, sample, fold.workers)
        queries = voters.queries(table.points.columns, subset, fold.rows, fold.workers)
        wanted = table.target.responses(fold.rows) - ridge.means[:, None]
        return wanted, *ridge.at_every_penalty(queries, len(fold.rows))

    folds.job.workers.begin(f"fitting {size} attributes on held-out rows", len(folds.folds))
    wanted, *by_penalty = (np.concatenate(part, axis=-1) for part in zip(*folds.each(predict), strict=True))
    best = [(((made - wanted) ** 2).sum(axis=1) @ votes.rows.row_weights).argmin() for made in by_penalty]
    weights, held_out = votes.rows.blend(votes, np.array([by_penalty[0][best[0]], by_penalty[1][best[1]]]))
    penalties = PENALTIES[best[0]], LINEAR_PENALTIES[best[1]]
    return Blend(held_out, weights, penalties, votes_alone(votes).weights[0])


def make_predictor(job: SoftJob, subset: Subset, blend: Blend | None) -> Predictor:
    table, everyone, target = job.table, job.population, job.table.target
    encoding, arrays = table.encoding.take(subset), dict[str, Any]()
    unit, n_outputs = (target.unit, 1) if isinstance(target, Quantity) else (1.0, target.n_classes)
    if isinstance(target, Quantity):
        arrays = _describe_numbers(target, everyone, blend)
    if not subset:
        return Predictor(encoding, {"shares": everyone.shares} | arrays, n_outputs)
    voters = Voters.fit(table, subset, everyone.draw(None, most_voters(everyone, len(subset))), job.workers)
    zoom, prior = (ZOOMS[blend.held_out.width], blend.held_out.prior) if blend else (1, 1)
    arrays |= voters.to_arrays() | {"smoothing": np.array([zoom * usual_width(len(subset)), prior])}
    power, *weights = unit * (blend.weights if blend else np.ones(1))
    if blend and any(weights):
        ridge = _fit_ridge(table, subset, voters, everyone.draw(None, everyone.limit()), job.workers)
        arrays["power_alone"] = np.array([unit * blend.power_alone])
        arrays["slopes"] = weights[1] * ridge.slopes(blend.penalties[1])
        if weights[0]:  # the factor stays apart, as it may be too large for float32
            sums = ridge.coefficients(blend.penalties[0])
            arrays |= ridge.basis._asdict() | {"coefficients": sums, "factor": np.array(weights[:1])}
    return SoftPredictor(encoding, arrays, n_outputs, float(power))


def _fit_ridge(table: Table, subset: Subset, voters: Voters, sample: Sample, workers: Workers) -> Ridge:
    (rows,), (weights,), _ = sample
    panels = voters.queries(table.points.columns, subset, rows, workers)
    categorical = table.encoding.categorical[list(subset)]
    return Ridge(panels, table.target.responses(rows), weights, categorical, workers)


def _describe_numbers(target: Quantity, everyone: Population, blend: Blend | None) -> dict[str, Floats]:
    """The mean, the bounds, and the errors for intervals. With no folds, those are the errors of the mean."""
    rows = np.concatenate(everyone.members)
    weights = everyone.weights[rows]
    mean = target.unit * np.average(target.responses(rows), weights=weights, axis=1)
    predicted = mean.repeat(len(rows))
    if blend:
        rows, weights = blend.held_out.rows.rows, blend.held_out.rows.row_weights
        predicted = mean + target.unit * blend.held_out.lift[0]
    errors = describe_errors(target.values[rows], predicted.clip(*target.bounds), weights)
    return {"shares": mean, "bounds": target.bounds, **errors}
