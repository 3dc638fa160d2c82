#include "base/words.h"
#include "config/source.h"
#include "selftest/selftest.h"
#include "source/test-frames.h"

typedef struct Outcome {
    Phrase frames;
    double gpu_msec, cpu_msec;
} Outcome;

static int try_chain(const Backends *backends, const CameraConfig *camera, Outcome *outcome,
                     Error *error)
{
    const Backend *backend = backends->gpu ?: backends->cpu;
    _cleanup_(trial_done) Trial trial = {0};
    _cleanup_(image_buffer_done) ImageBuffer input = {0};
    _cleanup_free_ Plan *plan = NULL;

    int r = config_plan_camera(camera, &plan, error);
    if (r < 0)
        return r;

    const ImageSpec *spec = &plan->buffers[BUFFER_INPUT];
    outcome->frames = phrase("%s %dx%d -> %s", spec->format->name, spec->width, spec->height,
                             plan->buffers[BUFFER_OUTPUT].format->name);

    /* A stride that is meant for a device's own mode need not suit the assumed one. */
    size_t stride = source_spec_is_known(&camera->source) ? (size_t)camera->source.stride : 0;
    r = image_buffer_init(&input, backend->memory, spec, stride, error);
    if (r >= 0)
        r = trial_init(&trial, backends, camera, spec, backend->output_memory, error);
    if (r >= 0 && backends->gpu)
        r = selftest_compare_frames(&trial, &input.image, error);
    if (r >= 0 && backends->gpu)
        r = runner_time(&trial.gpu, &input.image, NULL, &outcome->gpu_msec, error);

    /* The CPU back end never gets pinned frames, which some boards do not cache. */
    if (r >= 0)
        r = image_buffer_ensure(&input, &heap_memory, spec, error);
    if (r >= 0)
        r = test_frame_draw(&input.image, 0, error);
    return r < 0 ? r : runner_time(&trial.cpu, &input.image, NULL, &outcome->cpu_msec, error);
}

static void report_chain(Selftest *test, const CameraConfig *camera)
{
    Outcome outcome = {0};
    Error error;

    if (!selftest_can_compare(camera)) {
        printf("%-12s skipped: it has a kernel or a plug-in\n", camera->name);
        return;
    }

    int r = try_chain(&test->backends, camera, &outcome, &error);
    printf("%-12s %-26s", camera->name, outcome.frames.text);
    selftest_print_time(outcome.gpu_msec);
    selftest_print_time(outcome.cpu_msec);
    if (r < 0 || test->backends.gpu)
        selftest_judge(test, r, &error);
    else
        puts("  not compared");
}

void selftest_chains(Selftest *test, const Config *config)
{
    printf("\n%-12s %-26s %8s %8s\n", "chain", "frames", "GPU ms", "CPU ms");
    for (int i = 0; i < config->n_cameras; i++)
        report_chain(test, &config->cameras[i]);
}
