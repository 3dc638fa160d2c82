/* Device memory, pinned memory, and the copies between them. */
#include <string.h>
#include <sys/mman.h>

#include "emulator.h"

/* Of address space only, on each side of an allocation. */
#define GUARD_BYTES ((size_t)64 << 20)
#define PITCH_UNIT 256
#define WIDEST_ACCESS 16
#define N_PADDINGS 16
#define FRESH_BYTE 0xcd

typedef struct Region {
    Object object;
    uint8_t *data;
    size_t size;
    uint8_t *device; /* where kernels reach host memory, or NULL */
} Region;

typedef struct Side {
    uint8_t *data;
    size_t pitch;
    Kind kind; /* N_KINDS for pageable memory */
} Side;

typedef struct Copy {
    Side from, to;
    size_t row_bytes, rows;
} Copy;

typedef struct Fill {
    uint8_t *data, value;
    size_t size;
} Fill;

static const Region *find_overlap(Kind kind, const void *data, size_t size)
{
    for (const Object *object = objects[kind]; object; object = object->next) {
        const Region *region = (const Region *)object;
        uintptr_t start = (uintptr_t)region->data;

        if ((uintptr_t)data < start + region->size && (uintptr_t)data + size > start)
            return region;
    }
    return NULL;
}

static bool is_within(Kind kind, const uint8_t *data, size_t size)
{
    const Region *region = find_overlap(kind, data, size);

    return region && data >= region->data && data + size <= region->data + region->size;
}

bool is_device_memory(const void *data, size_t size)
{
    return is_within(KIND_DEVICE_MEMORY, data, size);
}

bool is_mapped_memory(const void *data, size_t size)
{
    for (Kind kind = KIND_PINNED_MEMORY; kind <= KIND_REGISTRATION; kind++)
        for (const Object *object = objects[kind]; object; object = object->next) {
            const Region *region = (const Region *)object;
            size_t offset = (uintptr_t)data - (uintptr_t)region->device;

            if (region->device && offset < region->size && size <= region->size - offset)
                return true;
        }
    return false;
}

static uint8_t *region_new(Kind kind, uint8_t *data, size_t size)
{
    Region *region = object_new(kind, sizeof(Region));

    region->data = data;
    region->size = size;
    return data;
}

static const Region *region_release(Kind kind, const void *data)
{
    const Region *region = find_overlap(kind, data, 1);

    object_release(kind, region);
    REQUIRE(region->data == data, "%p is not the start of its memory", data);
    return region;
}

static size_t whole_pages(size_t size)
{
    return ROUND_UP(size, (size_t)sysconf(_SC_PAGESIZE));
}

/* The memory ends at a guard. The rest of its first page is checked when it is freed. */
static uint8_t *allocate_guarded(Kind kind, size_t size)
{
    size_t mapped = whole_pages(size);
    uint8_t *base = mmap(NULL, mapped + 2 * GUARD_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    REQUIRE(size > 0, "the size is 0");
    REQUIRE(base != MAP_FAILED && mprotect(base + GUARD_BYTES, mapped, PROT_READ | PROT_WRITE) == 0,
            "cannot map %zu bytes: %m", size);
    memset(base + GUARD_BYTES, FRESH_BYTE, mapped);
    return region_new(kind, base + GUARD_BYTES + mapped - size, size);
}

static void free_guarded(Kind kind, const void *data)
{
    const Region *region = region_release(kind, data);
    size_t mapped = whole_pages(region->size);
    uint8_t *first_page = region->data + region->size - mapped;

    for (const uint8_t *byte = first_page; byte < region->data; byte++)
        REQUIRE(*byte == FRESH_BYTE, "a store went %td bytes before an allocation",
                region->data - byte);
    munmap(first_page - GUARD_BYTES, mapped + 2 * GUARD_BYTES);
}

uint8_t *device_memory_new(size_t size)
{
    return allocate_guarded(KIND_DEVICE_MEMORY, size);
}

void device_memory_free(const uint8_t *data)
{
    free_guarded(KIND_DEVICE_MEMORY, data);
}

CUresult cuMemAllocPitch(CUdeviceptr *dptr, size_t *pPitch, size_t WidthInBytes, size_t Height,
                         unsigned ElementSizeBytes)
{
    static size_t n_allocations;

    BEGIN(true);
    REQUIRE(ElementSizeBytes == 4 || ElementSizeBytes == 8 || ElementSizeBytes == 16,
            "the element size is %u", ElementSizeBytes);
    REQUIRE(WidthInBytes > 0, "the width is 0");

    *pPitch = ROUND_UP(WidthInBytes, PITCH_UNIT) + (n_allocations++ % N_PADDINGS + 1) * PITCH_UNIT;
    *dptr = (uintptr_t)allocate_guarded(KIND_DEVICE_MEMORY, *pPitch * Height);
    return CUDA_SUCCESS;
}

/* The driver promises an alignment of 256. Less shows more of the accesses beyond the end. */
CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    BEGIN(true);
    *dptr = (uintptr_t)allocate_guarded(KIND_DEVICE_MEMORY, ROUND_UP(bytesize, WIDEST_ACCESS));
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    BEGIN_RELEASE(true);
    free_guarded(KIND_DEVICE_MEMORY, (void *)(uintptr_t)dptr);
    return result;
}

