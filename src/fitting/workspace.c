#include "workspace.h"

#include <stdlib.h>
#include <string.h>

static const double NS_BETWEEN_CHECKS = 2e7;
static const double LEAST_SHARED_NS = 1e5; /* less work would not repay a second thread */

typedef union {
    void *previous;
    double alignment[2];
} header;

int cgb_attempt(cgb_workspace *work, cgb_task *task, int64_t item)
{
    int outcome = CGB_FINISHED;
    work->unchecked_ns = 0, work->latest = NULL;
    switch (setjmp(work->escape)) {
    case CGB_FINISHED: task(work, item); break;
    case CGB_CANCELLED: outcome = CGB_CANCELLED; break;
    default: outcome = CGB_OUT_OF_MEMORY;
    }
    cgb_release(work, NULL);
    return outcome;
}

void *cgb_take(cgb_workspace *work, int64_t count, size_t size)
{
    header *block = (uint64_t)count < SIZE_MAX / 2 / size ? malloc(sizeof *block + (size_t)count * size) : NULL;
    if (!block)
        longjmp(work->escape, CGB_OUT_OF_MEMORY);
    block->previous = work->latest, work->latest = block;
    return block + 1;
}

void *cgb_zeros(cgb_workspace *work, int64_t count, size_t size) { return memset(cgb_take(work, count, size), 0, (size_t)count * size); }

double *cgb_doubles(cgb_workspace *work, int64_t count) { return cgb_take(work, count, sizeof(double)); }

double *cgb_copy(cgb_workspace *work, const double *from, int64_t count)
{
    return memcpy(cgb_doubles(work, count), from, (size_t)count * sizeof(double));
}

void cgb_release(cgb_workspace *work, void *mark)
{
    while (work->latest != mark) {
        header *block = work->latest;
        work->latest = block->previous;
        free(block);
    }
}

void cgb_spend(cgb_workspace *work, double ns)
{
    if ((work->unchecked_ns += ns) < NS_BETWEEN_CHECKS)
        return;
    work->unchecked_ns = 0;
    if (work->is_cancelled(work->context))
        longjmp(work->escape, CGB_CANCELLED);
}

void cgb_for_each(cgb_workspace *work, cgb_piece *piece, void *shared, int64_t count, double ns_each)
{
    if (work->share_out && count > 1 && (double)count * ns_each >= LEAST_SHARED_NS) {
        if (work->share_out(work->context, piece, shared, count, ns_each))
            longjmp(work->escape, CGB_CANCELLED);
        return;
    }
    void *const mark = work->latest;
    for (int64_t item = 0; item < count; item++) {
        piece(work, shared, item);
        cgb_release(work, mark);
    }
}
