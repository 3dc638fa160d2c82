#include "cuda/pinned.h"

static const Gpu *gpu_of(HostMemory *memory)
{
    return CONTAINER_OF(memory, PinnedMemory, memory)->gpu;
}

static int allocate(HostMemory *memory, size_t size, void **ret, Error *error)
{
    /* The driver packs small allocations together: whole pages keep each one aligned. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);

    int r = gpu_enter(gpu_of(memory), error);
    return r < 0 ? r : CUDA_CALL(error, cuMemHostAlloc, ret, ROUND_UP(size, page), 0);
}

static void release(HostMemory *memory, void *data)
{
    gpu_enter_to_release(gpu_of(memory));
    CUDA_RELEASE(cuMemFreeHost, data);
}

static int pin(HostMemory *memory, void *data, size_t size, Error *error)
{
    int r = gpu_enter(gpu_of(memory), error);
    return r < 0 ? r : CUDA_CALL(error, cuMemHostRegister, data, size, 0);
}

static void unpin(HostMemory *memory, void *data)
{
    gpu_enter_to_release(gpu_of(memory));
    CUDA_RELEASE(cuMemHostUnregister, data);
}

void pinned_memory_init(PinnedMemory *pinned, const Gpu *gpu)
{
    pinned->gpu = gpu;
    pinned->memory = (HostMemory){
        .pinned = true,
        /* Boards that share their memory but cannot register it, the Jetson Nano and TX, have no
         * coherent caches. */
        .uncached = gpu->integrated && !gpu->can_register,
        .allocate = allocate,
        .release = release,
        .pin = gpu->can_register ? pin : NULL,
        .unpin = gpu->can_register ? unpin : NULL,
    };
}
