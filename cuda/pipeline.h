/* A plan on the GPU: upload, a kernel for each pass, download. */
#pragma once

#include "compiler/backend.h"
#include "cuda/pinned.h"

/* On the GPU of `pinned`, whose memory it may use in place. */
int cuda_pipeline_new(PinnedMemory *pinned, const Plan *plan, Pipeline **ret, Error *error);

/* The parts of pipeline_run() on their own, for timing them apart. The upload returns once it is
 * complete. The launch queues every pass over the whole frame, and can be captured in a graph
 * unless a routine waits for the GPU. */
int cuda_pipeline_upload(Pipeline *pipeline, const Image *input, Error *error);
int cuda_pipeline_launch(Pipeline *pipeline, CUstream stream, Error *error);
