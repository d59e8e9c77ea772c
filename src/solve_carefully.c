/* What the kernels leave to doubles and to an unbounded exponent. It is long, rare and no vector
 * code, so all instruction sets share one copy. */
#include "kernels.h"

#include "cgbthresh/solve.h"

int cgb_solve_carefully(int operation, const double *arguments, double *results)
{
    return cgb_solve(operation, arguments, results);
}
