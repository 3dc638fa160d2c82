/* A queue, as code that sees no CUDA takes it. */
#pragma once

#include "compiler/device-stream.h"
#include "cuda/gpu.h"
#include "cuda/queue.h"

typedef struct CudaStream {
    DeviceStream stream;
    const Gpu *gpu;
    Queue queue;
} CudaStream;

/* The queue stays its owner's, so the result is not to be freed. */
CudaStream cuda_stream_borrow(const Gpu *gpu, const Queue *queue);

/* With a queue of its own. Leaves the GPU the thread's. */
int cuda_stream_new(const Gpu *gpu, DeviceStream **ret, Error *error);
