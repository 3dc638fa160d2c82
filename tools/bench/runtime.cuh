/* Checked, scope-bound use of the CUDA runtime. */
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cuda_runtime.h>
#include <err.h>
#include <memory>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t status_ = (call);                                                              \
        if (status_ != cudaSuccess)                                                                \
            errx(EXIT_FAILURE, "%s: %s", #call, cudaGetErrorString(status_));                      \
    } while (0)

using Memory = std::unique_ptr<uint8_t, cudaError_t (*)(void *)>;

inline Memory device_memory(size_t size)
{
    uint8_t *data;

    CHECK(cudaMalloc(&data, size));
    return Memory(data, cudaFree);
}

inline Memory pinned_memory(size_t size)
{
    uint8_t *data;

    CHECK(cudaMallocHost(&data, size));
    return Memory(data, cudaFreeHost);
}

/* The stream that all work is timed on. */
cudaStream_t bench_stream();

/* Those that it runs on. */
int bench_multiprocessors();
