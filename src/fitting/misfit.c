/* How far unlabelled samples lie from a mixture. cgbthresh/_fallback/misfit.py is the same. */
#include "figures.h"
#include "mixtures.h"

enum { MARKS_EACH_WAY = 32 };         /* even in the log-odds of the share below them */
static const double MARK_STEP = 0.25; /* so that the tails, where rare classes lie, get many */
static const double NOISE = 2.5;      /* standard errors of a share that may be chance */
static const double MOST_GAP = 0.2;   /* beyond that, over the share of the class that lies there */
static const double GAPS_IN_MARGIN = 1.9; /* since a wrong share can hide some of its gap */
static const double PLAIN_GAP = 0.01; /* beyond chance, from which the classes have other shapes */
static const double MOSTLY = 0.5;     /* a cell of outliers has under this share of other samples */
static const double UNEXPLAINED = 0.01; /* the chance of a sample that owes nothing to the model */

/* The edge above value i. */
static double edge_after(const cgb_observed *samples, int64_t i)
{
    if (samples->lower[i] < samples->upper[i])
        return samples->upper[i];
    if (samples->lower[i + 1] < samples->upper[i + 1])
        return samples->lower[i + 1];
    return samples->data.values[i] / 2 + samples->data.values[i + 1] / 2;
}

cgb_counted_cells cgb_cells_by_rank(cgb_workspace *work, cgb_observed samples)
{
    const int room = 2 * (2 * MARKS_EACH_WAY + 1) + 2;
    const double *weights = samples.data.weights;
    const double total = cgb_total(samples.data);
    const double factor = exp(MARK_STEP);
    double *edges = cgb_doubles(work, 2 * room);
    double *counts = edges + room;
    double odds = exp(-MARK_STEP * (MARKS_EACH_WAY - 0.5)); /* no mark is a half, as samples are */
    double passed = 0;
    double ended = 0;
    int length = 0;
    int64_t i = 0;
    edges[0] = -INFINITY;
    for (int m = 0; m < 2 * MARKS_EACH_WAY; m++, odds *= factor) {
        const double mark = total * (odds / (1 + odds));
        if (mark <= passed)
            continue;
        while (i < samples.data.length - 1 && passed + weights[i] < mark)
            passed += weights[i++];
        /* The value that holds the mark gets a cell of its own if it is a tie, and else goes to the
         * side on which its middle lies. */
        const int is_tie = cgb_is_tie(&samples, i);
        const int goes_above = passed + weights[i] / 2 > mark;
        if ((is_tie || goes_above) && passed > ended) {
            counts[length] = passed - ended;
            edges[++length] = edge_after(&samples, i - 1);
            ended = passed;
        }
        if ((is_tie || !goes_above) && i < samples.data.length - 1) {
            passed += weights[i];
            counts[length] = passed - ended;
            edges[++length] = edge_after(&samples, i++);
            ended = passed;
        }
    }
    counts[length] = fmax(total - ended, 0);
    edges[++length] = INFINITY;
    for (int e = 1; e < length; e++) /* the range of a tie may reach past a lone neighbour */
        edges[e] = cgb_greater(edges[e], edges[e - 1]);
    return (cgb_counted_cells){edges, counts, length};
}

/* Three rows: the mixture's share in each cell, the prior of the class that has most of that, and
 * how much it has. */
static double *expected_shares(cgb_workspace *work, cgb_counted_cells cells, cgb_classes classes)
{
    const int n = cells.length;
    double *shares = cgb_zeros(work, 5 * n + 1, sizeof(double));
    double *priors = shares + n;
    double *most = priors + n;
    double *masses = most + n;
    const double *anchors = masses + n;
    const double total = cgb_sum(classes.prior, classes.n_classes);
    for (int c = 0; c < classes.n_classes; c++) {
        const double prior = classes.prior[c] / total;
        cgb_masses(work, anchors, cells.edges, n + 1, classes.mu[c], classes.sigma[c], masses);
        for (int i = 0; i < n; i++) {
            const double share = cgb_greater(prior * masses[i], 0);
            shares[i] += share;
            priors[i] = share > most[i] ? prior : priors[i];
            most[i] = cgb_greater(share, most[i]);
        }
    }
    return shares;
}

cgb_misfit cgb_misfit_of(cgb_workspace *work, cgb_counted_cells cells, cgb_classes classes,
                         double of_classes)
{
    const double *shares = expected_shares(work, cells, classes);
    const double *priors = shares + cells.length;
    const double total = cgb_sum(cells.counts, cells.length);
    cgb_misfit found = {0, fmax(1 - cgb_sum(priors + cells.length, cells.length), 0), 1};
    double counted = 0;
    double expected = 0;
    for (int i = 0; i + 1 < cells.length; i++) {
        counted += cells.counts[i] / total;
        expected += shares[i];
        const double gap = fabs(counted - expected);
        const double mean = (counted + expected) / 2;
        const double excess =
            gap - MOST_GAP * cgb_greater(priors[i], priors[i + 1]) - NOISE * of_classes;
        found.gap = cgb_greater(gap, found.gap);
        found.fits &= !(excess > 0 && excess * excess * total > NOISE * NOISE * mean * (1 - mean));
    }
    return found;
}

/* Classes of other shapes could also share out the samples between them in any other way. */
double cgb_share_margin(cgb_misfit misfit, double chance)
{
    const double excess = fmax(misfit.gap - chance, 0);
    return GAPS_IN_MARGIN * excess + misfit.overlap * fmin(excess / PLAIN_GAP, 1);
}

/* The outliers in a cell cost no more than one parameter does, or a scale would gain by bending a
 * class round some fill value. */
double cgb_score_of(cgb_workspace *work, cgb_observed samples, cgb_classes classes, double outliers)
{
    const cgb_counted_cells cells = cgb_cells_by_rank(work, samples);
    const double *shares = expected_shares(work, cells, classes);
    const double total = cgb_total(samples.data);
    double sum = 0;
    for (int i = 0; i < cells.length; i++) {
        const double count = cells.counts[i];
        const double ratio = shares[i] * (total - outliers) / count;
        const double term = count > 0 ? count * log((1 - UNEXPLAINED) * ratio + UNEXPLAINED) : 0;
        const int are_outliers = count * (1 - ratio) < outliers + 1 && ratio < MOSTLY;
        sum += outliers > 0 && are_outliers ? fmax(term, -log(total)) : term;
    }
    return sum;
}
