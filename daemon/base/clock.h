#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#include "base/macro.h"

#define NSEC_PER_USEC INT64_C(1000)
#define NSEC_PER_MSEC INT64_C(1000000)
#define NSEC_PER_SEC INT64_C(1000000000)

/* Nanoseconds on CLOCK_MONOTONIC. */
static inline int64_t now_nsec(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline struct timespec to_timespec(int64_t nsec)
{
    return (struct timespec){nsec / NSEC_PER_SEC, nsec % NSEC_PER_SEC};
}

/* Its timed waits take times from now_nsec(). */
static inline void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* As sd-event counts. */
static inline uint64_t to_usec(int64_t nsec)
{
    return (uint64_t)(nsec / NSEC_PER_USEC);
}

/* A time from now_nsec() on the wall clock. */
static inline double unix_seconds(int64_t nsec)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)(now.tv_nsec + nsec - now_nsec()) / NSEC_PER_SEC;
}

/* A time that does not come. */
#define NEVER INT64_MAX

/* The timeout for a poll() that is to end at `deadline`. */
static inline int msec_until(int64_t deadline)
{
    int64_t left = deadline - now_nsec();

    if (deadline == NEVER)
        return -1;
    return left > 0 ? (int)MIN(DIV_ROUND_UP(left, NSEC_PER_MSEC), INT32_MAX) : 0;
}
