# Far tails by the saddlepoint approximation, in Barndorff-Nielsen's form: the deviate r + log(v / r) / r.

cdef double LEAST_V = 0.4  # 1 / sqrt(2 pi), at which the tail is Chernoff's bound
cdef double NEAR_THE_MEAN = 0.05  # standard deviations; there the formula is 0 / 0, and the p-value no matter
cdef double SETTLED = 1e-4  # of a deviate's square
cdef int MOST_STEPS = 60
cdef double SMALL = 0.05  # a term times the tilt; a normal term in its place errs by a third of that


cdef struct Mixture:  # a sum of independent chi-squares, each times its weight
    const double* weights
    Py_ssize_t n_weights
    double freedom  # of each


cdef double mean_of(Mixture mixture) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(mixture.n_weights):
        total += mixture.weights[k]
    return mixture.freedom * total


cdef double log_mixture_tail(Mixture mixture, double x, double doubt) noexcept nogil:
    """`doubt` is 1 over the degrees of freedom of the variance that x was divided by; 0 if it is known."""
    cdef double variance = 0, heaviest = 0, slope = x, bend = 1, term, miss, r, deviate
    cdef Py_ssize_t k, _step
    for k in range(mixture.n_weights):
        variance += 2 * mixture.freedom * mixture.weights[k] * mixture.weights[k]
        heaviest = max(heaviest, mixture.weights[k])
    if not x > mean_of(mixture) + NEAR_THE_MEAN * sqrt(variance):
        return 0
    # From where the heaviest term alone would reach x, Newton's steps on 1 / slope only fall.
    cdef double tilt = (1 - mixture.freedom * heaviest / x) / (2 * heaviest * (1 + mixture.freedom * doubt))
    for _step in range(MOST_STEPS):
        slope = bend = 0
        for k in range(mixture.n_weights):
            term = mixture.weights[k] / (1 - 2 * tilt * mixture.weights[k])
            slope, bend = slope + mixture.freedom * term, bend + 2 * mixture.freedom * term * term
        bend += 2 * doubt * slope * slope
        miss = 1 - slope * (1 / x + 2 * tilt * doubt)
        if fabs(miss) < 1e-8:
            break
        tilt += slope * miss / bend
    r = log1p(2 * tilt * x * doubt) / doubt if doubt else 2 * tilt * x
    for k in range(mixture.n_weights):
        r += mixture.freedom * log(1 - 2 * tilt * mixture.weights[k])
    r = sqrt(r)
    deviate = r + log(tilt * sqrt(bend) / r) / r
    if deviate < 30:
        return log(erfc(deviate / sqrt(2)) / 2)
    return -deviate * deviate / 2 - log(deviate * sqrt(2 * M_PI))


cdef struct Draws:  # a sum with an independent term for each unit, whose mean is 0
    float* terms  # [outcome][unit]
    const float* chances  # likewise
    Py_ssize_t n_outcomes, n_units, stride
    double lumped  # the variance of one more term, which is normal

cdef struct Tilted:  # the logarithm of the sum's moment generating function, and its derivatives
    double value, slope, bend
    double greatest  # that the sum can be


cdef Draws lump_small(Draws draws, double tilt, float* kept_chances) noexcept nogil:
    """With one normal term for all small ones, such as a sparse column's zeros. It moves the others."""
    cdef Draws kept = Draws(draws.terms, kept_chances, draws.n_outcomes, 0, draws.stride, 0)
    cdef double largest, variance, term
    cdef Py_ssize_t unit, k
    for unit in range(draws.n_units):
        largest = variance = 0
        for k in range(draws.n_outcomes):
            term = draws.terms[k * draws.stride + unit]
            largest = max(largest, fabs(term))
            variance += draws.chances[k * draws.stride + unit] * term * term
        if largest * tilt < SMALL:
            kept.lumped += variance
            continue
        for k in range(draws.n_outcomes):
            kept.terms[k * draws.stride + kept.n_units] = draws.terms[k * draws.stride + unit]
            kept_chances[k * draws.stride + kept.n_units] = draws.chances[k * draws.stride + unit]
        kept.n_units += 1
    return kept


cdef Tilted tilted_by(Draws draws, double tilt) noexcept nogil:
    cdef Tilted whole = Tilted(
        draws.lumped * tilt * tilt / 2, draws.lumped * tilt, draws.lumped, INFINITY if draws.lumped else 0
    )
    cdef double top, term, chance, total, first, second
    cdef Py_ssize_t unit, k
    for unit in range(draws.n_units):
        top, total, first, second = -INFINITY, 0, 0, 0
        for k in range(draws.n_outcomes):
            top = max(top, <double>draws.terms[k * draws.stride + unit])
        for k in range(draws.n_outcomes):
            term, chance = draws.terms[k * draws.stride + unit], draws.chances[k * draws.stride + unit]
            if term < top:
                chance *= exp(tilt * (term - top))
            total, first, second = total + chance, first + chance * term, second + chance * term * term
        first /= total
        whole.value += tilt * top + log(total)
        whole.slope += first
        whole.bend += second / total - first * first
        whole.greatest += top
    return whole


cdef double tail_ratio(Draws draws, double x, double variance) noexcept nogil:
    """The squared deviate whose tail is the chance that the sum reaches x, over that of a normal sum."""
    cdef double usual = x * x / variance, tilt = x / variance, low = 0, high = INFINITY, r
    cdef Tilted here = tilted_by(draws, tilt)
    cdef Py_ssize_t _step
    x = min(x, 0.999 * here.greatest)  # which no finite tilt would reach
    for _step in range(MOST_STEPS):
        if (here.slope - x) * (here.slope - x) < SETTLED * here.bend:
            break
        low, high = (tilt, high) if here.slope < x else (low, tilt)
        tilt += (x - here.slope) / max(here.bend, 1e-300)
        if not low < tilt < high:
            tilt = (low + high) / 2
        here = tilted_by(draws, tilt)
    r = sqrt(max(2 * (tilt * x - here.value), 0.0))
    if r > 1:
        r += log(max(tilt * sqrt(max(here.bend, 0.0)), LEAST_V) / r) / r
    return r * r / usual
