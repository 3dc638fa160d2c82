#include "cuda/queue.h"

#include "base/clock.h"

/* About what it costs to put a thread to sleep and to wake it, by way of the driver's own. */
#define POLL_NSEC (100 * NSEC_PER_USEC)
/* The most waits that go without polling, after polls that were in vain. */
#define MAX_BACKOFF 63

int queue_init(Queue *queue, bool sleeps, Error *error)
{
    unsigned flags = CU_EVENT_DISABLE_TIMING | (sleeps ? CU_EVENT_BLOCKING_SYNC : 0);

    int r = CUDA_CALL(error, cuStreamCreate, &queue->stream, CU_STREAM_NON_BLOCKING);
    return r < 0 ? r : CUDA_CALL(error, cuEventCreate, &queue->done, flags);
}

void queue_done(Queue *queue)
{
    if (queue->done)
        CUDA_RELEASE(cuEventDestroy, queue->done);
    if (queue->stream)
        CUDA_RELEASE(cuStreamDestroy, queue->stream);
    *queue = (Queue){0};
}

int queue_follow(const Queue *waiter, const Queue *earlier, Error *error)
{
    if (waiter == earlier)
        return 0;

    int r = CUDA_CALL(error, cuEventRecord, earlier->done, earlier->stream);
    return r < 0 ? r : CUDA_CALL(error, cuStreamWaitEvent, waiter->stream, earlier->done, 0);
}

int queue_finish(const Queue *queue, Error *error)
{
    int r = CUDA_CALL(error, cuEventRecord, queue->done, queue->stream);
    return r < 0 ? r : CUDA_CALL(error, cuEventSynchronize, queue->done);
}

/* Returns whether the queue is done. */
static int poll_queue(const Queue *queue, Error *error)
{
    int64_t deadline = now_nsec() + POLL_NSEC;

    do {
        CUresult result = driver.cuStreamQuery(queue->stream);

        if (result != CUDA_ERROR_NOT_READY)
            return driver_check(result, "cuStreamQuery", error) ?: true;
    } while (now_nsec() < deadline);
    return false;
}

int queue_finish_soon(const Queue *queue, WaitHistory *history, Error *error)
{
    if (history->n_to_sleep > 0) {
        history->n_to_sleep--;
        return queue_finish(queue, error);
    }

    int r = poll_queue(queue, error);
    if (r != 0) {
        history->backoff /= 2;
        return MIN(r, 0);
    }

    history->n_to_sleep = history->backoff;
    history->backoff = MIN(2 * history->backoff + 1, MAX_BACKOFF);
    return queue_finish(queue, error);
}

void queue_drain(const Queue *queue)
{
    if (queue->stream)
        CUDA_RELEASE(cuStreamSynchronize, queue->stream);
}