/* As with the real driver, only a size of whole pages gives memory that starts on one. */
CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(!(Flags & ~CU_MEMHOSTALLOC_DEVICEMAP), "flags %#x are not emulated", Flags);
    *pp = allocate_guarded(KIND_PINNED_MEMORY, ROUND_UP(bytesize, PITCH_UNIT));
    if (Flags & CU_MEMHOSTALLOC_DEVICEMAP)
        ((Region *)objects[KIND_PINNED_MEMORY])->device = *pp;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(Flags == 0, "the flags must be 0");

    const Region *region =
        find_overlap(KIND_PINNED_MEMORY, p, 1) ?: find_overlap(KIND_REGISTRATION, p, 1);
    REQUIRE(region && region->device, "the memory was not pinned for kernels to reach");
    *pdptr = (uintptr_t)(region->device + ((uint8_t *)p - region->data));
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *p)
{
    BEGIN_RELEASE(true);
    free_guarded(KIND_PINNED_MEMORY, p);
    return result;
}

static bool is_mapped(void *data, size_t size)
{
    size_t offset = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);

    return msync((uint8_t *)data - offset, size + offset, MS_ASYNC) == 0;
}

/* A Jetson has no CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM. Only a shared
 * mapping can be given a second address here. */
static uint8_t *map_for_kernels(uint8_t *data, size_t size)
{
    void *alias = MAP_FAILED;

    if (strcmp(setting("EMULATED_GPU_SPOIL", ""), "mapping") == 0)
        alias = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    else if (board()->integrated)
        alias = mremap(data, 0, size, MREMAP_MAYMOVE);
    return alias == MAP_FAILED ? data : alias;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    BEGIN(true);
    REQUIRE(board()->can_register, "this board cannot register memory");
    REQUIRE(!(Flags & ~CU_MEMHOSTREGISTER_DEVICEMAP), "flags %#x are not emulated", Flags);
    REQUIRE(bytesize > 0 && is_mapped(p, bytesize), "the memory is not mapped");
    REQUIRE(!find_overlap(KIND_REGISTRATION, p, bytesize) &&
                !find_overlap(KIND_PINNED_MEMORY, p, bytesize),
            "the memory is pinned already");
    region_new(KIND_REGISTRATION, p, bytesize);
    if (Flags & CU_MEMHOSTREGISTER_DEVICEMAP)
        ((Region *)objects[KIND_REGISTRATION])->device = map_for_kernels(p, bytesize);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p)
{
    BEGIN_RELEASE(true);

    const Region *region = region_release(KIND_REGISTRATION, p);
    REQUIRE(is_mapped(p, region->size), "the memory was unmapped first");
    if (region->device && region->device != region->data)
        munmap(region->device, region->size);
    return result;
}

static void run_fill(void *work)
{
    const Fill *fill = work;

    REQUIRE(is_device_memory(fill->data, fill->size), "a fill is outside device memory");
    memset(fill->data, fill->value, fill->size);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    BEGIN(true);
    Fill *fill = stream_queue(hStream, run_fill, sizeof(Fill));
    *fill = (Fill){(uint8_t *)(uintptr_t)dstDevice, uc, N};
    return CUDA_SUCCESS;
}

