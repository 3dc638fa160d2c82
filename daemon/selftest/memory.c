#include <sys/mman.h>

#include "base/words.h"
#include "selftest/selftest.h"

/* Stands in for a driver's buffer. */
typedef struct Mapping {
    void *data;
    size_t size;
    HostMemory *pinned_by;
} Mapping;

typedef struct Route {
    CaptureMemory input;
    HostMemory *output;
} Route;

static void mapping_done(Mapping *mapping)
{
    if (mapping->pinned_by)
        mapping->pinned_by->unpin(mapping->pinned_by, mapping->data);
    if (mapping->data)
        munmap(mapping->data, mapping->size);
}

static int mapping_init(Mapping *mapping, size_t size, Error *error)
{
    size = ROUND_UP(size, (size_t)sysconf(_SC_PAGESIZE));

    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return error_oom(error);

    *mapping = (Mapping){.data = data, .size = size};
    return 0;
}

/* A refusal is -EOPNOTSUPP. It is no fault, since the daemon then goes on to the next path. */
static int mapping_pin(Mapping *mapping, HostMemory *memory, Error *error)
{
    if (!memory->pin)
        return error_set(error, -EOPNOTSUPP, "this GPU cannot register memory");

    int r = memory->pin(memory, mapping->data, mapping->size, error);
    if (r < 0)
        return r == -ENOTRECOVERABLE ? r : -EOPNOTSUPP;

    mapping->pinned_by = memory;
    return 0;
}

static int try_input(const Backends *backends, const CameraConfig *camera, const Image *input,
                     HostMemory *output, double *ret_msec, Error *error)
{
    _cleanup_(trial_done) Trial trial = {0};

    int r = trial_init(&trial, backends, camera, &input->spec, output, error);
    if (r >= 0)
        r = selftest_compare_frames(&trial, input, error);
    return r < 0 ? r : runner_time(&trial.gpu, input, &trial.cpu.output.image, ret_msec, error);
}

static int try_route(const Backends *backends, const CameraConfig *camera, Route route,
                     double *ret_msec, Error *error)
{
    HostMemory *memory = backends->gpu->memory;
    _cleanup_(mapping_done) Mapping mapping = {0};
    _cleanup_(image_buffer_done) ImageBuffer frame = {0};
    _cleanup_free_ Plan *plan = NULL;

    int r = config_plan_camera(camera, &plan, error);
    if (r < 0)
        return r;

    const ImageSpec *spec = &plan->buffers[BUFFER_INPUT];
    r = route.input == CAPTURE_USERPTR ? image_buffer_init(&frame, memory, spec, 0, error)
                                       : mapping_init(&mapping, image_size(spec, 0), error);
    if (r >= 0 && route.input == CAPTURE_REGISTER)
        r = mapping_pin(&mapping, memory, error);
    if (r < 0)
        return r;

    Image input = mapping.data ? image_view(spec, mapping.data, 0) : frame.image;
    return try_input(backends, camera, &input, route.output, ret_msec, error);
}

static void report_route(Selftest *test, const CameraConfig *camera, Route route)
{
    bool is_used = route.output == test->backends.gpu->output_memory;
    double msec = 0;
    Error error;

    int r = try_route(&test->backends, camera, route, &msec, &error);
    printf("%-12s %-26s", capture_memory_names[route.input],
           phrase("%s%s", route.output->pinned ? "pinned" : "ordinary",
                  is_used ? " (camchain's choice)" : "")
               .text);
    selftest_print_time(msec);
    if (r == -EOPNOTSUPP)
        printf("  not available: %s\n", error.message);
    else
        selftest_judge(test, r, &error);
}

void selftest_memory(Selftest *test, const CameraConfig *camera)
{
    printf("\n%-12s %-26s %8s  (%s, and a copy of its output)\n", "memory", "output", "GPU ms",
           camera->name);
    for (CaptureMemory input = CAPTURE_USERPTR; input <= CAPTURE_MMAP; input++) {
        report_route(test, camera, (Route){input, test->backends.gpu->memory});
        report_route(test, camera, (Route){input, &heap_memory});
    }
}
