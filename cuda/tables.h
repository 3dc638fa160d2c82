/* Keeps a pipeline's tables on the GPU as their recipes say. */
#pragma once

#include "compiler/backend.h"
#include "cuda/queue.h"

/* A place for each tuned table, since a queued copy may read even ordinary memory at any time until
 * the frame's wait. */
typedef struct TableStaging {
    uint8_t *data;
} TableStaging;

/* Sends the tables that are filled once. `buffers` are the plan's. On failure, the done is still
 * due. */
int tables_prepare(TableStaging *staging, const Plan *plan, const Image *buffers,
                   const Queue *queue, Error *error);
void tables_done(TableStaging *staging);

/* Queues those that have changed. `input` is the frame in host memory. */
int tables_update(const TableStaging *staging, Pipeline *pipeline, const Image *input,
                  const Queue *queue, Error *error);
