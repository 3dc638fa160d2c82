#include "cuda/pinned.h"

struct PinnedBlock {
    PinnedBlock *next;
    void *data;
    size_t size;
};

static PinnedMemory *pinned_of(HostMemory *memory)
{
    return CONTAINER_OF(memory, PinnedMemory, memory);
}

static void add_block(PinnedMemory *pinned, PinnedBlock *block, void *data, size_t size)
{
    pthread_mutex_lock(&pinned->lock);
    *block = (PinnedBlock){pinned->blocks, data, size};
    pinned->blocks = block;
    pthread_mutex_unlock(&pinned->lock);
}

static void remove_block(PinnedMemory *pinned, const void *data)
{
    pthread_mutex_lock(&pinned->lock);
    for (PinnedBlock **link = &pinned->blocks, *block; (block = *link); link = &block->next)
        if (block->data == data) {
            *link = block->next;
            free(block);
            break;
        }
    pthread_mutex_unlock(&pinned->lock);
}

static int allocate(HostMemory *memory, size_t size, void **ret, Error *error)
{
    PinnedMemory *pinned = pinned_of(memory);

    _cleanup_free_ PinnedBlock *block = malloc(sizeof(PinnedBlock));
    if (!block)
        return error_oom(error);

    /* The driver packs small allocations together: whole pages keep each one aligned. */
    size = ROUND_UP(size, (size_t)sysconf(_SC_PAGESIZE));

    int r = gpu_enter(pinned->gpu, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuMemHostAlloc, ret, size, CU_MEMHOSTALLOC_DEVICEMAP);
    if (r >= 0)
        add_block(pinned, TAKE_PTR(block), *ret, size);
    return r;
}

static void release(HostMemory *memory, void *data)
{
    remove_block(pinned_of(memory), data);
    gpu_enter_to_release(pinned_of(memory)->gpu);
    CUDA_RELEASE(cuMemFreeHost, data);
}

static int pin(HostMemory *memory, void *data, size_t size, Error *error)
{
    PinnedMemory *pinned = pinned_of(memory);

    _cleanup_free_ PinnedBlock *block = malloc(sizeof(PinnedBlock));
    if (!block)
        return error_oom(error);

    int r = gpu_enter(pinned->gpu, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuMemHostRegister, data, size, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (r >= 0)
        add_block(pinned, TAKE_PTR(block), data, size);
    return r;
}

static void unpin(HostMemory *memory, void *data)
{
    remove_block(pinned_of(memory), data);
    gpu_enter_to_release(pinned_of(memory)->gpu);
    CUDA_RELEASE(cuMemHostUnregister, data);
}

void pinned_memory_init(PinnedMemory *pinned, const Gpu *gpu)
{
    *pinned = (PinnedMemory){.gpu = gpu, .lock = PTHREAD_MUTEX_INITIALIZER};
    pinned->memory = (HostMemory){
        .pinned = true,
        .uncached = gpu->integrated && !gpu_is_coherent(gpu),
        .allocate = allocate,
        .release = release,
        .pin = gpu->can_register ? pin : NULL,
        .unpin = gpu->can_register ? unpin : NULL,
    };
}

/* The start of the block that holds all of these bytes, or NULL. */
static uint8_t *find_block(PinnedMemory *pinned, const uint8_t *data, size_t size)
{
    uint8_t *start = NULL;

    pthread_mutex_lock(&pinned->lock);
    for (const PinnedBlock *block = pinned->blocks; block && !start; block = block->next) {
        size_t offset = (uintptr_t)data - (uintptr_t)block->data;

        if (offset < block->size && size <= block->size - offset)
            start = block->data;
    }
    pthread_mutex_unlock(&pinned->lock);
    return start;
}

uint8_t *pinned_device_address(PinnedMemory *pinned, const uint8_t *data, size_t size)
{
    uint8_t *start = find_block(pinned, data, size);
    CUdeviceptr address;
    Error ignored; /* a lost context fails the copy too */

    /* A Jetson maps registered memory at another address than the host's. */
    if (!start || CUDA_CALL(&ignored, cuMemHostGetDevicePointer, &address, start, 0) < 0)
        return NULL;
    return (uint8_t *)(uintptr_t)address + (data - start);
}
