#include "runtime/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "compiler/privacy.h"
#include "runtime/capture.h"
#include "runtime/demand.h"
#include "runtime/flow.h"

int64_t worker_poll(const Worker *worker, struct pollfd fds[static N_WORKER_FDS])
{
    int64_t outputs = outputs_poll(&worker->outputs, fds + WORKER_OUTPUT_FDS);
    int64_t processor = processor_deadline(&worker->processor);
    int64_t source = capture_deadline(worker);

    if (worker->paused) {
        for (int i = 0; i < N_WORKER_FDS; i++)
            fds[i] = (struct pollfd){.fd = -1};
        return NEVER;
    }

    /* A frame with a new spec waits in its source until there is a pipeline for it. */
    bool taking = worker->started && worker->processor.pipeline;
    fds[WORKER_SOURCE_FD] = taking ? source_pollfd(worker->source) : (struct pollfd){.fd = -1};
    fds[WORKER_PROCESSOR_FD] = (struct pollfd){processor_fd(&worker->processor), POLLIN, 0};
    return MIN(source, MIN(outputs, processor));
}

int worker_dispatch(Worker *worker, const struct pollfd fds[static N_WORKER_FDS], Error *error)
{
    short source_events = fds[WORKER_SOURCE_FD].revents;

    if (worker->paused)
        return 0;

    outputs_dispatch(&worker->outputs, fds + WORKER_OUTPUT_FDS);

    int r = processor_dispatch(&worker->processor, fds[WORKER_PROCESSOR_FD].revents, error);
    if (r >= 0)
        r = demand_tend(worker, error);
    if (r >= 0 && source_events)
        r = flow_read(worker, source_events, error);
    if (r >= 0)
        r = capture_tend(worker, error);
    if (r >= 0 || r == -ENOTRECOVERABLE)
        return r;

    capture_lose(worker, r, error);
    return 0;
}

static bool keeps_stream(const Worker *worker, const SourceSettings *next)
{
    if (worker->source && worker->source->raw_is_a_choice &&
        worker->settings.prefers_raw != next->prefers_raw)
        return false;
    return source_settings_same_stream(&worker->settings, next);
}

static void update_controls(Worker *worker, const SourceSettings *previous)
{
    source_update_controls(worker->source, previous);
    if (worker->source->warning[0])
        log_warning("%s", worker->source->warning);
}

static void set_source(Worker *worker, const SourceSettings *next)
{
    SourceSettings previous = worker->settings;

    if (!keeps_stream(worker, next)) {
        worker->expected = (ImageSpec){0};
        worker->mismatch = (Phrase){""};
        capture_close(worker);
        processor_retire(&worker->processor);
    }
    worker->settings = *next;
    if (worker->source &&
        (!source_settings_same_controls(&previous, next) || previous.exposure != next->exposure))
        update_controls(worker, &previous);
}

/* Nothing that the present patches let through may leave once the new ones are accepted. */
static void discard_frames(Worker *worker)
{
    outputs_discard(&worker->outputs);
    supply_discard(&worker->supply);
}

static int check_refusals(const Worker *worker, int line, Error *error)
{
    const ControlFault *fault =
        history_new_refusal(&worker->history, &worker->history_before_trial);

    if (!fault)
        return 0;
    error_at(error, fault->setting.line ?: line, "%s", fault->message);
    return -EIO;
}

/* A source that works must go on working. Any other may be away, or about to be released by
 * another camera, and is left to the retries. */
static int try_opening(Worker *worker, const CameraConfig *next, bool must_open, Error *error)
{
    Error failure;

    int r = capture_open(worker, &failure);
    if (r >= 0)
        return 1;
    if (!must_open || r == -ENOENT || r == -ENODEV || r == -ENXIO)
        return 0;
    return error_at(error, next->line, "%s", failure.message);
}

static bool is_same_source(const SourceSettings *a, const SourceSettings *b)
{
    return strcmp(source_settings_name(a), source_settings_name(b)) == 0;
}

/* Takes back what returning to the config's settings would not: the controls of another device, and
 * the parts of a mode that the config leaves to the device. */
