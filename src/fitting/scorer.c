/* The two small networks that score candidate cuts. src/scorer/train.py trains them.
 *
 * Each candidate's features go through the same layers. After the first, a layer also sees the greatest
 * value of some units among the candidates on each side, and so knows a cut's rivals. */
#include "splits.h"

enum { WIDTH = CGB_LAYER_WIDTH, SHARED = 24, COMPARED = WIDTH + 2 * SHARED, N_COMPARISONS = 2, N_SCORES = 3 };

/* The rows of each layer, then a row of weights for each score, and one that begins with their biases. */
#ifdef _MSC_VER
#pragma warning(disable : 4305) /* the literals are doubles */
#endif
static const float ALONE[] = {
#include "../../cgbthresh/scorer_weights.h"
};
static const float IN_CONTEXT[] = {
#include "../../cgbthresh/context_weights.h"
};
enum { OTHER_ROWS = 1 + N_COMPARISONS * (COMPARED + 1) + N_SCORES + 1 }; /* besides one for each feature */
_Static_assert(sizeof ALONE == sizeof(float) * WIDTH * (CGB_N_FEATURES + OTHER_ROWS) &&
                   sizeof IN_CONTEXT == sizeof(float) * WIDTH * (CGB_N_CONTEXT_FEATURES + OTHER_ROWS),
               "a table of weights is for another network");

/* The greatest of each shared unit so far, from one candidate on and in the direction of `step`. */
static void running_maxima(const float *units, int count, int step, float *to)
{
    memcpy(to, units, SHARED * sizeof(float));
    for (int k = 1; k < count; k++) {
        const float *own = units + k * step * WIDTH, *before = to + (k - 1) * step * COMPARED;
        float most[SHARED];
        for (int u = 0; u < SHARED; u++)
            most[u] = own[u] > before[u] ? own[u] : before[u];
        memcpy(to + k * step * COMPARED, most, sizeof most);
    }
}

static double score_of(const float *units, const float *last_layer, int which)
{
    enum { N_SUMS = 8 }; /* apart, so that they can be one vector */
    float sums[N_SUMS] = {last_layer[N_SCORES * WIDTH + which]};
    for (int u = 0; u < WIDTH; u += N_SUMS)
        for (int s = 0; s < N_SUMS; s++)
            sums[s] += units[u + s] * last_layer[which * WIDTH + u + s];
    for (int s = 1; s < N_SUMS; s++)
        sums[0] += sums[s];
    return sums[0];
}

const float *cgb_score(cgb_workspace *work, cgb_scorer scorer, float *features, int count, cgb_scores *scores)
{
    const int padded = (count + CGB_LAYER_BLOCK - 1) / CGB_LAYER_BLOCK * CGB_LAYER_BLOCK, last = count - 1;
    const int n_features = scorer == CGB_ALONE ? CGB_N_FEATURES : CGB_N_CONTEXT_FEATURES;
    const float *weights = scorer == CGB_ALONE ? ALONE : IN_CONTEXT;
    float *units = cgb_zeros(work, padded * WIDTH, sizeof(float));
    void *mark = work->latest;
    float *compared = cgb_zeros(work, padded * COMPARED, sizeof(float));
    memset(features + n_features * count, 0, CGB_LAYER_BLOCK * sizeof(float)); /* the padding reads these */
    work->layer(features, 1, count, n_features, weights, padded, units);
    weights += (n_features + 1) * WIDTH;
    for (int layer = 0; layer < N_COMPARISONS; layer++, weights += (COMPARED + 1) * WIDTH) {
        for (int k = 0; k < count; k++)
            memcpy(compared + k * COMPARED, units + k * WIDTH, WIDTH * sizeof(float));
        running_maxima(units, count, 1, compared + WIDTH);
        running_maxima(units + last * WIDTH, count, -1, compared + last * COMPARED + WIDTH + SHARED);
        work->layer(compared, COMPARED, 1, COMPARED, weights, padded, units);
    }
    for (int k = 0; k < count; k++) {
        const float *own = units + k * WIDTH;
        const cgb_scores found = {score_of(own, weights, 0), score_of(own, weights, 1), score_of(own, weights, 2)};
        scores[k] = found;
    }
    cgb_release(work, mark);
    return units;
}
