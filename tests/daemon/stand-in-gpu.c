/* Linked in place of the CUDA back end: the CPU's, with the memory of a GPU and with failures that
 * a real one cannot be asked for. The environment steers it:
 *
 * STAND_IN_ALLOCATIONS  how many blocks of page-locked memory can be held at once
 * STAND_IN_PINS         how many buffers can be pinned at once; 0 for a board that cannot pin
 * STAND_IN_FRAMES       how many frames are processed before the context is lost
 * STAND_IN_REFUSALS     how often the driver is not ready before it is
 * STAND_IN_WORK_MSEC    how long a frame takes
 * STAND_IN_SWITCHES     a folder in which these files act for as long as they exist:
 *   no-driver             nothing is installed
 *   not-ready             the driver has no GPU yet
 *   slow-driver           opening the GPU does not end
 *   slow-compile          a compilation does not end
 *   bad-compile           it fails
 *   lost-compile          it loses the context
 *   slow-NAME             a frame of that camera does not begin
 *   bad-frame             a frame fails once it is stored
 *   lost-frame            it then loses the context */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "cpu/cpu.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap chooses the name
int __wrap_cuda_backend_new(Backend **ret, Error *error);

static Backend cpu;
static int (*_Atomic cpu_run)(Pipeline *, const Image *, const Image *, Error *);
static atomic_long allocations, pins, frames, pipelines, tries;

static long setting(const char *variable, long otherwise)
{
    const char *text = getenv(variable);

    return text ? strtol(text, NULL, 10) : otherwise;
}

static long limit(const char *variable)
{
    return setting(variable, LONG_MAX);
}

static bool is_on(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", getenv("STAND_IN_SWITCHES") ?: ".", name);
    return access(path, F_OK) == 0;
}

static int allocate(HostMemory *memory, size_t size, void **ret, Error *error)
{
    (void)memory;
    if (allocations >= limit("STAND_IN_ALLOCATIONS"))
        return error_set(error, -ENOMEM, "no more page-locked memory");

    allocations++;
    return heap_memory.allocate(&heap_memory, size, ret, error);
}

static void release(HostMemory *memory, void *data)
{
    (void)memory;
    allocations--;
    heap_memory.release(&heap_memory, data);
}

static int pin(HostMemory *memory, void *data, size_t size, Error *error)
{
    (void)memory, (void)data, (void)size;
    if (pins >= limit("STAND_IN_PINS"))
        return error_set(error, -EINVAL, "these pages cannot be pinned");

    pins++;
    return 0;
}

/* A buffer that is already unmapped stays counted. */
static void unpin(HostMemory *memory, void *data)
{
    (void)memory;
    pins -= msync(data, 1, MS_ASYNC) == 0;
}

static int run(Pipeline *pipeline, const Image *input, const Image *output, Error *error)
{
    if (frames++ >= limit("STAND_IN_FRAMES"))
        return error_set(error, -ENOTRECOVERABLE, "the GPU context is lost");

    usleep((useconds_t)setting("STAND_IN_WORK_MSEC", 0) * 1000);
    char hold[32] = "slow-";

    prctl(PR_GET_NAME, hold + strlen(hold));
    if (is_on(hold))
        log_info("holding a frame");
    while (is_on(hold))
        usleep(2000);

    int r = atomic_load(&cpu_run)(pipeline, input, output, error);
    if (is_on("bad-frame"))
        return error_set(error, -EIO, "the frame has failed");
    if (is_on("lost-frame"))
        return error_set(error, -ENOTRECOVERABLE, "the GPU context is lost");
    return r;
}

static int new_pipeline(Backend *backend, const Plan *plan, Pipeline **ret, Error *error)
{
    log_info("compiling pipeline %ld", ++pipelines);
    while (is_on("slow-compile"))
        usleep(2000);
    if (is_on("bad-compile"))
        return error_set(error, -ENOMEM, "the GPU has no room");
    if (is_on("lost-compile"))
        return error_set(error, -ENOTRECOVERABLE, "the GPU context is lost");

    int r = cpu.new_pipeline(backend, plan, ret, error);
    if (r < 0)
        return r;

    cpu_run = (*ret)->run;
    (*ret)->run = run;
    return 0;
}

static void free_backend(Backend *backend)
{
    log_info("left behind: %ld allocations, %ld pins", (long)allocations, (long)pins);
    cpu.free(backend);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wrap_cuda_backend_new(Backend **ret, Error *error)
{
    static HostMemory memory = {.pinned = true, .allocate = allocate, .release = release};

    while (is_on("slow-driver"))
        usleep(10000);
    if (is_on("no-driver"))
        return error_set(error, -ENOENT, "no driver is installed");
    if (is_on("not-ready") || tries++ < setting("STAND_IN_REFUSALS", 0))
        return error_set(error, -ENODEV, "the driver is not ready");

    int r = cpu_backend_new(1, ret, error);
    if (r < 0)
        return r;

    /* Only the first time, since an earlier back end may still be in use. */
    Backend *backend = *ret;
    if (!cpu.free) {
        cpu = *backend;
        memory.pin = limit("STAND_IN_PINS") > 0 ? pin : NULL;
        memory.unpin = memory.pin ? unpin : NULL;
    }

    backend->name = "cuda";
    backend->memory = backend->output_memory = &memory;
    backend->new_pipeline = new_pipeline;
    backend->free = free_backend;
    return 0;
}
