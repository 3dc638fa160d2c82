/* Page-locked host memory, which the GPU's copy engines reach without the processor's help. */
#pragma once

#include "cuda/gpu.h"
#include "media/image-buffer.h"

typedef struct PinnedMemory {
    HostMemory memory;
    const Gpu *gpu;
} PinnedMemory;

void pinned_memory_init(PinnedMemory *pinned, const Gpu *gpu);
