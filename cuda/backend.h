/* The CUDA back end. This header needs no CUDA toolkit. */
#pragma once

#include "compiler/backend.h"

/* Opens the first GPU. The message says what is missing, and the code whether waiting can help:
 * -ENOENT   nothing to wait for: built without CUDA, or no driver library or NVRTC is installed
 * -ENODEV   the driver library is there, but has no usable GPU for now */
int cuda_backend_new(Backend **ret, Error *error);

/* Compiles the plan's `kernel` steps to see whether they have errors, which needs no GPU. Fails
 * with -ENOENT where there is no NVRTC. */
int cuda_check_kernels(const Plan *plan, Error *error);
