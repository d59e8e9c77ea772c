/* What the parallel loop needs to know of the OpenMP runtime, if there is one. */
#ifndef CGB_OPENMP_H
#define CGB_OPENMP_H

#ifdef _OPENMP
#include <omp.h>
#define cgb_openmp_threads() omp_get_max_threads()
#define cgb_openmp_ns() (1e9 * omp_get_wtime())
#else
#define cgb_openmp_threads() 0
#define cgb_openmp_ns() 0.0
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>

/* The size that OpenMP's threads are asked to have, or 0. It is in kilobytes unless a letter follows. */
static size_t cgb_openmp_stack_size(void)
{
    const char *setting = getenv("OMP_STACKSIZE") ? getenv("OMP_STACKSIZE") : getenv("GOMP_STACKSIZE");
    char *rest;
    if (!setting)
        return 0;
    const size_t size = strtoul(setting, &rest, 10);
    while (isspace((unsigned char)*rest))
        rest++;
    const int unit = tolower((unsigned char)*rest);
    return size << (unit == 'b' ? 0 : unit == 'm' ? 20 : unit == 'g' ? 30 : 10);
}

static void *cgb_wait_at(void *gate)
{
    pthread_mutex_lock((pthread_mutex_t *)gate);
    pthread_mutex_unlock((pthread_mutex_t *)gate);
    return NULL;
}

/* How many of `count` more threads the system would start. */
static int cgb_try_threads(int count)
{
    enum { MOST_TO_TRY = 1024 };
    pthread_t threads[MOST_TO_TRY];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t attributes;
    int started = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, cgb_openmp_stack_size()); /* too small a size changes nothing */
    pthread_mutex_lock(&gate);
    while (started < count && started < MOST_TO_TRY && !pthread_create(&threads[started], &attributes, cgb_wait_at, &gate))
        started++;
    pthread_mutex_unlock(&gate);
    pthread_attr_destroy(&attributes);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return started;
}

/* The team for work that is worth `wanted` threads, of the `most` that the caller allows.
 *
 * libgomp ends the threads that a smaller team leaves out, so less work keeps the last team. And it
 * ends the process if it cannot start a thread, as under a cap on memory or on processes, so growth
 * is tried out first. Each calling thread has a team of its own. */
static int cgb_steady_team(int wanted, int most)
{
    static __thread int team = 1;
    if (wanted > team)
        team += cgb_try_threads(wanted - team);
    else if (team > most)
        team = most;
    return team;
}
#else
#define cgb_steady_team(wanted, most) ((void)(most), (wanted))
#endif

#endif
