# The p-value of a column in a context. `Context` in coded.py explains the arrays.
#
# Were the rows exchangeable and many, the pair sum would be a mixture of chi-squares. They may be neither. So
# the sum is taken as a linear statistic in the direction in which it came out, and is rescaled by how much
# more that statistic varies, and by how much heavier its tail is, than the mixture assumes.

cdef double EXPLAINED = 1e-6  # of a feature's energy; covariates that leave less leave only rounding
cdef double LOG_UNREMARKABLE = -3  # of a p-value whose tail need not be exact
cdef double MANY_TERMS = 2000  # of like size, whose sum is as good as normal
cdef int FEW_DEGREES = 4  # of freedom; with more, a lighter tail in one direction says little of the whole


cdef struct Sum:
    double total  # over all pairs of rows
    double usual_variance  # of the linear statistic, as the mixture has it
    double shuffled_variance  # of it, were the column drawn anew, and as alike within groups as it is
    Mixture mixture


@cython.final
cdef class CodeReader:
    """Gives the codes of a column for all rows, whether they are dense or `SparseCodes`."""
    cdef const unsigned char[:, ::1] dense
    cdef const unsigned char[::1] filled, zeros
    cdef const Py_ssize_t[::1] starts
    cdef const int[::1] rows
    cdef Scratch scratch
    cdef unsigned char* spread  # the codes of the current column; NULL if all are dense
    cdef Py_ssize_t n_rows, current

    def __init__(self, codes):
        self.n_rows, self.current, self.scratch = codes.shape[1], -1, Scratch()
        if hasattr(codes, "filled"):
            self.filled, self.zeros = codes.filled, codes.zeros
            self.starts, self.rows = codes.starts, codes.rows
            self.spread = <unsigned char*>self.scratch.take(self.n_rows)
        else:
            self.dense = codes

    cdef const unsigned char* column(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t i
        if self.spread == NULL:
            return &self.dense[j, 0]
        if j != self.current:
            self.current = j
            memset(self.spread, self.zeros[j], self.n_rows)
            for i in range(self.starts[j], self.starts[j + 1]):
                self.spread[self.rows[i]] = self.filled[i]
        return self.spread


@cython.final
cdef class ColumnTest:
    cdef CodeReader codes
    cdef const Py_ssize_t[::1] starts, units
    cdef const float[:, ::1] features, covariates, partner, residuals, outcomes, chances
    cdef const float[::1] row_scales
    cdef const unsigned char[::1] observed
    cdef const double[::1] variances, partner_variances, trust
    cdef double left_of_rows, left_of_units, left_within
    cdef Py_ssize_t n_rows, n_places, n_responses, n_units, n_unit_places
    cdef Scratch scratch
    cdef float* feature  # [row]
    cdef float* product  # [row]
    cdef float* side  # [row]: the partner's features, mixed as they load one feature and response
    cdef float* answer  # [row]: all that the linear statistic multiplies one feature by
    cdef float* loads  # [response][row]: what the linear statistic multiplies each residual by
    cdef float* unit_loads  # [response][unit]
    cdef float* terms  # [outcome][unit]
    cdef float* kept_chances  # likewise, of the units whose terms are large
    cdef float* unit_sums  # [unit]
    cdef float* inverse_scales  # [row]
    cdef Scatter scatter
    cdef double* weights

    def __init__(self, columns, context):
        self.codes, self.starts = CodeReader(columns.codes), columns.starts
        self.features, self.variances = columns.features, columns.variances
        self.row_scales, self.covariates, self.units = context.row_scales, context.covariates, context.units
        self.partner, self.partner_variances = context.partner, context.partner_variances
        self.residuals, self.outcomes, self.chances = context.residuals, context.outcomes, context.chances
        self.left_of_rows, self.left_of_units, self.left_within = context.left
        self.observed, self.trust = context.observed, context.trust
        self.n_rows, self.n_units = self.codes.n_rows, context.n_units
        self.n_responses, self.n_places = self.residuals.shape[0], self.residuals.shape[1]
        self.n_unit_places = (self.n_units + LANES - 1) // LANES * LANES
        self.scratch = Scratch()
        self.feature, self.product = self.vectors(1, self.n_places), self.vectors(1, self.n_places)
        self.side, self.answer = self.vectors(1, self.n_places), self.vectors(1, self.n_places)
        self.loads = self.unit_loads = self.vectors(self.n_responses, self.n_places)
        if self.units.shape[0]:
            self.prepare_for_groups()
        self.terms = self.vectors(self.outcomes.shape[0], self.n_unit_places)
        self.kept_chances = <float*>self.scratch.take(self.chances.size * sizeof(float))
        self.weights = <double*>self.scratch.take(CODES * self.partner.shape[0] * sizeof(double))

    cdef void prepare_for_groups(self) except *:
        cdef Py_ssize_t row, m = self.n_unit_places
        self.unit_loads, self.unit_sums = self.vectors(self.n_responses, m), self.vectors(1, m)
        self.scatter = Scatter(self.vectors(1, m), self.vectors(1, m), self.vectors(1, m), self.n_units)
        self.inverse_scales = self.vectors(1, self.n_places)
        for row in range(self.n_rows):
            self.inverse_scales[row] = 1 / self.row_scales[row]

    cdef float* vectors(self, Py_ssize_t count, Py_ssize_t length) except NULL:
        return <float*>self.scratch.take_zeros(count * length * sizeof(float))

    cdef double fill_feature(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        """With what the covariates leave of it. Returns its mean square, or 0 if that is only rounding."""
        cdef Py_ssize_t row, i, n = self.n_places
        cdef const unsigned char* codes = self.codes.column(j)
        cdef const float* by_code = &self.features[k, 0]
        cdef const float* covariate
        if not self.variances[k]:
            return 0
        for row in range(self.n_rows):
            self.feature[row] = by_code[codes[row]]
        multiply(self.feature, self.feature, &self.row_scales[0], n)
        for i in range(self.covariates.shape[0]):
            covariate = &self.covariates[i, 0]
            add_multiple(self.feature, covariate, -dot(self.feature, covariate, n), n)
        cdef double energy = dot(self.feature, self.feature, n)
        return energy / self.n_rows if energy > EXPLAINED * n * self.variances[k] else 0

    cdef void add_feature(self, Py_ssize_t k, Sum* found) noexcept nogil:
        """It fills the answer, and adds to the loads."""
        cdef Py_ssize_t i, response, n = self.n_places
        cdef double part
        cdef double* weights = self.weights + found.mixture.n_weights
        found.mixture.n_weights += self.partner.shape[0]
        memset(self.answer, 0, n * sizeof(float))
        for response in range(self.n_responses):
            multiply(self.product, self.feature, &self.residuals[response, 0], n)
            memset(self.side, 0, n * sizeof(float))
            for i in range(self.partner.shape[0]):
                weights[i] = self.variances[k] * self.partner_variances[i]
                part = dot(self.product, &self.partner[i, 0], n) / n  # so that no power overflows
                add_multiple(self.side, &self.partner[i, 0], part, n)
                found.total += n * part * part
                found.usual_variance += n * weights[i] * part * part
            add_products(self.loads + response * n, self.side, self.feature, n)
            add_products(self.answer, self.side, &self.residuals[response, 0], n)

    cdef Sum sum_pairs(self, Py_ssize_t j) noexcept nogil:
        """It fills the loads too."""
        cdef Sum found = Sum(0, 0, 0, Mixture(self.weights, 0, self.n_responses))
        cdef Py_ssize_t k
        cdef double mean_square
        memset(self.loads, 0, self.n_responses * self.n_places * sizeof(float))
        for k in range(self.starts[j], self.starts[j + 1]):
            mean_square = self.fill_feature(j, k)
            if mean_square:
                self.add_feature(k, &found)
                found.shuffled_variance += self.shuffled_variance(mean_square)
        return found

    cdef double shuffled_variance(self, double mean_square) noexcept nogil:
        """Of feature . answer, where the feature is the sum of a part for each group and one for each row.

        So a small group's mean varies more than a large one's, whichever targets the small groups have.
        """
        cdef Py_ssize_t n = self.n_places
        cdef double of_means, of_rows, of_groups
        if not self.units.shape[0]:
            return mean_square * dot(self.answer, self.answer, n)
        multiply(self.product, self.feature, &self.row_scales[0], n)
        of_means = self.sum_by_unit(self.unit_sums, self.product) * self.n_units / self.n_rows / self.n_rows
        of_rows = max(mean_square - of_means, 0.0) / self.left_within
        # It may rest on very few groups of several rows, so it is held to the variance of all rows.
        multiply(self.product, self.feature, self.inverse_scales, n)
        of_rows = min(of_rows, dot(self.product, self.product, n) / self.n_rows / self.left_of_rows)
        of_groups = max(mean_square - of_rows * self.left_of_rows, 0.0) / self.left_of_units
        multiply(self.product, self.answer, &self.row_scales[0], n)
        return (
            of_rows * dot(self.product, self.product, n)
            + of_groups * self.sum_by_unit(self.unit_sums, self.product)
        )

    cdef double sum_by_unit(self, float* sums, const float* by_row) noexcept nogil:
        """Returns the sum of the sums' squares."""
        cdef Py_ssize_t row
        memset(sums, 0, self.n_unit_places * sizeof(float))
        for row in range(self.n_rows):
            sums[self.units[row]] += by_row[row]
        return dot(sums, sums, self.n_unit_places)

    cdef void add_by_unit(self, float* to, const float* a, const float* b) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(self.n_rows):
            to[self.units[row]] += a[row] * b[row]

    cdef void fill_scatter(self, Py_ssize_t j) noexcept nogil:
        """From what the link, fitted to all groups at once, leaves of each feature."""
        cdef Sum again = Sum(0, 0, 0, Mixture(self.weights, 0, self.n_responses))
        cdef Py_ssize_t k, i, response, n = self.n_places, m = self.n_unit_places
        cdef double slope
        memset(self.scatter.shares, 0, m * sizeof(float))
        memset(self.scatter.misses, 0, m * sizeof(float))
        memset(self.scatter.squares, 0, m * sizeof(float))
        for k in range(self.starts[j], self.starts[j + 1]):
            if not self.fill_feature(j, k):
                continue
            self.add_feature(k, &again)
            slope = dot(self.feature, self.answer, n) / max(dot(self.answer, self.answer, n), 1e-30)
            add_multiple(self.feature, self.answer, -slope, n)
            self.add_by_unit(self.scatter.shares, self.answer, self.answer)
            self.add_by_unit(self.scatter.misses, self.answer, self.feature)
            for i in range(self.partner.shape[0]):
                multiply(self.side, self.feature, &self.partner[i, 0], n)
                for response in range(self.n_responses):
                    memset(self.unit_sums, 0, m * sizeof(float))
                    self.add_by_unit(self.unit_sums, self.side, &self.residuals[response, 0])
                    add_products(self.scatter.squares, self.unit_sums, self.unit_sums, m)

    cdef (double, double) fill_terms(self, double scale) noexcept nogil:
        """Returns the variance of their sum, and the sum of their fourth moments."""
        cdef Py_ssize_t k, response, n = self.n_unit_places
        cdef double variance = 0, fourth = 0
        cdef float* terms
        cdef float* means = self.feature
        memset(self.terms, 0, self.outcomes.shape[0] * n * sizeof(float))
        memset(means, 0, n * sizeof(float))
        for k in range(self.outcomes.shape[0]):
            terms = self.terms + k * n
            for response in range(self.n_responses):
                add_multiple(terms, self.unit_loads + response * n, scale * self.outcomes[k, response], n)
            add_products(means, terms, &self.chances[k, 0], n)
        for k in range(self.outcomes.shape[0]):
            terms = self.terms + k * n
            add_multiple(terms, means, -1, n)
            multiply(self.product, terms, terms, n)
            variance += dot(self.product, &self.chances[k, 0], n)
            multiply(self.product, self.product, self.product, n)
            fourth += dot(self.product, &self.chances[k, 0], n)
        return variance, fourth

    cdef double tail_ratio(self, double reached, double variance) noexcept nogil:
        """Of the sum of the terms, at no more than the outcomes that did occur make it.

        They only approximate the residuals. A little past the most that a rare value's row can give, the tail
        would be nothing.
        """
        cdef Py_ssize_t unit, n = self.n_unit_places
        cdef Draws draws = Draws(self.terms, &self.chances[0, 0], self.outcomes.shape[0], self.n_units, n, 0)
        cdef double occurred = 0
        for unit in range(self.n_units):
            occurred += self.terms[self.observed[unit] * n + unit]
        reached = max(min(reached, occurred), sqrt(variance))
        return tail_ratio(lump_small(draws, reached / variance, self.kept_chances), reached, variance)

    cdef double log_p_value(self, Py_ssize_t j) noexcept nogil:
        cdef Sum found = self.sum_pairs(j)
        cdef double variance, fourth, x, log_p, by_scatter, ratio
        cdef double trust = self.trust[j] if self.trust.shape[0] else 1
        cdef Py_ssize_t k
        if trust * found.total < 1e-9 or not found.shuffled_variance > 0:
            return 0
        x = trust * found.total * found.usual_variance / found.shuffled_variance
        if not self.outcomes.shape[0]:
            log_p = log_mixture_tail(found.mixture, x, 0)
            if log_p > LOG_UNREMARKABLE:
                return log_p
            # A shuffle misses a link that differs by group, and the scatter a rare value that did not occur.
            self.fill_scatter(j)
            by_scatter = log_p_by_scatter(self.scatter, found.total, found.shuffled_variance, self.n_places)
            return max(log_p, by_scatter)

        for k in range(self.n_responses if self.units.shape[0] else 0):
            self.sum_by_unit(self.unit_loads + k * self.n_unit_places, self.loads + k * self.n_places)
        variance, fourth = self.fill_terms(1 / sqrt(found.usual_variance))
        if not variance > 0:
            return 0
        # The outcomes do not know that the residuals may go with the partner's values, or the groups' sizes.
        x = min(x, trust * found.total / variance)
        log_p = log_mixture_tail(found.mixture, x, 0)
        if log_p > LOG_UNREMARKABLE or variance * variance > MANY_TERMS * fourth:
            return log_p
        ratio = self.tail_ratio(found.total / sqrt(found.usual_variance), variance)
        if found.mixture.n_weights * self.n_responses > FEW_DEGREES:
            ratio = min(ratio, 1.0)
        # The other directions add what they always do, whatever this one's tail.
        cdef double others = mean_of(found.mixture) - found.usual_variance / found.total
        return log_mixture_tail(found.mixture, others + (x - others) * ratio, 0)


def log_p_values(
    columns, context, const Py_ssize_t[::1] tested, double[::1] logs, Py_ssize_t start, Py_ssize_t stop
):
    """Fill logs[tested column]."""
    cdef ColumnTest test = ColumnTest(columns, context)
    cdef Py_ssize_t i
    with nogil:
        for i in range(start, stop):
            logs[i] = test.log_p_value(tested[i])