static void undo_trial(Worker *worker)
{
    SourceSettings settings = worker->settings;
    Error reported_later;

    if (!worker->configured || !is_same_source(&settings, &worker->config.source)) {
        settings.n_controls = 0;
        set_source(worker, &settings);
        capture_close(worker);
        worker->history = worker->history_before_trial;
    } else if (!worker->started && settings.kind == SOURCE_DEVICE && worker->native.format) {
        settings = worker->config.source;
        settings.spec.format = worker->native.format;
        settings.spec.width = worker->native.width;
        settings.spec.height = worker->native.height;
        settings.fps = worker->native_fps;
        set_source(worker, &settings);
        if (!worker->source)
            capture_open(worker, &reported_later);
    }
}

static int try_source(Worker *worker, const CameraConfig *next, Error *error)
{
    const SourceSettings *source = &next->source;
    bool same_stream = worker->configured && keeps_stream(worker, source);
    bool works = worker->expected.format && !retry_problem(&worker->retry) &&
                 is_same_source(&worker->settings, source);

    int doubt = same_stream && source_settings_same_controls(&worker->settings, source)
                    ? 0
                    : source_check_controls(source, same_stream ? &worker->settings : NULL, error);
    if (doubt < 0 && doubt != -ERANGE)
        return doubt;

    worker->history_before_trial = worker->history;
    set_source(worker, source);
    int r = worker->source ? 1 : try_opening(worker, next, works, error);
    if (r <= 0)
        return r ?: doubt;

    /* The controls now have the ranges of the new mode. */
    r = doubt || !same_stream ? source_check_controls(source, source, error) : 0;
    if (r >= 0)
        r = check_refusals(worker, next->line, error);
    if (r >= 0 && !same_stream && !worker->source->size_is_guess)
        r = worker_check(next, &worker->source->spec, error);
    return r;
}

int worker_try(Worker *worker, const CameraConfig *next, Error *error)
{
    worker->paused = true;
    if (!privacy_allows(privacy_hash(&next->chain), worker->patches))
        discard_frames(worker);
    if (worker->configured && source_settings_equal(&worker->settings, &next->source))
        return 0;
    return try_source(worker, next, error);
}

void worker_reconfigure(Worker *worker, const CameraConfig *config, Backend *backend)
{
    bool same_timeout = worker->config.source.timeout == config->source.timeout;
    bool was_paused = worker->paused;

    if (was_paused && !source_settings_equal(&worker->settings, &config->source))
        undo_trial(worker);
    if (backend != worker->backend) {
        capture_close(worker);
        outputs_release_memory(&worker->outputs);
        backend_unref(worker->backend);
        worker->backend = backend_ref(backend);
    }
    if (!source_settings_same_picture(&worker->config.source, &config->source)) {
        worker->last_input = worker->native = (ImageSpec){0};
        worker->patched_size = (Size){0};
    }
    set_source(worker, &config->source);
    if (worker->source && !was_paused && history_has_refusal(&worker->history))
        update_controls(worker, &worker->settings);

    if (!privacy_allows(privacy_hash(&config->chain), worker->patches))
        processor_retire(&worker->processor);
    worker->config = *config;
    worker->patches = privacy_hash(&config->chain);
    worker->paused = false;
    worker->configured = true;
    worker->retry.due = 0;
    /* A resting camera is opened briefly too, so that its next reader finds all ready. */
    worker->resting = false;
    outputs_reconfigure(&worker->outputs);
    supply_reconfigure(&worker->supply);

    if (worker->started && (was_paused || !same_timeout))
        capture_expect_frame(worker);
    if (worker->source)
        capture_replan(worker);
}

void worker_set_streams(Worker *worker, const StreamSet *streams)
{
    audience_set_streams(&worker->outputs.audience, streams, &worker->config.stream);
    if (worker->source && !worker->paused)
        capture_replan(worker);
}

static CameraState current_state(const Worker *worker)
{
    if (worker->resting)
        return CAMERA_RESTING;
    if (worker->outputs.wanted == SHOWING_FRAMES)
        return CAMERA_STREAMING;
    return retry_problem(&worker->retry) || retry_problem(&worker->processor.retry)
               ? CAMERA_NO_SIGNAL
               : CAMERA_STARTING;
}

static void add_source_problems(const Worker *worker, CameraStatus *status)
{
    camera_status_add_problem(status, PART_SOURCE, retry_problem(&worker->retry));
    if (retry_problem(&worker->retry))
        return;

    camera_status_add_problem(status, PART_SOURCE, worker->mismatch.text);
    for (size_t i = 0; i < worker->history.n_faults; i++)
        camera_status_add_problem(status, PART_SOURCE, worker->history.faults[i].message);
    for (int i = 0; worker->source && i < N_SOURCE_PROBLEMS; i++)
        camera_status_add_problem(status, PART_SOURCE, worker->source->problems[i]);
}

