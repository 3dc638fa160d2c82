#include "runtime/capture.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "compiler/privacy.h"
#include "runtime/demand.h"

#define RETRY_MSEC 500
#define CHECK_INTERVAL (500 * NSEC_PER_MSEC)
/* Longer than the 2.5 s after which Tegra's driver returns a failed frame and tries again. */
#define DEFAULT_TIMEOUT 3.0
#define TIMEOUT_PERIODS 5

static int want_plan(Worker *worker, const Views *views, Error *error)
{
    Plan *plan;

    int r = worker_plan(&worker->config, &worker->source->spec, views, &plan, error);
    if (r < 0)
        config_locate_error(worker->config_path, error);
    else
        processor_want(&worker->processor, worker->backend, plan);
    return r;
}

int capture_check_size(Worker *worker, Error *error)
{
    const CameraConfig *config = &worker->config;
    const ImageSpec *input = &worker->source->spec;
    Size *size = &worker->patched_size;

    if (worker->source->size_is_guess)
        return 0;

    worker->last_input = *input;
    if (!worker->patches || !size->width || config->source.spec.width)
        *size = (Size){input->width, input->height};

    int r =
        input->width != size->width || input->height != size->height
            ? error_at(error, config->chain.steps[privacy_first_public(&config->chain) - 1].line,
                       "the privacy patch is placed for %dx%d, but %s now gives %dx%d; if it "
                       "suits that size too, set width and height, or restart camchain",
                       size->width, size->height, source_settings_name(&config->source),
                       input->width, input->height)
            : worker_check_patches(config, input, error);
    if (r < 0)
        config_locate_error(worker->config_path, error);
    return r;
}

static int replan(Worker *worker, Error *error)
{
    Views views = audience_views(&worker->outputs.audience, &worker->config.stream);
    const Pipeline *running = worker->processor.pipeline;

    int r = capture_check_size(worker, error);

    /* New values must not wait for a viewer's new view to be compiled. */
    if (r >= 0 && running) {
        Views shown = {0};

        for (; shown.count + 1 < running->plan->n_outputs; shown.count++) {
            int view = running->plan->outputs[1 + shown.count].view;

            shown.list[shown.count] = view < 0 ? view : view - 1;
        }
        r = want_plan(worker, &shown, error);
    }
    return r < 0 ? r : want_plan(worker, &views, error);
}

static bool is_fifo(const Source *source)
{
    return S_ISFIFO(source->file.st_mode);
}

/* In seconds; infinite where silence is no fault. */
static double stall_timeout(const Worker *worker)
{
    const SourceSettings *settings = &worker->config.source;
    double periods = worker->source->fps > 0 ? TIMEOUT_PERIODS / worker->source->fps : 0;
    double timeout = settings->timeout ?: MAX(DEFAULT_TIMEOUT, periods);

    if (settings->kind != SOURCE_DEVICE && settings->kind != SOURCE_PLUGIN &&
        !is_fifo(worker->source))
        return INFINITY;
    return worker->outputs.wanted == SHOWING_FRAMES ? timeout : MAX(timeout, FIRST_FRAME_SECONDS);
}

void capture_expect_frame(Worker *worker)
{
    double timeout = stall_timeout(worker);

    worker->stall_deadline =
        isinf(timeout) ? NEVER : now_nsec() + (int64_t)(timeout * (double)NSEC_PER_SEC);
}

void capture_close(Worker *worker)
{
    source_free(TAKE_PTR(worker->source));
    worker->started = false;
    worker->statistics.last_frame = 0;
    outputs_interrupt(&worker->outputs, worker->resting ? SHOWING_REST : SHOWING_NO_SIGNAL);
}

int capture_prepare_outputs(Worker *worker, const Plan *plan, Error *error)
{
    worker->outputs.input = plan->buffers[BUFFER_INPUT];
    return outputs_prepare(&worker->outputs,
                           worker->backend ? worker->backend->output_memory : &heap_memory,
                           &plan->buffers[BUFFER_OUTPUT], worker->source->fps, error);
}

int capture_plan(Worker *worker, Error *error)
{
    const Processor *processor = &worker->processor;

    int r = replan(worker, error);
    if (r < 0)
        return r;
    worker->expected = worker->source->spec;
    if (!processor->pipeline)
        outputs_interrupt(&worker->outputs, SHOWING_NO_SIGNAL);

    /* Readers that come while the chain is compiled find the device in its final format. */
    return capture_prepare_outputs(
        worker, processor->pipeline ? processor->pipeline->plan : processor->wanted, error);
}

/* Until a frame tells, the size is one that the chain can take. */
static void guess_size(const Worker *worker, ImageSpec *spec)
{
    _cleanup_free_ Plan *plan = NULL;
    Error reported_later;

    if (config_plan_camera(&worker->config, &plan, &reported_later) >= 0)
        *spec = plan->buffers[BUFFER_INPUT];
}

