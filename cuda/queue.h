/* A stream, with the event that tells how far it has got. */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"

typedef struct Queue {
    CUstream stream;
    CUevent done;
} Queue;

/* A thread waits asleep for a queue that `sleeps`, which leaves its core to other cameras. On
 * failure, queue_done() is still due. */
int queue_init(Queue *queue, bool sleeps, Error *error);

/* Takes a zeroed queue too. */
void queue_done(Queue *queue);

/* Makes later work of `waiter` wait for what `earlier` has now. */
int queue_follow(const Queue *waiter, const Queue *earlier, Error *error);

/* Returns once all that is queued is done. */
int queue_finish(const Queue *queue, Error *error);

/* What earlier waits for the same work have shown. Starts zeroed. */
typedef struct WaitHistory {
    int backoff, n_to_sleep;
} WaitHistory;

/* The same for work that recurs. Where that tends to be nearly done, the thread polls for a moment
 * before it sleeps. */
int queue_finish_soon(const Queue *queue, WaitHistory *history, Error *error);

/* The same after a failure, and for a zeroed queue. */
void queue_drain(const Queue *queue);
