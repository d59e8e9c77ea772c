/* A distribution sort: the values are dealt into about as many buckets as there are values, which
 * leaves an insertion sort little to do. Smooth samples take linear time. Dealing needs a copy, so
 * a long array is first split in place into pieces, which fit the cache and which threads share. */
#include <math.h>
#include <string.h>

#include "histogram.h"

enum { MOST_TO_INSERT = 24, MOST_BUCKETS = 1 << 13 };
enum { PIECE = 1 << 14, PIVOT_SAMPLES = 63 }; /* values */
static const double NS_EACH = 10, NS_TO_SPLIT = 1;

static void insertion_sort(double *x, double *w, int64_t n)
{
    for (int64_t i = 1; i < n; i++) {
        if (!(x[i] < x[i - 1]))
            continue;
        const double value = x[i], weight = w ? w[i] : 0;
        int64_t j = i;
        for (; j > 0 && value < x[j - 1]; j--) {
            x[j] = x[j - 1];
            if (w)
                w[j] = w[j - 1];
        }
        x[j] = value;
        if (w)
            w[j] = weight;
    }
}

/* Even buckets suit most samples. Those that are even in the bits are next, since they narrow any
 * distribution by the same factor, and so bound the depth. */
static void assign_buckets(const double *x, int64_t n, double low, double high, int n_buckets, int by_bits, uint16_t *buckets)
{
    const double per_unit = (n_buckets - 1) / (high - low);
    if (!by_bits && per_unit > 0 && per_unit < INFINITY) {
        for (int64_t i = 0; i < n; i++)
            buckets[i] = (uint16_t)(int)((x[i] - low) * per_unit);
        return;
    }
    const uint64_t first = cgb_rank_among_doubles(low), span = cgb_rank_among_doubles(high) - first;
    int shift = 0;
    while (span >> shift >= (uint64_t)n_buckets)
        shift++;
    for (int64_t i = 0; i < n; i++)
        buckets[i] = (uint16_t)((cgb_rank_among_doubles(x[i]) - first) >> shift);
}

/* Moves each item to the next free place of its bucket. `places` ends up at the buckets' ends. */
static void deal(cgb_workspace *work, double *x, double *w, int64_t n, const uint16_t *buckets, int64_t *places)
{
    void *mark = work->latest;
    const double *values = cgb_copy(work, x, n), *weights = w ? cgb_copy(work, w, n) : NULL;
    for (int64_t i = 0; i < n; i++) {
        const int64_t place = places[buckets[i]]++;
        x[place] = values[i];
        if (w)
            w[place] = weights[i];
    }
    cgb_release(work, mark);
}

/* Leaves each value among the few of its own bucket. */
static void distribute(cgb_workspace *work, double *x, double *w, int64_t n, int by_bits)
{
    double low, high;
    cgb_find_extent(x, n, &low, &high);
    if (low == high)
        return;
    void *mark = work->latest;
    const int n_buckets = 2 * n < MOST_BUCKETS ? (int)(2 * n) : MOST_BUCKETS;
    uint16_t *buckets = cgb_take(work, n, sizeof *buckets);
    int64_t *places = cgb_take(work, n_buckets, sizeof *places), before = 0, fullest = 0;
    assign_buckets(x, n, low, high, n_buckets, by_bits, buckets);
    memset(places, 0, (size_t)n_buckets * sizeof *places);
    for (int64_t i = 0; i < n; i++)
        places[buckets[i]]++;
    for (int b = 0; b < n_buckets; b++) {
        const int64_t count = places[b];
        places[b] = before, before += count;
        fullest = count > fullest ? count : fullest;
    }
    deal(work, x, w, n, buckets, places);
    cgb_spend(work, NS_EACH * (double)n);
    for (int64_t b = 0, start = 0; fullest > MOST_TO_INSERT && b < n_buckets; start = places[b++])
        if (places[b] - start > MOST_TO_INSERT)
            distribute(work, x + start, w ? w + start : NULL, places[b] - start, 1);
    cgb_release(work, mark);
}

static void sort_piece(cgb_workspace *work, double *values, double *weights, int64_t length)
{
    if (length > MOST_TO_INSERT)
        distribute(work, values, weights, length, 0);
    if (weights) /* each call is compiled for its own case */
        insertion_sort(values, weights, length);
    else
        insertion_sort(values, NULL, length);
}

/* About the median. If that is the least value, it is just above, so that many ties are set apart. */
static double pivot_of(const double *x, int64_t n)
{
    double some[PIVOT_SAMPLES];
    for (int i = 0; i < PIVOT_SAMPLES; i++) /* the shifts keep it out of step with a period of the data */
        some[i] = x[(n / PIVOT_SAMPLES * i + i * i) % n];
    insertion_sort(some, NULL, PIVOT_SAMPLES);
    const double median = some[PIVOT_SAMPLES / 2];
    return median == some[0] ? nextafter(median, INFINITY) : median;
}

static inline void swap(double *x, int64_t i, int64_t j)
{
    const double first = x[i];
    x[i] = x[j], x[j] = first;
}

typedef struct {
    double *values, *weights;
    int64_t *bounds; /* of the final pieces; those that are not yet split lie `stride` apart */
    int64_t stride;
} pieces;

/* Lomuto's partition. It always swaps, since nothing predicts the comparison. */
static void split_or_sort(cgb_workspace *work, void *shared, int64_t item)
{
    const pieces *all = shared;
    int64_t *bounds = all->bounds + item * all->stride, n_lower = 0;
    const int64_t n = bounds[all->stride] - bounds[0];
    double *x = all->values + bounds[0], *w = all->weights ? all->weights + bounds[0] : NULL;
    if (all->stride == 1) {
        sort_piece(work, x, w, n);
        return;
    }
    const double pivot = n ? pivot_of(x, n) : 0;
    for (int64_t start = 0; start < n; start += PIECE) {
        for (int64_t i = start, stop = n - start < PIECE ? n : start + PIECE; i < stop; i++) {
            const int is_lower = x[i] < pivot;
            swap(x, i, n_lower);
            if (w)
                swap(w, i, n_lower);
            n_lower += is_lower;
        }
        cgb_spend(work, NS_TO_SPLIT * PIECE);
    }
    bounds[all->stride / 2] = bounds[0] + n_lower;
}

void cgb_sort(cgb_workspace *work, double *values, double *weights, int64_t length)
{
    int64_t n_rising = 1;
    while (n_rising < length && values[n_rising - 1] <= values[n_rising])
        n_rising++;
    if (n_rising >= length) /* as those of one sketch are */
        return;
    if (length <= CGB_LONG_PROBLEM) {
        sort_piece(work, values, weights, length);
        return;
    }
    void *mark = work->latest;
    int64_t count = 1;
    while (count * PIECE < length)
        count *= 2;
    pieces all = {values, weights, cgb_take(work, count + 1, sizeof(int64_t)), count};
    all.bounds[0] = 0, all.bounds[count] = length;
    for (; all.stride; all.stride /= 2) {
        const double ns = (all.stride == 1 ? NS_EACH : NS_TO_SPLIT) * (double)(length / count * all.stride);
        cgb_for_each(work, split_or_sort, &all, count / all.stride, ns);
    }
    cgb_release(work, mark);
}
