import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from nbfast._held_out.calibration import Calibrator, Tally


@pytest.mark.parametrize("shares", [[0.5, 0.3, 0.2], [0.9, 0.1]])
@pytest.mark.parametrize("signal", [0.5, 3, 30])
def test_the_power_and_the_prior_are_those_of_a_plain_minimiser(shares, signal):
    random, shares, rows = np.random.default_rng(0), np.array(shares), np.arange(300)
    y, priors = random.choice(len(shares), 300, p=shares).astype(np.intc), [0.1, 1.0, 10.0]
    votes = random.poisson(5 * shares[:, None] + signal * (np.arange(len(shares))[:, None] == y))
    tallies = [Tally(votes[None], shares, rows, random.random(300))]
    calibrator = Calibrator(tallies, y, rows, shares)

    def gain(power, prior):
        odds = shares * ((votes.T + prior * shares) / (votes.sum(axis=0)[:, None] + prior) / shares) ** power
        return np.log(odds[rows, y] / odds.sum(axis=1) / shares[y]) @ calibrator.weights

    def best_power(prior):
        return minimize_scalar(lambda power: power**2 / 2 - gain(power, prior), bounds=(0, 20)).x

    found = calibrator.fit(tallies, priors)
    assert found.power == pytest.approx(best_power(found.prior), abs=0.02)
    assert found.gain == pytest.approx(gain(found.power, found.prior))
    assert found.gain == pytest.approx(max(gain(best_power(prior), prior) for prior in priors), abs=0.1)
