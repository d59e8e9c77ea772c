/* A distribution sort: the values are dealt into about as many buckets as there are values, which
 * leaves an insertion sort little to do. Smooth samples take linear time. */
#include <math.h>
#include <string.h>

#include "histogram.h"

enum { MOST_TO_INSERT = 24, MOST_BUCKETS = 1 << 13 };
static const double NS_EACH = 10;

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

void cgb_sort(cgb_workspace *work, double *values, double *weights, int64_t length)
{
    if (length > MOST_TO_INSERT)
        distribute(work, values, weights, length, 0);
    if (weights) /* each call is compiled for its own case */
        insertion_sort(values, weights, length);
    else
        insertion_sort(values, NULL, length);
}
