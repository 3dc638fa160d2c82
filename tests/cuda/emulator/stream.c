/* Streams and events. Nothing runs until the host waits, and then in one of the two extreme orders
 * that streams and events allow:
 *
 *   lazy    only what the awaited work depends on: shows a read that does not wait for its write
 *   eager   other streams as far as they can go first: shows a write that overtakes a read */
#include <stddef.h>
#include <string.h>

#include "emulator.h"

/* The moment at which a stream has done so many tasks. */
typedef struct Mark {
    CUstream stream; /* NULL for one that has always passed */
    uint64_t n_done;
} Mark;

typedef struct Task {
    struct Task *next;
    Mark after;
    void (*run)(void *work); /* NULL where it only waits */
    max_align_t work[];
} Task;

struct CUstream_st {
    Object object;
    Task *first, **end;
    uint64_t n_queued, n_done;
};

struct CUevent_st {
    Object object;
    Mark mark;
};

static bool has_passed(Mark mark)
{
    return !mark.stream || mark.stream->n_done >= mark.n_done;
}

static void run_first(CUstream stream)
{
    _cleanup_free_ Task *task = stream->first;

    stream->first = task->next;
    if (!stream->first)
        stream->end = &stream->first;
    if (task->run && !context_is_lost())
        task->run(task->work);
    stream->n_done++;
}

/* Steps the oldest stream that is ready, other than `awaited`. */
static bool run_another(CUstream awaited)
{
    CUstream ready = NULL;

    for (Object *object = objects[KIND_STREAM]; object; object = object->next) {
        CUstream stream = (CUstream)object;

        if (stream != awaited && stream->first && has_passed(stream->first->after))
            ready = stream;
    }
    if (ready)
        run_first(ready);
    return ready;
}

static bool is_eager(void)
{
    return strcmp(setting("EMULATED_GPU_ORDER", "lazy"), "eager") == 0;
}

static void run_until(Mark mark)
{
    bool eager = is_eager();

    while (!has_passed(mark)) {
        if (eager && run_another(mark.stream))
            continue;
        if (has_passed(mark.stream->first->after))
            run_first(mark.stream);
        else
            run_until(mark.stream->first->after);
    }
}

static Mark end_of(CUstream stream)
{
    object_check(KIND_STREAM, stream);
    return (Mark){stream, stream->n_queued};
}

static Task *append(CUstream stream, size_t size)
{
    object_check(KIND_STREAM, stream);

    Task *task = allocate_or_die(sizeof(Task) + size);
    *stream->end = task;
    stream->end = &task->next;
    stream->n_queued++;
    return task;
}

void *stream_queue(CUstream stream, void (*run)(void *work), size_t size)
{
    Task *task = append(stream, size);

    task->run = run;
    return task->work;
}

void stream_finish(CUstream stream)
{
    run_until(end_of(stream));
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(Flags == CU_STREAM_NON_BLOCKING, "streams tied to the default one are not emulated");

    CUstream stream = object_new(KIND_STREAM, sizeof(*stream));
    stream->end = &stream->first;
    *phStream = stream;
    return CUDA_SUCCESS;
}

/* Work that is left still runs, and so meets whatever was freed under it. */
CUresult cuStreamDestroy(CUstream hStream)
{
    BEGIN_RELEASE(true);
    stream_finish(hStream);
    object_release(KIND_STREAM, hStream);
    return result;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    BEGIN_RELEASE(true);
    stream_finish(hStream);
    return result;
}

/* In the eager order, work outlasts any polling. */
CUresult cuStreamQuery(CUstream hStream)
{
    BEGIN(true);
    if (is_eager() && !has_passed(end_of(hStream))) {
        usleep(1000);
        return CUDA_ERROR_NOT_READY;
    }
    stream_finish(hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(Flags == 0, "flags are not emulated");
    object_check(KIND_EVENT, hEvent);
    append(hStream, 0)->after = hEvent->mark;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(!(Flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)),
            "flags %#x are not emulated", Flags);
    *phEvent = object_new(KIND_EVENT, sizeof(**phEvent));
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    BEGIN_RELEASE(true);
    object_release(KIND_EVENT, hEvent);
    return result;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    BEGIN(true);
    object_check(KIND_EVENT, hEvent);
    hEvent->mark = end_of(hStream);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    BEGIN(true);
    object_check(KIND_EVENT, hEvent);
    run_until(hEvent->mark);
    return CUDA_SUCCESS;
}