int capture_open(Worker *worker, Error *error)
{
    const ImageSpec *expected = &worker->expected;

    int r = source_open(&worker->settings, worker->backend, &worker->statistics.dropped,
                        &worker->history, &worker->source, error);
    if (r < 0)
        return r;

    Source *source = worker->source;
    if (worker->settings.kind != SOURCE_DEVICE)
        worker->history.n_faults = 0;
    if (source->size_is_guess)
        guess_size(worker, &source->spec);

    /* After a rest, JPEGs will have the sampling that the pipeline was built for. */
    if (source->decodes_jpeg && expected->width == source->spec.width &&
        expected->height == source->spec.height)
        source->spec = *expected;
    return 0;
}

static void announce(Worker *worker)
{
    const char *warning = worker->source->warning;
    char line[2048] = "";

    FILE *file = fmemopen(line, sizeof(line) - 1, "w");
    if (!file)
        return;

    source_describe(worker->source, file);
    fputs("; the picture goes to ", file);
    outputs_describe(&worker->outputs, file);
    fclose(file);

    /* A camera that starts but fails before its first frame would otherwise fill the log. */
    uint64_t hash = hash_text(hash_text(HASH_START, line), warning);
    if (hash == worker->announced)
        return;

    worker->announced = hash;
    if (warning[0])
        log_warning("%s", warning);
    log_info("capturing %s", line);
}

static int start_source(Worker *worker, Error *error)
{
    worker->source->jpeg_suffices = !demand_needs_pixels(worker);

    int r = source_start(worker->source, error);
    if (r < 0)
        return r;

    announce(worker);
    worker->native = source_native_spec(worker->source);
    worker->native_fps = worker->source->fps;
    worker->mismatch = source_mismatch(worker->source, &worker->settings);
    worker->started = true;
    capture_expect_frame(worker);
    return 0;
}

static void follow_demand(Worker *worker)
{
    bool resting = demand_allows_rest(worker);

    if (demand_is_unknown(worker) && !worker->warned_of_demand) {
        log_warning("%s", demand_explain(worker).text);
        worker->warned_of_demand = true;
    }

    if (resting == worker->resting)
        return;

    worker->resting = resting;
    capture_close(worker);
    if (resting)
        log_info("resting until somebody watches");
}

/* A file that is replaced, or a resting camera that is unplugged, is opened anew. */
static void check_path(Worker *worker)
{
    const SourceSettings *settings = &worker->settings;

    if (worker->source && source_is_outdated(worker->source, settings))
        capture_close(worker);
    if (worker->resting && settings->kind == SOURCE_DEVICE && access(settings->device, F_OK) < 0)
        worker->resting = false;
}

/* A FIFO stays open, so that its writer can go on. */
static int handle_stall(Worker *worker, Error *error)
{
    const Source *source = worker->source;

    if (!is_fifo(source))
        return error_set(error, -ETIMEDOUT,
                         "%s gave no whole frame in %.3g s; for a camera that waits for a trigger, "
                         "set timeout = \"never\"",
                         source->name, stall_timeout(worker));

    error_set(error, -ETIMEDOUT,
              "%s gave no whole frame in %.3g s, so its writer has ended or stalled; for one that "
              "pauses, set timeout = \"never\"",
              source->name, stall_timeout(worker));
    retry_failed(&worker->retry, error, 0);
    outputs_interrupt(&worker->outputs, SHOWING_NO_SIGNAL);
    worker->statistics.last_frame = 0;
    worker->stall_deadline = NEVER;
    return 0;
}

int64_t capture_deadline(const Worker *worker)
{
    if (worker->resting != demand_allows_rest(worker))
        return 0;
    if (worker->started)
        return MIN(worker->stall_deadline, worker->check_due);
    if (!worker->source && !worker->resting)
        return MIN(worker->retry.due, worker->check_due);
    /* The source of a trial is open, and its pipeline may be there already. */
    return worker->source && worker->processor.pipeline ? 0 : worker->check_due;
}

int capture_tend(Worker *worker, Error *error)
{
    if (now_nsec() >= worker->check_due) {
        worker->check_due = now_nsec() + CHECK_INTERVAL;
        check_path(worker);
    }
    if (!worker->source && !worker->resting && retry_is_due(&worker->retry)) {
        int r = capture_open(worker, error);
        if (r >= 0)
            r = capture_plan(worker, error);
        if (r < 0)
            return r;
    }
    follow_demand(worker);

    if (!worker->source)
        return 0;
    if (!worker->started)
        return worker->processor.pipeline ? start_source(worker, error) : 0;
    if (!worker->processor.pipeline)
        capture_expect_frame(worker);
    return now_nsec() >= worker->stall_deadline ? handle_stall(worker, error) : 0;
}

void capture_lose(Worker *worker, int code, const Error *error)
{
    capture_close(worker);
    worker->expected = (ImageSpec){0};
    retry_device_failed(&worker->retry, code, error, RETRY_MSEC);
}

void capture_replan(Worker *worker)
{
    Error error;

    int r = capture_plan(worker, &error);
    if (r < 0)
        capture_lose(worker, r, &error);
}
