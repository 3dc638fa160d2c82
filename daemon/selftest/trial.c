#include "selftest/trial.h"

#include <string.h>

#include "base/clock.h"
#include "media/compare.h"
#include "ops/caption.h"

#define MAX_TIMED_FRAMES 101
#define TIME_BUDGET (250 * NSEC_PER_MSEC)
#define MAX_ATTEMPTS 3

static int runner_init(Runner *runner, Backend *backend, const CameraConfig *camera,
                       const ImageSpec *input, HostMemory *memory, Error *error)
{
    int r = pipeline_from_chain(backend, &camera->chain, input, camera->loopback.format,
                                &runner->pipeline, error);
    if (r < 0)
        return r;
    return image_buffer_init(&runner->output, memory, pipeline_output(runner->pipeline), 0, error);
}

static void runner_done(Runner *runner)
{
    image_buffer_done(&runner->output);
    pipeline_free(TAKE_PTR(runner->pipeline));
}

int trial_init(Trial *trial, const Backends *backends, const CameraConfig *camera,
               const ImageSpec *input, HostMemory *memory, Error *error)
{
    int r = runner_init(&trial->cpu, backends->cpu, camera, input, &heap_memory, error);
    if (r < 0 || !backends->gpu)
        return r;
    return runner_init(&trial->gpu, backends->gpu, camera, input, memory, error);
}

void trial_done(Trial *trial)
{
    runner_done(&trial->gpu);
    runner_done(&trial->cpu);
}

/* Each side starts from other bytes, so that what neither writes is a difference too. */
static int run_over(Runner *runner, const Image *input, uint8_t filling, Error *error)
{
    memset(runner->output.image.planes[0].data, filling, runner->output.size);
    return pipeline_run(runner->pipeline, input, &runner->output.image, error);
}

static int compare_once(Trial *trial, const Image *input, Error *error)
{
    int r = run_over(&trial->gpu, input, 0xa5, error);
    if (r >= 0)
        r = run_over(&trial->cpu, input, 0x5a, error);
    if (r >= 0)
        r = compare_images(&trial->gpu.output.image, &trial->cpu.output.image, error);
    if (r < 0)
        return r;
    return compare_results(&trial->gpu.pipeline->results, &trial->cpu.pipeline->results, error);
}

static bool may_show_clock(const Plan *plan)
{
    for (int i = 0; i < plan->n_tables; i++)
        if (table_is_caption(&plan->tables[i]))
            return true;
    return false;
}

int trial_compare(Trial *trial, const Image *input, Error *error)
{
    /* The second may turn between the two back ends. */
    int n_attempts = may_show_clock(trial->cpu.pipeline->plan) ? MAX_ATTEMPTS : 1;
    int r = -EBADMSG;

    for (int i = 0; r == -EBADMSG && i < n_attempts; i++)
        r = compare_once(trial, input, error);
    return r;
}

static int order_times(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

    return (first > second) - (first < second);
}

int runner_time(Runner *runner, const Image *input, const Image *sink, double *ret_msec,
                Error *error)
{
    int64_t times[MAX_TIMED_FRAMES], end = now_nsec() + TIME_BUDGET;
    size_t count = 0;

    do {
        int64_t start = now_nsec();

        int r = pipeline_run(runner->pipeline, input, &runner->output.image, error);
        if (r < 0)
            return r;
        if (sink)
            image_copy(&runner->output.image, sink);
        times[count++] = now_nsec() - start;
    } while (count < MAX_TIMED_FRAMES && now_nsec() < end);

    qsort(times, count, sizeof(times[0]), order_times);
    int64_t median = times[count / 2];
    *ret_msec = (double)median / NSEC_PER_MSEC;
    return 0;
}
