/* What the parallel loop needs to know of the OpenMP runtime, if there is one. */
#ifndef CGB_OPENMP_H
#define CGB_OPENMP_H

#ifdef _OPENMP
#include <omp.h>
#define cgb_openmp_threads() omp_get_max_threads()
#else
#define cgb_openmp_threads() 0
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <pthread.h>

static void *cgb_wait_at(void *gate)
{
    pthread_mutex_lock((pthread_mutex_t *)gate);
    pthread_mutex_unlock((pthread_mutex_t *)gate);
    return NULL;
}

/* OpenMP ends the process if it cannot start a thread, as under a cap on memory or on processes. So
 * a team that is larger than the calling thread has had before is tried out first, and cut to fit. */
static int cgb_attainable_team(int team)
{
    static __thread int largest = 1;
    if (team > largest) {
        pthread_t threads[1024];
        pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
        int started = 0;
        pthread_mutex_lock(&gate);
        while (largest + started < team && started < 1024 && !pthread_create(&threads[started], NULL, cgb_wait_at, &gate))
            started++;
        pthread_mutex_unlock(&gate);
        largest += started;
        while (started)
            pthread_join(threads[--started], NULL);
    }
    return team < largest ? team : largest;
}
#else
#define cgb_attainable_team(team) (team)
#endif

#endif
