/* The CUDA driver API. It is called only through the two macros below, which check the result. */
#pragma once

#include <cuda.h>

#include "base/error.h"

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxSetCurrent)                                                                             \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventRecord)                                                                               \
    X(cuEventSynchronize)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuGetErrorString)                                                                            \
    X(cuInit)                                                                                      \
    X(cuLaunchKernel)                                                                              \
    X(cuMemAlloc)                                                                                  \
    X(cuMemAllocPitch)                                                                             \
    X(cuMemFree)                                                                                   \
    X(cuMemFreeHost)                                                                               \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemHostGetDevicePointer)                                                                   \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemcpy2DAsync)                                                                             \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemsetD8Async)                                                                             \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamQuery)                                                                               \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamWaitEvent)

typedef struct Driver {
#define DECLARE(function) __typeof__(function) *(function);
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
} Driver;

extern Driver driver;

/* Fills `driver`. Fails with -ENOENT where no driver is installed. */
int driver_load(Error *error);

/* Gives 0 or a negative errno, which is -ENOTRECOVERABLE once the context is lost. */
#define CUDA_CALL(error, function, ...) driver_check(driver.function(__VA_ARGS__), #function, error)

/* For destructors, which have nobody to return a failure to: logs it. */
#define CUDA_RELEASE(function, ...) driver_warn(driver.function(__VA_ARGS__), #function)

int driver_check(CUresult result, const char *function, Error *error);
void driver_warn(CUresult result, const char *function);
