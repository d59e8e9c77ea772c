/* The histogram of integers, which needs no sort. */
#include <math.h>

#include "fitting.h"

enum {
    BLOCK = 512,
    PART = 1 << 19,         /* samples between two looks for Ctrl-C */
    LEAST_SHARE = 1 << 17,  /* samples that are worth a thread of their own */
    SAMPLES_A_TALLY = 6,    /* the same for each tally, which the thread must clear and add up */
    MOST_TALLIES = 1 << 21, /* of all shares together */
    MOST_SHARE = 1 << 30,   /* samples, which no tally could then overflow */
};
static const double NS_TO_COUNT = 1; /* for each sample */

typedef struct {
    cgb_source source;
    int64_t n_shares;
    int by_pattern; /* whether the tallies go by the items' bits, and not by their values */
    double low;
    int n_tallies;   /* of each share, or 0 while the extent is sought */
    double *extents; /* of each share */
    uint32_t *tallies;
} count;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static void tally_values(const count *own, int64_t start, int64_t stop, uint32_t *tallies)
{
    const double low = own->low;
    const double n_tallies = own->n_tallies;
    double values[BLOCK];
    int places[BLOCK];
    for (; start < stop; start += BLOCK) {
        const int length = (int)smaller(BLOCK, stop - start);
        cgb_gather(own->source.x, start, length, values, sizeof(double));
        for (int i = 0; i < length; i++) {
            const double place = values[i] - low;
            places[i] = place >= 0 && place < n_tallies ? (int)place : -1; /* a masked one is NaN */
        }
        for (int i = 0; i < length; i++)
            if (places[i] >= 0)
                tallies[places[i]]++;
    }
}

static void count_share(cgb_workspace *work, void *shared, int64_t item)
{
    const count *own = shared;
    const int64_t length = (own->source.stop - own->source.start) / own->n_shares + 1;
    const int64_t end = smaller(own->source.start + (item + 1) * length, own->source.stop);
    uint32_t *tallies =
        memset(own->tallies + item * own->n_tallies, 0, (size_t)own->n_tallies * sizeof *tallies);
    double *ends = own->extents + 2 * item;
    ends[0] = ends[1] = NAN;
    for (int64_t start = own->source.start + item * length; start < end; start += PART) {
        const int64_t stop = smaller(start + PART, end);
        if (own->by_pattern) {
            cgb_tally_patterns(&own->source.x->values, start, (int)(stop - start), tallies);
        } else if (own->n_tallies) {
            tally_values(own, start, stop, tallies);
        } else {
            double extent[2];
            cgb_extent(own->source.x, start, stop, extent);
            ends[0] = fmin(ends[0], extent[0]);
            ends[1] = fmax(ends[1], extent[1]);
        }
        cgb_spend(work, NS_TO_COUNT * (double)(stop - start));
    }
}

static void run_count(cgb_workspace *work, count *own)
{
    const int64_t n = own->source.stop - own->source.start;
    const int64_t worthwhile =
        smaller(n / LEAST_SHARE, smaller(n / SAMPLES_A_TALLY, MOST_TALLIES) / (own->n_tallies + 1));
    own->n_shares = n / MOST_SHARE + (work->share_out && worthwhile ? worthwhile : 1);
    own->extents = cgb_doubles(work, 2 * own->n_shares);
    own->tallies = cgb_take(work, own->n_shares * own->n_tallies, sizeof(uint32_t));
    cgb_for_each(work, count_share, own, own->n_shares, NS_TO_COUNT * (double)(n / own->n_shares));
}

/* Of the levels from `low` on, whose tallies begin at `first` in each row of `n_levels`. */
static void append_levels(const count *own, int n_levels, int first, int stop, double low,
                          cgb_histogram *levels)
{
    const uint32_t *end = own->tallies + own->n_shares * own->n_tallies;
    double values[BLOCK];
    double totals[BLOCK];
    for (int at = first; at < stop; at += BLOCK) {
        const int length = (int)smaller(BLOCK, stop - at);
        int kept = 0;
        memset(totals, 0, (size_t)length * sizeof(double));
        for (const uint32_t *row = own->tallies; row < end; row += n_levels)
            for (intptr_t i = 0; i < length; i++)
                totals[i] += (int32_t)row[at + i];
        for (int i = 0; i < length; i++) { /* nothing predicts which are empty */
            values[kept] = low + (at - first + i);
            totals[kept] = totals[i];
            kept += totals[i] > 0;
        }
        memcpy(levels->values + levels->length, values, (size_t)kept * sizeof(double));
        memcpy(levels->weights + levels->length, totals, (size_t)kept * sizeof(double));
        levels->length += kept;
    }
}

void cgb_count_levels(cgb_workspace *work, cgb_source source, cgb_histogram *levels)
{
    const cgb_array *x = &source.x->values;
    const int64_t n = source.stop - source.start;
    const int n_patterns = x->itemsize == 1 ? 1 << 8 : 1 << 16;
    count own = {.source = source};
    levels->length = 0;
    /* A tally for every pattern costs less than a pass to find the extent. */
    own.by_pattern = x->itemsize <= 2 && x->kind != 'b' && !source.x->mask.data && n >= n_patterns;
    if (own.by_pattern) {
        const int n_unsigned = x->kind == 'i' ? n_patterns / 2 : n_patterns;
        own.n_tallies = n_patterns * (x->itemsize == 1 ? CGB_BYTE_TALLIES : 1);
        run_count(work, &own);
        append_levels(&own, n_patterns, n_unsigned, n_patterns, -n_unsigned, levels);
        append_levels(&own, n_patterns, 0, n_unsigned, 0, levels);
        return;
    }
    double high;
    run_count(work, &own);
    cgb_find_extent(own.extents, 2 * own.n_shares, &own.low, &high);
    const double span = high - own.low;
    if (!(0 <= span && span < (double)smaller(n, CGB_LONG_PROBLEM)))
        return;
    own.n_tallies = (int)span + 1;
    run_count(work, &own);
    append_levels(&own, own.n_tallies, 0, own.n_tallies, own.low, levels);
}
