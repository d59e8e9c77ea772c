/* Classifying runs of 8- and 16-bit integers, as images are, without making floats of them.
 * The loops are plain, for the compiler to vectorise in lanes as narrow as the samples. */
#ifndef CGB_LEVELS_H
#define CGB_LEVELS_H

#include "block.h"

/* One rule for signed integers: a sample's class is `lowest`, plus the step of each level that it
 * exceeds. Unsigned samples become signed, in the same order, when their top bit is flipped.
 * A rule with so few edges has few enough classes for a byte. */
typedef struct {
    int flip, lowest, n_steps;
    int levels[CGB_MOST_EDGES_TO_SCAN + 2], steps[CGB_MOST_EDGES_TO_SCAN + 2];
} integer_rule;

static integer_rule integer_rule_of(const double *edges, const intptr_t *winners, int n_edges, const cgb_array *x)
{
    const int half = 1 << (8 * x->itemsize - 1), shift = x->kind == 'i' ? 0 : half;
    integer_rule s = {-shift, (int)winners[0], 0, {0}, {0}};
    for (int e = 0; e < n_edges && floor(edges[e]) - shift < half - 1; e++) {
        const double level = floor(edges[e]) - shift;
        if (level < -half)
            s.lowest = (int)winners[e + 1];
        else
            s.levels[s.n_steps] = (int)level, s.steps[s.n_steps++] = (int)(winners[e + 1] - winners[e]);
    }
    return s;
}

/* Each pass takes two steps, which is all that two classes need. */
#define DEFINE_APPLY(name, type)                                                                         \
    NOT_INLINE void name(const integer_rule *s, const type *__restrict x, int count, int8_t *__restrict to) \
    {                                                                                                    \
        for (int e = 0; e == 0 || e < s->n_steps; e += 2) {                                              \
            const type flip = (type)s->flip, low = (type)s->levels[e], high = (type)s->levels[e + 1];    \
            const int8_t lowest = (int8_t)s->lowest, first = (int8_t)s->steps[e];                        \
            const int8_t second = (int8_t)s->steps[e + 1];                                               \
            if (e == 0)                                                                                  \
                for (int i = 0; i < count; i++)                                                          \
                    to[i] = (int8_t)(lowest + TWO_STEPS((type)(x[i] ^ flip)));                           \
            else                                                                                         \
                for (int i = 0; i < count; i++)                                                          \
                    to[i] = (int8_t)(to[i] + TWO_STEPS((type)(x[i] ^ flip)));                            \
        }                                                                                                \
    }
#define TWO_STEPS(sample) ((first & -(sample > low)) + (second & -(sample > high)))
DEFINE_APPLY(apply_to_8_bits, int8_t)
DEFINE_APPLY(apply_to_16_bits, int16_t)
#undef TWO_STEPS
#undef DEFINE_APPLY

CGB_INLINE void apply_integer_rule(const integer_rule *s, const cgb_array *x, int64_t at, int count, int8_t *classes)
{
    if (x->itemsize == 1)
        apply_to_8_bits(s, (const int8_t *)x->data + at, count, classes);
    else
        apply_to_16_bits(s, (const int16_t *)x->data + at, count, classes);
}

#endif
