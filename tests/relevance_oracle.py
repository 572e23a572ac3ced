"""The tests of `relevance` in float64, over every pair of rows, with SciPy's solver for the saddlepoints."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, logsumexp, softmax
from scipy.stats import norm, rankdata


def ranges(column):
    known, codes = ~np.isnan(column), np.full(len(column), 32)
    codes[known] = (2 * rankdata(column[known]) - 1) * 16 // known.sum()
    return codes


def features(codes, categorical):
    """[feature][row], each of the variance that it has its weight by."""
    gaps, middles = codes == 32, (np.minimum(codes, 31) + 0.5) / 32
    curves = [norm.ppf(middles), np.cos(2 * np.pi * middles), np.cos(3 * np.pi * middles)]
    raw = zip([gaps, *curves], [4 * gaps.var(), 1, 0.75, 0.25], strict=True)
    basis, found = np.ones((1, len(codes))), []
    for curve, variance in [(codes == k, 1) for k in range(codes.max())] if categorical else raw:
        left = curve - basis.T @ np.linalg.lstsq(basis.T, curve * 1.0)[0]
        if left.std() > 1e-6:
            basis = np.vstack([basis, left])
            found.append(left / left.std() * variance**0.5)
    return np.array(found).reshape(-1, len(codes))


def pair_sum(own, responses):
    return float(((own.T @ own) * (responses.T @ responses)).sum())


def log_mixture_tail(weights, x, counts=1.0, doubt=0.0):
    """With `doubt`, x was divided by a variance of 1 / doubt degrees of freedom, which joins the mixture."""
    counts = counts * np.ones(len(weights))
    if not x > counts @ weights + 0.05 * np.sqrt(2 * counts @ weights**2):
        return 0.0
    if doubt:
        weights, counts, x = np.r_[weights, -x * doubt], np.r_[counts, 1 / doubt], 0
    tilt = brentq(lambda t: counts @ (weights / (1 - 2 * t * weights)) - x, 0, (0.5 - 1e-12) / weights.max())
    r = np.sqrt(2 * tilt * x + counts @ np.log1p(-2 * tilt * weights))
    v = tilt * np.sqrt(2 * counts @ np.square(weights / (1 - 2 * tilt * weights)))
    return log_ndtr(-r - np.log(v / r) / r)


def deviate_of_draws(terms, chances, x):
    """Each is [outcome][unit]."""

    def moment(tilt, power):
        return (softmax(tilt * terms + np.log(chances), axis=0) * terms**power).sum(axis=0)

    x = min(x, 0.999 * terms.max(axis=0).sum())
    tilt = brentq(lambda t: moment(t, 1).sum() - x, 0, 1e9, maxiter=1000)
    r = np.sqrt(2 * (tilt * x - logsumexp(tilt * terms, axis=0, b=chances).sum()))
    v = tilt * np.sqrt((moment(tilt, 2) - moment(tilt, 1) ** 2).sum())
    return r + np.log(max(v, 0.4) / r) / r if r > 1 else r


def shuffled_variance(feature, answer, members, scales, left):
    """By the covariance of every pair of rows."""
    mean_square, sizes = np.mean(feature**2), members.sum(axis=0)
    if sizes.max() == 1:
        return mean_square * answer @ answer
    plain = feature / scales
    within = np.mean(np.square(plain - members @ (plain @ members / sizes)) * scales**2)
    of_rows = min(within / left.within, np.mean(plain**2) / left.of_rows)
    of_groups = max(mean_square - of_rows * left.of_rows, 0) / left.of_units
    return (
        (answer * scales)
        @ (of_rows * np.eye(len(plain)) + of_groups * members @ members.T)
        @ (answer * scales)
    )


def log_p_by_scatter(own, answers, responses, members, shuffled):
    shares = np.square(answers).sum(axis=0) @ members / np.square(answers).sum()
    if shares.max() > 0.99:
        return 0.0
    misses = [
        one - answer * (one @ answer) / (answer @ answer) for one, answer in zip(own, answers, strict=True)
    ]
    by_group = np.einsum("an,bn,ng->gab", misses, responses, members).reshape(len(shares), -1)
    by_group /= np.sqrt(1 - shares)[:, None]
    sums = (own @ responses.T).ravel()
    along = max(np.square(by_group @ sums).sum(), 0.1 * shuffled) / (sums @ sums)
    around = max(np.square(by_group).sum(), along)
    # Bell and McCaffrey's degrees of freedom, from the covariance of the groups' misses.
    covariance = (np.diag(shares) - np.outer(shares, shares)) / np.sqrt(np.outer(1 - shares, 1 - shares))
    doubt = np.square(covariance).sum() / covariance.trace() ** 2
    n_directions = max(1 / (along / around + doubt / 3), 1)
    return max(
        log_mixture_tail(np.ones(1), sums @ sums / around * n_directions, n_directions, doubt / n_directions),
        log_mixture_tail(np.ones(1), sums @ sums / along, 1, doubt),
    )


def log_p_value(own, context):
    n, variances = own.shape[1], own.var(axis=1)
    scales, covariates, partner, residuals = (
        part[..., :n].astype(float)
        for part in (context.row_scales, context.covariates, context.partner, context.residuals)
    )
    own = own * scales - (own * scales) @ covariates.T @ covariates
    left = np.square(own).mean(axis=1) > 1e-6 * variances
    own, weights = own[left], np.outer(variances[left], context.partner_variances)
    if not left.any():
        return 0.0
    responses = (partner[:, None] * residuals).reshape(-1, n)
    places = n + -n % 16
    total = pair_sum(own, responses) / places
    parts = np.einsum("an,bn,cn->abc", own, partner, residuals) / places
    usual = places * np.einsum("ab,abc->", weights, parts**2)
    loads = np.einsum("abc,an,bn->cn", parts, own, partner)
    members = np.eye(context.n_units)[context.units] if context.units.size else np.eye(n)
    answers = np.einsum("abc,bn,cn->an", parts, partner, residuals)
    shuffled = sum(
        shuffled_variance(*pair, members, scales, context.left) for pair in zip(own, answers, strict=True)
    )
    mixture = weights.ravel().repeat(len(residuals))
    if not context.outcomes.size:
        if (log_p := log_mixture_tail(mixture, total * usual / shuffled)) > -3:
            return log_p
        return max(log_p, log_p_by_scatter(own, answers, responses, members, shuffled * places**2))
    chances, terms = context.chances[:, : context.n_units].astype(float), context.outcomes @ loads @ members
    terms -= (chances * terms).sum(axis=0)
    variance = (chances * terms**2).sum()
    x = total * usual / max(variance, shuffled)
    if (log_p := log_mixture_tail(mixture, x)) > -3 or variance**2 > 2000 * (chances * terms**4).sum():
        return log_p
    reached = max(min(total, terms[context.observed, range(context.n_units)].sum()), np.sqrt(variance))
    ratio = deviate_of_draws(terms, chances, reached) ** 2 * variance / reached**2
    others = mixture.sum() - usual / total
    return log_mixture_tail(mixture, others + (x - others) * (min(ratio, 1) if len(mixture) > 4 else ratio))
