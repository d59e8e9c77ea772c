/* The vector work of find_threshold's scorer, which kernels/scorer.h does in single precision. */
#ifndef CGB_SCORER_KERNELS_H
#define CGB_SCORER_KERNELS_H

/* In place, of positive normal numbers. */
typedef void cgb_logarithms(float *values, int length);

enum { CGB_LAYER_WIDTH = 48, CGB_LAYER_BLOCK = 4 };

/* Adds max(0, inputs weights + biases) to the units of each candidate. `weights` has a row for each
 * input, and then the biases. `count` is a multiple of the block. Input i of candidate c is
 * inputs[c * candidate_step + i * input_step]. */
typedef void cgb_layer(const float *inputs, int candidate_step, int input_step, int n_inputs, const float *weights, int count, float *units);

#endif
