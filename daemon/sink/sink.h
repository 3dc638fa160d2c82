/* Where a camera's frames go. The camera's thread makes every call, and none of them waits for a
 * file, a reader or a viewer. A sink logs its own failures, and keeps trying. */
#pragma once

#include <poll.h>

#include "compiler/backend.h"
#include "media/link.h"

typedef struct Sink Sink;

/* Only `put` and `free` are required. */
typedef struct SinkOps {
    /* Whether it wants the frame that was captured then. By default it wants all. */
    bool (*wants)(const Sink *sink, int64_t captured);
    /* A frame in its own memory for the back end to fill, or NULL. It goes to no other sink, and
     * the caller lets go of it before any call but `put`. `ret_hurried` is for
     * Pipeline.hurried. */
    Frame *(*lend)(Sink *sink, Backend *backend, bool *ret_hurried);
    /* Lets go of the back end that it has lent to. */
    void (*release_backend)(Sink *sink);
    /* Takes a reference of its own if it keeps the frame, which other sinks may hold too. */
    void (*put)(Sink *sink, Frame *frame);
    /* For new privacy patches: nothing that it has been given leaves after this. */
    void (*discard)(Sink *sink);
    /* None only where it is known that nobody would see a frame. By default it is direct. */
    Demand (*demand)(const Sink *sink);
    bool (*has_problem)(Sink *sink, Error *ret);
    /* Fills in what to poll for and returns a deadline. `dispatch` follows every wait. */
    int64_t (*poll)(const Sink *sink, struct pollfd *fd);
    void (*dispatch)(Sink *sink, short events);
    void (*free)(Sink *sink);
} SinkOps;

struct Sink {
    const SinkOps *ops;
    /* The picture that it takes. That may change in any call, and the chain then follows. Without
     * a format, PORT_SINK is the result as the config has it. */
    OutputPort port;
    bool takes_results; /* in place of a picture */
    bool takes_jpeg;    /* the camera's own in place of a picture, where there is one */
};

static inline bool sink_wants(const Sink *sink, int64_t captured)
{
    return !sink->ops->wants || sink->ops->wants(sink, captured);
}

static inline Demand sink_demand(const Sink *sink)
{
    return sink->ops->demand ? sink->ops->demand(sink) : DEMAND_DIRECT;
}

/* The index of the plan's output that the sink can take, or -1. */
int sink_find_output(const Sink *sink, const Plan *plan);
