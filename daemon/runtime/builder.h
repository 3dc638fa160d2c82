/* The pipeline that a camera's frames go through, and the one that is to replace it. New values
 * take effect at once. Anything else is compiled on another thread while the old pipeline runs on.
 * A compilation that fails is logged and retried here. */
#pragma once

#include "base/retry.h"
#include "base/task.h"
#include "compiler/backend.h"

/* Zeroed, it has nothing to run. */
typedef struct Builder {
    Pipeline *pipeline; /* suits the wanted plan's input, or is NULL */
    /* One that may no longer run as it is. It keeps its code and pictures for the next. */
    Pipeline *retired;
    bool announces; /* the next pipeline in the log; its user sets this for a new config */

    /* NULL once `pipeline` is what was asked for. */
    Plan *wanted;
    Backend *wanted_backend;
    Retry retry;

    /* A plan whose code did not compile, and why; or NULL. For as long as that code is asked for,
     * the running code stands in for it, so that new values and views still take effect. */
    Plan *refused;
    Error refusal;

    struct Build {
        Task task;
        int64_t started;
        Backend *backend;
        Plan *plan;
        Pipeline *result;
    } build;
} Builder;

/* Takes over `plan`. Without a back end, nothing is compiled. */
void builder_want(Builder *builder, Backend *backend, Plan *plan);

void builder_want_nothing(Builder *builder);

/* Keeps the running pipeline from standing in for the next, and drops what it remembers of earlier
 * frames. The wanted plan is dropped too, since the next may be long in coming. */
void builder_retire(Builder *builder);

/* Retires just the running pipeline, if it takes other frames than these. */
void builder_expect(Builder *builder, const ImageSpec *input);

/* builder_dispatch() is due when the descriptor, which may be -1, is readable, and at the
 * deadline. It fails only with -ENOTRECOVERABLE. */
int builder_fd(const Builder *builder);
int64_t builder_deadline(const Builder *builder);
int builder_dispatch(Builder *builder, bool readable, Error *error);

/* Why the pipeline is not what was asked for, or NULL. */
const char *builder_problem(const Builder *builder);

/* Waits for a compilation to end. */
void builder_done(Builder *builder);
