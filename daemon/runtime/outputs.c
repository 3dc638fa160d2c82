#include "runtime/outputs.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "sink/no-signal.h"

/* A camera that only restarts shows no filler. Chromium gives up on a stream after a second. */
#define FILLER_GRACE (400 * NSEC_PER_MSEC)
#define FILLER_INTERVAL (250 * NSEC_PER_MSEC)
#define SNAPSHOT_RETRY_MSEC 1000

enum {
    FEED,
    SNAPSHOT
};

static bool is_prepared(const Outputs *outputs)
{
    return outputs->frame.memory != NULL;
}

/* Whether anything takes `frame`. Viewers have frames of their own. */
static bool has_sink(const Outputs *outputs)
{
    return outputs->feed.loopback || outputs->snapshot;
}

static void close_snapshot(Outputs *outputs)
{
    snapshot_free(TAKE_PTR(outputs->snapshot));
    outputs->snapshot_stale = false;
}

static void set_drawn(Outputs *outputs, Showing drawn)
{
    outputs->drawn = drawn;
    outputs->snapshot_stale = outputs->snapshot && drawn != SHOWING_NOTHING;
}

static void close_sinks(Outputs *outputs)
{
    feed_close(&outputs->feed);
    close_snapshot(outputs);
    image_buffer_done(&outputs->frame);
}

void outputs_init(Outputs *outputs, const CameraConfig *config)
{
    *outputs = (Outputs){.config = config};
    outputs_interrupt(outputs, SHOWING_NO_SIGNAL);
}

void outputs_done(Outputs *outputs)
{
    close_sinks(outputs);
    audience_done(&outputs->audience);
}

static void connect_snapshot(Outputs *outputs)
{
    const CameraConfig *config = outputs->config;
    const ImageSpec *spec = &outputs->frame.image.spec;
    Error error;

    if (strcmp(outputs->snapshot_settings.file, config->snapshot.file) != 0 ||
        outputs->snapshot_settings.interval != config->snapshot.interval)
        close_snapshot(outputs);
    outputs->snapshot_settings = config->snapshot;

    if (outputs->snapshot)
        return;

    int r = config->snapshot.file[0]
                ? snapshot_new(&config->snapshot, config->name, spec, &outputs->snapshot, &error)
                : 0;
    if (r < 0) {
        error_set(&error, r, "no snapshot in %s: %s", config->snapshot.file, error.message);
        retry_failed(&outputs->snapshot_retry, &error, SNAPSHOT_RETRY_MSEC);
    } else {
        retry_succeeded(&outputs->snapshot_retry);
    }
    set_drawn(outputs, outputs->drawn);
}

static void connect_feed(Outputs *outputs)
{
    feed_configure(&outputs->feed, outputs->config->loopback.device, &outputs->frame.image.spec,
                   outputs->fps);
}

void outputs_reconfigure(Outputs *outputs)
{
    const PixelFormat *format = outputs->config->loopback.format;

    if (!is_prepared(outputs))
        return;

    /* Frames in a new format wait for their chain, and outputs_prepare() connects them then. */
    if (!format || format == outputs->frame.image.spec.format)
        connect_feed(outputs);
    connect_snapshot(outputs);
}

int outputs_prepare(Outputs *outputs, HostMemory *memory, const ImageSpec *spec, double fps,
                    Error *error)
{
    bool same_spec = is_prepared(outputs) && image_spec_equal(&outputs->frame.image.spec, spec);

    if (same_spec && outputs->frame.memory == memory && outputs->fps == fps)
        return 0;

    int r = image_buffer_ensure(&outputs->frame, memory, spec, error);
    if (r < 0)
        return r;

    if (!same_spec)
        close_snapshot(outputs);
    outputs->fps = fps;
    set_drawn(outputs, SHOWING_NOTHING);
    connect_feed(outputs);
    connect_snapshot(outputs);
    return 0;
}

void outputs_release_memory(Outputs *outputs)
{
    ImageSpec spec = outputs->frame.image.spec;
    Error error;

    if (is_prepared(outputs) &&
        outputs_prepare(outputs, &heap_memory, &spec, outputs->fps, &error) < 0)
        close_sinks(outputs);
}

void outputs_begin(Outputs *outputs, const Pipeline *pipeline, const Source *source,
                   Image images[static 1 + MAX_VIEWS])
{
    set_drawn(outputs, SHOWING_NOTHING);
    images[0] = has_sink(outputs) ? outputs->frame.image : (Image){0};
    audience_begin(&outputs->audience, outputs->config, pipeline, source, images + 1);
}

int64_t outputs_publish(Outputs *outputs, const FrameStamp *stamp, const Results *results)
{
    int64_t began = now_nsec();
    bool written = feed_write(&outputs->feed, &outputs->frame);
    int64_t took = now_nsec() - began;

    outputs->wanted = SHOWING_FRAMES;
    outputs->n_written += written;
    outputs->sequence = stamp->sequence;
    set_drawn(outputs, has_sink(outputs) ? SHOWING_FRAMES : SHOWING_NOTHING);
    audience_publish(&outputs->audience, stamp, results, &outputs->config->stream);
    return written ? took : 0;
}

void outputs_interrupt(Outputs *outputs, Showing filler)
{
    if (outputs->wanted == SHOWING_FRAMES)
        outputs->filler_due = now_nsec() + FILLER_GRACE;
    outputs->wanted = filler;
    outputs->audience.has_results = false;
}

