/* The vector work of find_threshold's scorer; fitting/scorer_kernels.h says what each kernel does. */
#ifndef CGB_SCORER_H
#define CGB_SCORER_H

#include "block.h"

static void logarithms(float *values, int length)
{
    const int whole = length / CGB_WIDTH * CGB_WIDTH;
    float rest[CGB_WIDTH];
    FOR_EACH_VECTOR(i, whole) store(values + i, normal_log(load(values + i)));
    for (int i = 0; i < CGB_WIDTH; i++)
        rest[i] = whole + i < length ? values[whole + i] : 1;
    store(rest, normal_log(load(rest)));
    memcpy(values + whole, rest, (size_t)(length - whole) * sizeof(float));
}

enum { LAYER_VECTORS = 3 }; /* for each candidate of a block, which makes as many sums as fit the registers */

static void layer(const float *inputs, int candidate_step, int input_step, int n_inputs, const float *weights, int count, float *units)
{
    for (int first = 0; first < count; first += CGB_LAYER_BLOCK)
        for (int unit = 0; unit < CGB_LAYER_WIDTH; unit += LAYER_VECTORS * CGB_WIDTH) {
            const float *row = weights + unit, *input = inputs + first * candidate_step;
            lanes sums[CGB_LAYER_BLOCK][LAYER_VECTORS];
            CGB_UNROLL
            for (int s = 0; s < CGB_LAYER_BLOCK * LAYER_VECTORS; s++)
                sums[s / LAYER_VECTORS][s % LAYER_VECTORS] = load(row + n_inputs * CGB_LAYER_WIDTH + s % LAYER_VECTORS * CGB_WIDTH);
            for (int i = 0; i < n_inputs; i++, row += CGB_LAYER_WIDTH, input += input_step) {
                CGB_UNROLL
                for (int s = 0; s < CGB_LAYER_BLOCK * LAYER_VECTORS; s++) {
                    const int c = s / LAYER_VECTORS, v = s % LAYER_VECTORS;
                    sums[c][v] = cgb_fma(cgb_set(input[c * candidate_step]), load(row + v * CGB_WIDTH), sums[c][v]);
                }
            }
            CGB_UNROLL
            for (int s = 0; s < CGB_LAYER_BLOCK * LAYER_VECTORS; s++) {
                const int c = s / LAYER_VECTORS, v = s % LAYER_VECTORS;
                float *own = units + (first + c) * CGB_LAYER_WIDTH + unit + v * CGB_WIDTH;
                store(own, cgb_add(load(own), cgb_max(cgb_set(0.0), sums[c][v])));
            }
        }
}

#endif
