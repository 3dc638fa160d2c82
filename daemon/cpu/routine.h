/* The CPU's code for the primitives of SHAPE_ROUTINE. */
#pragma once

#include "compiler/backend.h"
#include "cpu/pool.h"

typedef struct CpuRoutine CpuRoutine;

struct CpuRoutine {
    /* Allocates nothing. Its pictures are among the pipeline's buffers. */
    int (*run)(CpuRoutine *routine, Pipeline *pipeline, int pass, Pool *pool, Error *error);
    void (*free)(CpuRoutine *routine);
};

/* `plan` is the pipeline's, and the pool will have `n_threads`. */
typedef int CpuRoutineNew(const Plan *plan, int pass, int n_threads, CpuRoutine **ret,
                          Error *error);

#define DECLARE(id, name, shape) CpuRoutineNew cpu_##name##_new;
ROUTINE_PRIMITIVES(DECLARE)
#undef DECLARE
