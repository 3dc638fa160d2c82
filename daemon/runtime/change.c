#include "runtime/change.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "compiler/privacy.h"
#include "runtime/capture.h"
#include "runtime/check.h"

static bool keeps_stream(const Capture *capture, const SourceSettings *next)
{
    if (capture->source && capture->source->raw_is_a_choice &&
        capture->settings.prefers_raw != next->prefers_raw)
        return false;
    return source_settings_same_stream(&capture->settings, next);
}

static void close_stream(Worker *worker)
{
    worker->expected = (ImageSpec){0};
    worker->mismatch = (Phrase){""};
    capture_close(worker);
}

static void set_source(Worker *worker, const SourceSettings *next)
{
    Capture *capture = worker->capture;
    bool changes = !source_settings_equal(&capture->settings, next);

    if (!keeps_stream(capture, next))
        close_stream(worker);
    capture->settings = *next;
    if (capture->source && changes)
        source_update(capture->source, next);
}

/* The patches stay bound to the source's size for as long as they or the source stay. */
static Size patched_size(const Worker *worker, const CameraConfig *next)
{
    const CameraConfig *config = &worker->config;
    bool stays = config->patch_areas == next->patch_areas ||
                 source_settings_same_picture(&config->source, &next->source);

    return config->patch_areas && stays ? worker->patched_size : (Size){0};
}

static void drop_candidate(Worker *worker)
{
    Capture *candidate = TAKE_PTR(worker->candidate);

    if (!candidate || !candidate->source)
        return;
    source_restore_controls(candidate->source);
    source_free(TAKE_PTR(candidate->source));
}

/* Returning to the config's settings would keep the parts of a mode that they leave to the device.
 */
static void restore_mode(Worker *worker)
{
    SourceSettings settings = worker->config.source;
    Error reported_later;

    if (worker->started || settings.kind != SOURCE_DEVICE || !worker->native.format)
        return;

    settings.spec.format = worker->native.format;
    settings.spec.width = worker->native.width;
    settings.spec.height = worker->native.height;
    settings.fps = worker->native_fps;
    set_source(worker, &settings);
    if (!worker->capture->source)
        capture_open(worker, worker->capture, &reported_later);
}

static void undo_trial(Worker *worker)
{
    drop_candidate(worker);
    if (source_settings_equal(&worker->capture->settings, &worker->config.source))
        return;

    restore_mode(worker);
    set_source(worker, &worker->config.source);
}

/* A source that works must go on working, and a file that is there must be usable. Any other may be
 * away, or about to be released by another camera, and is left to the retries. */
static int try_opening(Worker *worker, Capture *capture, const CameraConfig *next, bool works,
                       Error *error)
{
    Error failure;

    int r = capture_open(worker, capture, &failure);
    if (r >= 0)
        return 1;
    if (!(works || (next->source.kind == SOURCE_FILE && r != -ENODATA)) || r == -ENOENT ||
        r == -ENODEV || r == -ENXIO)
        return 0;
    return error_at(error, next->line, "%s", failure.message);
}

/* Only a device or plug-in has to let go of one mode to try another. */
static Capture *begin_trial(Worker *worker, const SourceSettings *next)
{
    Capture *capture = worker->capture;
    bool is_exclusive = next->kind == SOURCE_DEVICE || next->kind == SOURCE_PLUGIN;

    if (worker->configured &&
        (keeps_stream(capture, next) ||
         (is_exclusive && source_settings_same_origin(&capture->settings, next)))) {
        set_source(worker, next);
        return capture;
    }

    worker->candidate = &worker->captures[capture == worker->captures];
    *worker->candidate = (Capture){.settings = *next};
    return worker->candidate;
}

static int check_refusals(const Worker *worker, const Capture *capture, int line, Error *error)
{
    const ControlFault *fault =
        history_new_refusal(&capture->history, &worker->history_before_trial);

    if (!fault)
        return 0;
    error_at(error, fault->setting.line ?: line, "%s", fault->message);
    return -EIO;
}

static int try_source(Worker *worker, const CameraConfig *next, Error *error)
{
    const SourceSettings *settings = &next->source, *present = &worker->capture->settings;
    bool same_stream = worker->configured && keeps_stream(worker->capture, settings);
    bool works = worker->expected.format && !retry_problem(&worker->retry) &&
                 source_settings_same_origin(present, settings);

    int doubt = same_stream && source_settings_same_controls(present, settings)
                    ? 0
                    : source_check_controls(settings, same_stream ? present : NULL, error);
    if (doubt < 0 && doubt != -ERANGE)
        return doubt;

    worker->history_before_trial = worker->capture->history;
    Capture *capture = begin_trial(worker, settings);
    int r = capture->source ? 1 : try_opening(worker, capture, next, works, error);
    if (r <= 0)
        return r ?: doubt;

    /* The controls now have the ranges of the new mode. */
    r = doubt || !same_stream ? source_check_controls(settings, settings, error) : 0;
    if (r >= 0)
        r = check_refusals(worker, capture, next->line, error);
    if (r >= 0 && !same_stream && !capture->source->size_is_guess)
        r = camera_check(next, &capture->source->spec, patched_size(worker, next), error);
    return r;
}

