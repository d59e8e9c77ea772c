/* The grid of levels to which samples were rounded. cgbthresh/_fallback/rounding.py is the same. */
#ifndef CGB_ROUNDING_H
#define CGB_ROUNDING_H

#include "neighbours.h"

#define CGB_COARSE 0.5           /* a step, in sigmas */
enum { CGB_LEAST_ROUNDED = 30 }; /* samples that can show a grid */

/* Only doubles, as a Fit stores it. */
typedef struct {
    double step, origin; /* on logs if it is geometric; without a grid the step is 0 */
    double slack;        /* in steps: how far off a level may be written, as 0.12 is for 0.125 */
    double is_geometric; /* as dilutions are */
    double tie_width;    /* a step on the scale, where the first two classes meet */
} cgb_rounding;

static const cgb_rounding CGB_NO_ROUNDING = {0, 0, 0, 0, 0};
static const cgb_rounding CGB_COUNTS = {1, 0, 0, 0, 0};

/* In steps from the origin, and back. A geometric grid has all that is not positive below it. */
double cgb_position_of(cgb_rounding grid, double value);
double cgb_value_at(cgb_rounding grid, double position);

/* The edge between two levels that parts the readings as x <= value does or, for `end` 1, as
 * x >= value does. Without a grid it is the value. */
double cgb_edge_for(cgb_rounding grid, double value, int end);

/* The grid that the samples within the limits show, if any. `total` is the size of the sample. */
cgb_rounding cgb_find_rounding(cgb_histogram data, double total, double low, double high);

/* Whether those samples lie on this grid. */
int cgb_lies_on(cgb_rounding grid, cgb_histogram data, double low, double high);

/* The length of a step at a place, both on the scale. */
double cgb_step_on_scale(cgb_workspace *work, cgb_rounding grid, cgb_scale scale, double place);

/* Whether a step exceeds half the sigma of some class that is at least so many steps wide. */
int cgb_is_coarse(cgb_workspace *work, cgb_rounding grid, cgb_scale scale, cgb_classes classes,
                  double least_steps);

/* The grid with its `tie_width` for these classes. */
cgb_rounding cgb_with_ties(cgb_workspace *work, cgb_rounding grid, cgb_scale scale,
                           cgb_classes classes);

#endif
