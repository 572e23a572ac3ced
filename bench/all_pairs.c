/* The compiled baseline: every pair for every candidate, in float64, on one thread.
 * The sums over the selected columns are made once for each row; the compiler does the vectorising.
 * Columns are contiguous, the selected ones first, and the rows are sorted by class. */
#include <float.h>
#include <math.h>

static inline double square(double x) { return x * x; }

static void widen_range(const double *sums, const double *column, double value, long from, long to, double *range) {
    double lowest = range[0], highest = range[1];
    for (long other = from; other < to; other++) {
        double sum = sums[other] + square(column[other] - value);
        lowest = fmin(lowest, sum);
        highest = fmax(highest, sum);
    }
    range[0] = lowest;
    range[1] = highest;
}

/* Fills counts[candidate][query][class], where query q is row q * step. `sums` is room for n_rows. */
void count_all_pairs(const double *columns, long n_rows, long n_selected, long n_candidates, long step,
                     const long *class_ends, long n_classes, double radius, long relative,
                     double *restrict sums, long *counts) {
    long n_queries = (n_rows + step - 1) / step;
    for (long query = 0; query < n_queries; query++) {
        long row = query * step;
        const double *column = columns;
        for (long other = 0; other < n_rows; other++) sums[other] = 0;
        for (long s = 0; s < n_selected; s++, column += n_rows) {
            double value = column[row];
            for (long other = 0; other < n_rows; other++) sums[other] += square(column[other] - value);
        }
        for (long candidate = 0; candidate < n_candidates; candidate++, column += n_rows) {
            double value = column[row], reach = radius, range[2] = {DBL_MAX, 0};
            if (relative) {
                widen_range(sums, column, value, 0, row, range);
                widen_range(sums, column, value, row + 1, n_rows, range);
                reach = sqrt(range[0]) + radius * (sqrt(range[1]) - sqrt(range[0]));
            }
            double limit = square(reach * (1 + 1e-9));
            for (long label = 0, first = 0; label < n_classes; first = class_ends[label++]) {
                long found = 0, end = class_ends[label];
                for (long other = first; other < end; other++)
                    found += sums[other] + square(column[other] - value) <= limit;
                counts[(candidate * n_queries + query) * n_classes + label] = found - (first <= row && row < end);
            }
        }
    }
}
