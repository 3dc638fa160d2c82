/* The GPU's code for the primitives of SHAPE_ROUTINE. The GPU is the thread's in every call. */
#pragma once

#include "compiler/backend.h"
#include "cuda/gpu.h"
#include "cuda/queue.h"

typedef struct CudaRoutine CudaRoutine;

struct CudaRoutine {
    /* Queues its work, and allocates nothing. Its pictures are among the pipeline's buffers. */
    int (*run)(CudaRoutine *routine, Pipeline *pipeline, int pass, const Queue *queue,
               Error *error);
    /* Nothing of it is queued any more. */
    void (*free)(CudaRoutine *routine);
    /* Optional. Follows the frame's one wait, in the order of the passes, unless the frame failed:
     * what run() queued is done, so this is where downloads become the pipeline's results. */
    int (*finish)(CudaRoutine *routine, Pipeline *pipeline, int pass, Error *error);
};

/* A routine's own kernels are in cuda/device/NAME.cuh, and their names start with "camchain_". */
#define ROUTINE_SOURCE(name) "#include \"cuda/device/" name ".cuh\"\n"

/* `plan` is the pipeline's. What it puts in `queue` is done before the first frame. It sets
 * `ret` as soon as there is something to free, even if it then fails. */
typedef int CudaRoutineNew(const Gpu *gpu, const Plan *plan, int pass, const Queue *queue,
                           CudaRoutine **ret, Error *error);

#define DECLARE(id, name, shape) CudaRoutineNew cuda_##name##_new;
ROUTINE_PRIMITIVES(DECLARE)
#undef DECLARE