void outputs_discard(Outputs *outputs)
{
    set_drawn(outputs, SHOWING_NOTHING);
    if (outputs->snapshot)
        snapshot_discard(outputs->snapshot);
}

void outputs_add_problems(const Outputs *outputs, CameraStatus *status)
{
    Error error;

    camera_status_add_problem(status, PART_LOOPBACK, feed_problem(&outputs->feed));
    camera_status_add_problem(status, PART_SNAPSHOT, retry_problem(&outputs->snapshot_retry));
    if (outputs->snapshot && snapshot_has_failed(outputs->snapshot, &error))
        camera_status_add_problem(status, PART_SNAPSHOT, error.message);
    if (audience_has_failed(&outputs->audience, &error))
        camera_status_add_problem(status, PART_HTTP, error.message);
}

/* The filler is what the chain would make of the source as it last was, or else of what the config
 * expects, so that readers need not change their format when frames come. */
static int find_filler_spec(const Outputs *outputs, ImageSpec *ret, Error *error)
{
    const CameraConfig *config = outputs->config;
    _cleanup_free_ Plan *plan = NULL;

    if (!outputs->input.format ||
        plan_build(&config->chain, &outputs->input, config->loopback.format, &plan, error) < 0) {
        int r = config_plan_camera(config, &plan, error);
        if (r < 0)
            return r;
    }
    *ret = plan->buffers[BUFFER_OUTPUT];
    return 0;
}

static int publish_filler(Outputs *outputs, Error *error)
{
    ImageSpec spec;

    int r = find_filler_spec(outputs, &spec, error);
    if (r < 0)
        return r;
    r = outputs_prepare(outputs, outputs->frame.memory ?: &heap_memory, &spec,
                        outputs->fps ?: outputs->config->source.fps, error);
    if (r < 0)
        return r;

    if (outputs->drawn != outputs->wanted) {
        r = no_signal_draw(&outputs->frame.image, outputs->wanted == SHOWING_NO_SIGNAL, error);
        if (r < 0)
            return r;
        set_drawn(outputs, outputs->wanted);
    }
    feed_write(&outputs->feed, &outputs->frame);
    audience_fill(&outputs->audience, &spec, outputs->wanted == SHOWING_NO_SIGNAL,
                  outputs->sequence, &outputs->config->stream);
    return 0;
}

bool outputs_need_pixels(const Outputs *outputs)
{
    const CameraConfig *config = outputs->config;

    return has_sink(outputs) || config->loopback.device[0] || config->snapshot.file[0] ||
           !audience_takes_jpeg(config, VIEW_RESULT);
}

bool outputs_are_watched(const Outputs *outputs)
{
    return !is_prepared(outputs) || outputs->snapshot || outputs->audience.set.count > 0 ||
           feed_is_watched(&outputs->feed);
}

static int64_t filler_deadline(const Outputs *outputs)
{
    return outputs->wanted == SHOWING_FRAMES ? NEVER : outputs->filler_due;
}

int64_t outputs_poll(const Outputs *outputs, struct pollfd fds[static N_OUTPUT_FDS])
{
    int64_t deadline = feed_deadline(&outputs->feed);

    fds[FEED] = (struct pollfd){.fd = feed_fd(&outputs->feed), .events = POLLPRI};
    fds[SNAPSHOT] = (struct pollfd){
        .fd = outputs->snapshot_stale ? snapshot_fd(outputs->snapshot) : -1,
        .events = POLLIN,
    };
    return MIN(deadline, filler_deadline(outputs));
}

void outputs_dispatch(Outputs *outputs, const struct pollfd fds[static N_OUTPUT_FDS])
{
    Error error;

    feed_dispatch(&outputs->feed, fds[FEED].revents);

    if (now_nsec() >= filler_deadline(outputs)) {
        outputs->filler_due = now_nsec() + FILLER_INTERVAL;
        if (publish_filler(outputs, &error) < 0)
            log_error("cannot show that there is no signal: %s", error.message);
    }

    if (retry_problem(&outputs->snapshot_retry) && retry_is_due(&outputs->snapshot_retry) &&
        is_prepared(outputs))
        connect_snapshot(outputs);
    if (outputs->snapshot && snapshot_has_failed(outputs->snapshot, &error))
        set_drawn(outputs, outputs->drawn);
    if (outputs->snapshot_stale &&
        snapshot_put(outputs->snapshot, &outputs->frame.image, outputs->drawn != SHOWING_FRAMES))
        outputs->snapshot_stale = false;
}

void outputs_describe(const Outputs *outputs, FILE *file)
{
    const Feed *feed = &outputs->feed;
    const ImageSpec *spec = feed->loopback ? loopback_spec(feed->loopback) : &feed->spec;

    if (feed->path[0])
        fprintf(file, "%s as %s %dx%d%s", feed->path, spec->format->name, spec->width, spec->height,
                feed->loopback ? "" : " once that works");
    if (outputs->snapshot)
        fprintf(file, "%s%s every %g s", feed->path[0] ? ", and to " : "",
                outputs->snapshot_settings.file, outputs->snapshot_settings.interval);
    if (outputs->config->stream.served)
        fprintf(file, "%sviewers over HTTP", feed->path[0] || outputs->snapshot ? ", and to " : "");
    else if (!feed->path[0] && !outputs->snapshot)
        fputs("no sink: the camera has neither a loopback nor a snapshot, and there is no http",
              file);
}
