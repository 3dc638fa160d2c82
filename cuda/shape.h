/* How a pass is laid over threads. cuda/device/sweep.cuh explains the terms. */
#pragma once

#include "compiler/plan.h"

typedef struct KernelShape {
    int span; /* pixels in a thread */
    int halo, warps, batch;
    int warm_up;
    int min_rows; /* of a strip, where short ones would waste what they read */
    bool two_loops, one_batch;
    bool shares_bounds; /* each block copies the tables of hsv_range to shared memory */
} KernelShape;

KernelShape kernel_shape(const Pass *pass);