int worker_try(Worker *worker, const CameraConfig *next, Error *error)
{
    if (worker->paused_since)
        undo_trial(worker);
    worker->paused_since = now_nsec();

    /* Nothing that the present patches let through may leave once the new ones are accepted. */
    if (!privacy_allows(next->patches, worker->config.patches))
        outputs_discard(&worker->outputs);
    if (next->source.kind == SOURCE_CAMERA ||
        (worker->configured && source_settings_equal(&worker->capture->settings, &next->source)))
        return 0;
    return try_source(worker, next, error);
}

static void restore_controls(Worker *worker)
{
    Capture *capture = worker->capture;
    Error away;

    if (!capture->source && worker->resting && capture->history.count > 0)
        capture_open(worker, capture, &away);
    frame_unref(TAKE_PTR(worker->held));
    if (capture->source)
        source_restore_controls(capture->source);
}

/* Ends the trial, if there is one, so that the worker's source has these settings. */
static void change_source(Worker *worker, const SourceSettings *next)
{
    Capture *candidate = worker->candidate, *capture = worker->capture;
    bool adopts = candidate && source_settings_equal(&candidate->settings, next);

    if (!adopts && (candidate || !source_settings_equal(&capture->settings, next)))
        undo_trial(worker);

    /* One that does not stream may be the candidate under another name. */
    if (worker->started && !source_settings_same_origin(&capture->settings, next))
        restore_controls(worker);

    if (adopts) {
        close_stream(worker);
        if (candidate->source)
            worker->capture = candidate;
        worker->candidate = NULL;
    }
    set_source(worker, next);
}

static void change_backend(Worker *worker, Backend *backend)
{
    if (backend == worker->backend)
        return;

    capture_close(worker);
    outputs_release_memory(&worker->outputs);
    backend_unref(worker->backend);
    worker->backend = backend_ref(backend);
}

/* The running pipelines no longer stand in for the next ones, and what they remember is dropped. */
static void retire_pipelines(Worker *worker)
{
    builder_retire(&worker->builder);
    builder_retire(&worker->early);
}

void worker_reconfigure(Worker *worker, const CameraConfig *config, Backend *backend)
{
    const SourceSettings *before = &worker->config.source;
    bool same_timeout = before->timeout == config->source.timeout;
    bool was_paused = worker->paused_since;

    change_source(worker, &config->source);
    change_backend(worker, backend);

    const Capture *capture = worker->capture;
    if (capture->source && !was_paused && history_has_refusal(&capture->history))
        source_update(capture->source, &capture->settings);

    worker->patched_size = patched_size(worker, config);
    if (!source_settings_same_picture(before, &config->source))
        worker->last_input = worker->native = (ImageSpec){0};
    /* What a feeder's picture is made of counts in the plan, where its name does not. */
    if (!source_settings_same_stream(before, &config->source) &&
        (before->kind != SOURCE_CAMERA || config->source.kind != SOURCE_CAMERA))
        retire_pipelines(worker);
    if (before->link.version != config->source.link.version)
        frame_unref(TAKE_PTR(worker->held));
    if (!privacy_allows(config->patches, worker->config.patches)) {
        retire_pipelines(worker);
        outputs_discard(&worker->outputs);
        outputs_interrupt(&worker->outputs, SHOWING_NO_SIGNAL);
    }

    worker->config = *config;
    worker->paused_since = 0;
    worker->configured = true;
    worker->retry.due = 0;
    /* A resting camera is opened briefly too, so that its next reader finds all ready. */
    worker->resting = false;
    worker->unplanned_since = now_nsec();
    inputs_configure(&worker->inputs, config);
    outputs_reconfigure(&worker->outputs);
    capture_resume(worker, was_paused || !same_timeout);
}

void worker_init(Worker *worker, const char *config_path, const CameraConfig *config,
                 Backend *backend, int wake_fd)
{
    *worker = (Worker){.config_path = config_path,
                       .config = *config,
                       .backend = backend_ref(backend),
                       .paused_since = now_nsec(),
                       .captures = {{.settings = config->source}},
                       .capture = worker->captures};
    worker->inputs.wake_fd = wake_fd;
    publisher_register(&worker->publisher, wake_fd);
    outputs_init(&worker->outputs, &worker->config);
}

void worker_done(Worker *worker, bool removed)
{
    const SourceCounters *dropped = &worker->statistics.dropped;

    publisher_unregister(&worker->publisher);
    undo_trial(worker);
    if (removed)
        restore_controls(worker);

    /* A source counts the frames that it still holds as it closes. */
    capture_close(worker);
    if (worker->configured)
        log_info("frames: %" PRIu64 " processed, %" PRIu64 " written to the loopback, %" PRIu64
                 " skipped, %" PRIu64 " damaged, %" PRIu64 " missed by the driver",
                 worker->statistics.processed, worker->outputs.loopback.written, dropped->skipped,
                 dropped->damaged, dropped->missed);

    outputs_done(&worker->outputs);
    inputs_done(&worker->inputs);
    builder_done(&worker->early);
    builder_done(&worker->builder);
    backend_unref(TAKE_PTR(worker->backend));
}