CameraStatus worker_status(const Worker *worker)
{
    bool flowing = worker->outputs.wanted == SHOWING_FRAMES;
    CameraStatus status = {
        .state = current_state(worker),
        .flowing = flowing,
        .sequence = worker->outputs.sequence + (!flowing && worker->statistics.processed > 0),
        .expected = worker->expected,
        .last_input = worker->last_input,
        .compiling_since = worker->processor.build.started,
        .statistics = worker->statistics,
        .unpaired = worker->pairing.n_unpaired,
        .written = worker->outputs.n_written,
        .streams = worker->outputs.audience.counters,
    };

    if (worker->source)
        status.input = source_native_spec(worker->source);

    add_source_problems(worker, &status);
    camera_status_add_problem(&status, PART_CHAIN, worker->backend ? NULL : "waiting for the GPU");
    camera_status_add_problem(&status, PART_CHAIN, processor_problem(&worker->processor));
    camera_status_add_problem(&status, PART_CHAIN, worker->pairing.problem);
    outputs_add_problems(&worker->outputs, &status);
    if (demand_is_unknown(worker))
        camera_status_add_problem(&status, PART_LOOPBACK, demand_explain(worker).text);
    return status;
}

void worker_init(Worker *worker, const char *config_path, const CameraConfig *config,
                 Backend *backend)
{
    *worker = (Worker){.config_path = config_path,
                       .config = *config,
                       .settings = config->source,
                       .backend = backend_ref(backend),
                       .paused = true};
    outputs_init(&worker->outputs, &worker->config);
}

void worker_done(Worker *worker)
{
    const SourceCounters *dropped = &worker->statistics.dropped;

    if (!worker->configured)
        undo_trial(worker);

    /* A source counts the frames that it still holds as it closes. */
    source_free(TAKE_PTR(worker->source));
    if (worker->configured)
        log_info("frames: %" PRIu64 " processed, %" PRIu64 " written to the loopback, %" PRIu64
                 " skipped, %" PRIu64 " damaged, %" PRIu64 " missed by the driver",
                 worker->statistics.processed, worker->outputs.n_written, dropped->skipped,
                 dropped->damaged, dropped->missed);

    outputs_done(&worker->outputs);
    pairing_follow(&worker->pairing, NULL);
    supply_done(&worker->supply);
    processor_done(&worker->processor);
    backend_unref(TAKE_PTR(worker->backend));
}

static int blame_input(const CameraConfig *config, const ImageSpec *input, Error *error)
{
    return error_at(error, error->line ?: config->line, "%s; %s gives %s %dx%d", error->message,
                    source_settings_name(&config->source), input->format->name, input->width,
                    input->height);
}

int worker_plan(const CameraConfig *config, const ImageSpec *input, const Views *views, Plan **ret,
                Error *error)
{
    Ports ports = ports_for_result(input, config->loopback.format);

    for (int i = 0; i < views->count; i++) {
        int view = views->list[i];

        ports.outputs[ports.n_outputs++] = (OutputPort){
            .use = PORT_JPEG, .view = view < 0 ? view : MIN(view + 1, config->chain.n_steps)};
    }

    int r = plan_build_ports(&config->chain, &ports, ret, error);
    return r < 0 ? blame_input(config, input, error) : 0;
}

int worker_check_patches(const CameraConfig *config, const ImageSpec *input, Error *error)
{
    const ImageSpec *wanted = &config->source.spec;
    int end = privacy_first_public(&config->chain);

    if (end == 0)
        return 0;

    int r = wanted->width && (input->width != wanted->width || input->height != wanted->height)
                ? error_at(error, config->chain.steps[end - 1].line,
                           "the privacy patch is placed for the configured size, %dx%d",
                           wanted->width, wanted->height)
                : privacy_check_areas(&config->chain, (Size){input->width, input->height}, error);
    return r < 0 ? blame_input(config, input, error) : 0;
}

int worker_check(const CameraConfig *config, const ImageSpec *input, Error *error)
{
    _cleanup_free_ Plan *plan = NULL;

    int r = worker_plan(config, input, &(Views){0}, &plan, error);
    return r < 0 ? r : worker_check_patches(config, input, error);
}