static Side side_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch, size_t x,
                    size_t y)
{
    size_t offset = y * pitch + x;

    if (type == CU_MEMORYTYPE_DEVICE)
        return (Side){(uint8_t *)(uintptr_t)device + offset, pitch, KIND_DEVICE_MEMORY};
    REQUIRE(type == CU_MEMORYTYPE_HOST, "memory type %d is not emulated", (int)type);

    uint8_t *data = (uint8_t *)host + offset;
    REQUIRE(!is_device_memory(data, 1), "device memory is given as the host's");
    for (Kind kind = KIND_PINNED_MEMORY; kind <= KIND_REGISTRATION; kind++)
        if (find_overlap(kind, data, 1))
            return (Side){data, pitch, kind};
    return (Side){data, pitch, N_KINDS};
}

static const char *side_name(const Side *side)
{
    static const char *const names[N_KINDS + 1] = {
        [KIND_DEVICE_MEMORY] = "device",
        [KIND_PINNED_MEMORY] = "pinned",
        [KIND_REGISTRATION] = "registered",
        [N_KINDS] = "pageable",
    };

    return names[side->kind];
}

static void check_side(const Copy *copy, const Side *side)
{
    size_t size = (copy->rows - 1) * side->pitch + copy->row_bytes;

    REQUIRE(side->pitch >= copy->row_bytes, "a copy has rows of %zu bytes, but a %s pitch of %zu",
            copy->row_bytes, side_name(side), side->pitch);
    REQUIRE(side->kind == N_KINDS || is_within(side->kind, side->data, size),
            "a copy leaves its %s memory, or that was released before it ran", side_name(side));
}

static void run_copy(void *work)
{
    const Copy *copy = work;

    check_side(copy, &copy->from);
    check_side(copy, &copy->to);
    for (size_t y = 0; y < copy->rows; y++)
        memcpy(copy->to.data + y * copy->to.pitch, copy->from.data + y * copy->from.pitch,
               copy->row_bytes);
    if (strcmp(setting("EMULATED_GPU_SPOIL", ""), side_name(&copy->from)) == 0)
        *copy->to.data ^= 0xff;
}

/* The driver may stage pageable memory before it returns, but does not promise to. */
static void queue_copy(Copy copy, CUstream stream)
{
    if (copy.rows == 0 || copy.row_bytes == 0)
        return;
    log_detail("copy %s to %s", side_name(&copy.from), side_name(&copy.to));
    *(Copy *)stream_queue(stream, run_copy, sizeof(Copy)) = copy;
}

/* The driver is allowed to refuse these. */
static bool has_foreign_pitch(const CUDA_MEMCPY2D *copy)
{
    return copy->srcMemoryType == CU_MEMORYTYPE_DEVICE &&
           copy->dstMemoryType == CU_MEMORYTYPE_DEVICE &&
           (copy->srcPitch % PITCH_UNIT || copy->dstPitch % PITCH_UNIT);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    BEGIN(true);
    CUDA_MEMCPY2D linear = *pCopy;
    if (has_foreign_pitch(pCopy) || !resolve_arrays(&linear))
        return CUDA_ERROR_INVALID_VALUE;

    Copy copy = {
        side_of(linear.srcMemoryType, linear.srcHost, linear.srcDevice, linear.srcPitch,
                linear.srcXInBytes, linear.srcY),
        side_of(linear.dstMemoryType, linear.dstHost, linear.dstDevice, linear.dstPitch,
                linear.dstXInBytes, linear.dstY),
        linear.WidthInBytes,
        linear.Height,
    };
    queue_copy(copy, hStream);
    return CUDA_SUCCESS;
}

static Side host_row(const void *data, size_t size)
{
    return side_of(CU_MEMORYTYPE_HOST, data, 0, size, 0, 0);
}

static Side device_row(CUdeviceptr address, size_t size)
{
    return side_of(CU_MEMORYTYPE_DEVICE, NULL, address, size, 0, 0);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    BEGIN(true);
    queue_copy((Copy){device_row(srcDevice, ByteCount), host_row(dstHost, ByteCount), ByteCount, 1},
               hStream);
    return CUDA_SUCCESS;
}
