#include "sink/loopback.h"

#include <errno.h>
#include <limits.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/retry.h"
#include "sink/loopback-lender.h"
#include "sink/v4l2loopback.h"

#define RETRY_MSEC 500
/* Only opening the device again shows whether its readers have let go of their format. */
#define REOPEN_INTERVAL (2 * NSEC_PER_SEC)
/* Readers stop and start again when they change a setting, which should not stop the camera. */
#define LINGER (2 * NSEC_PER_SEC)

typedef struct LoopbackSink {
    Sink sink;
    char path[PATH_MAX];
    LoopbackCounters *counters;
    ImageSpec result;
    double fps;
    LoopbackMethod method;

    Loopback *device;      /* or NULL */
    LoopbackLender lender; /* has no ring where write() is used */
    bool refuses_buffers, told_fallback;
    int64_t timestamp; /* of the last frame */
    Retry retry;
    int64_t watched_until;
    bool warned;
    Error pinned; /* why the device does not have the result's format; may be empty */
} LoopbackSink;

static LoopbackSink *self_of(const Sink *sink)
{
    return CONTAINER_OF(sink, LoopbackSink, sink);
}

static bool is_pinned(const LoopbackSink *self)
{
    return self->device && self->pinned.message[0];
}

static void close_device(LoopbackSink *self)
{
    loopback_lender_release(&self->lender);
    self->lender.ring = NULL;
    loopback_free(TAKE_PTR(self->device));
    self->sink.port = (OutputPort){.use = PORT_SINK, .view = VIEW_RESULT};
    self->watched_until = 0;
}

static void fail(LoopbackSink *self, int code, const Error *error)
{
    close_device(self);
    retry_device_failed(&self->retry, code, error, RETRY_MSEC);
}

static void count_readers(LoopbackSink *self)
{
    if (loopback_has_readers(self->device))
        self->watched_until = NEVER;
    else if (self->watched_until == NEVER)
        self->watched_until = now_nsec() + LINGER;
}

static void follow_device_format(LoopbackSink *self)
{
    const ImageSpec *held = loopback_spec(self->device), *result = &self->result;
    bool was_pinned = is_pinned(self), pinned = !image_spec_equal(held, result);

    self->sink.port =
        (OutputPort){PORT_SINK, VIEW_RESULT, held->format, .size = {held->width, held->height}};
    self->pinned.message[0] = '\0';
    if (pinned)
        error_set(&self->pinned, -EBUSY,
                  "%s is pinned to %s %dx%d, so the picture is scaled to that; it gets %s %dx%d %s",
                  self->path, held->format->name, held->width, held->height, result->format->name,
                  result->width, result->height, loopback_release(self->device));

    if (pinned && !was_pinned)
        log_warning("%s", self->pinned.message);
    else if (!pinned && was_pinned)
        log_info("%s now gets %s %dx%d", self->path, result->format->name, result->width,
                 result->height);
}

static int open_device(LoopbackSink *self, Error *error)
{
    LoopbackRing *ring;

    int r = loopback_open(self->path, &self->result, self->fps, &self->device, error);
    if (r < 0 || self->method == LOOPBACK_WRITE || self->refuses_buffers)
        return r;

    if (loopback_map(self->device, &ring, error) >= 0) {
        loopback_lender_init(&self->lender, ring, self->path);
        return 0;
    }

    if (!self->told_fallback)
        log_warning("%s; using write() instead", error->message);
    self->told_fallback = true;
    close_device(self);
    return loopback_open(self->path, &self->result, self->fps, &self->device, error);
}

static void reopen(LoopbackSink *self)
{
    Error error;

    close_device(self);
    int r = open_device(self, &error);
    if (r < 0) {
        fail(self, r, &error);
        return;
    }

    const char *warning = loopback_warning(self->device);
    if (warning && !self->warned)
        log_warning("%s %s", self->path, warning);
    self->warned = warning != NULL;

    self->retry.due = now_nsec() + REOPEN_INTERVAL;
    follow_device_format(self);
    count_readers(self);
}

void loopback_sink_configure(Sink *sink, const ImageSpec *result, double fps, LoopbackMethod method)
{
    LoopbackSink *self = self_of(sink);
    bool same_calls = (method == LOOPBACK_WRITE) == (self->method == LOOPBACK_WRITE);

    if (self->device && fps != self->fps)
        loopback_set_rate(self->device, fps);
    self->fps = fps;
    self->method = method;
    if (same_calls && self->result.format && image_spec_equal(&self->result, result))
        return;

    self->result = *result;
    reopen(self);
}

static bool wants(const Sink *sink, _unused_ int64_t captured)
{
    return self_of(sink)->device != NULL;
}

/* Readers want rising times, but a frame may have been captured before the filler ahead of it. */
static int queue(LoopbackSink *self, const Frame *frame, Error *error)
{
    int64_t time = frame->stamp.filler ? now_nsec() : frame->stamp.captured;

    self->timestamp = MAX(time, self->timestamp + NSEC_PER_USEC);

    int r = loopback_lender_queue(&self->lender, frame, self->timestamp, error);
    self->refuses_buffers = r == -EINVAL;
    if (self->refuses_buffers)
        error_set(error, r, "%s; using write() instead", error->message);
    return r;
}

static void put(Sink *sink, Frame *frame)
{
    LoopbackSink *self = self_of(sink);
    int64_t began = now_nsec();
    Error error;

    int r = self->lender.ring ? queue(self, frame, &error)
                              : loopback_write(self->device, &frame->image, &error);
    if (r < 0) {
        fail(self, r, &error);
        return;
    }

    if (!frame->stamp.filler) {
        self->counters->written++;
        histogram_add(&self->counters->writing, now_nsec() - began);
    }
    if (retry_succeeded(&self->retry))
        log_info("now writing to %s", self->path);
}

static bool has_problem(Sink *sink, Error *ret)
{
    const LoopbackSink *self = self_of(sink);

    *ret = retry_problem(&self->retry) ? self->retry.reported : self->pinned;
    return retry_problem(&self->retry) || is_pinned(self);
}

static bool is_watched(const Sink *sink)
{
    return now_nsec() < self_of(sink)->watched_until;
}

static Demand demand(const Sink *sink)
{
    return is_watched(sink) ? DEMAND_DIRECT : DEMAND_NONE;
}

static int readers_fd(const LoopbackSink *self)
{
    return self->device ? loopback_readers_fd(self->device) : -1;
}

static bool wants_reopening(const LoopbackSink *self)
{
    bool known_readers = readers_fd(self) >= 0 && self->watched_until == NEVER;

    return !self->device || (is_pinned(self) && !known_readers);
}

/* Registering the buffers would hold up a frame each time that the device is opened again. */
static Frame *lend(Sink *sink, Backend *backend, bool *ret_hurried)
{
    LoopbackSink *self = self_of(sink);

    if (!self->lender.ring || wants_reopening(self))
        return NULL;
    return loopback_lender_get(&self->lender, backend,
                               self->method == LOOPBACK_DIRECT || !is_watched(sink), ret_hurried);
}

static void release_backend(Sink *sink)
{
    loopback_lender_release(&self_of(sink)->lender);
}

static int64_t poll_sink(const Sink *sink, struct pollfd *fd)
{
    const LoopbackSink *self = self_of(sink);

    *fd = (struct pollfd){.fd = readers_fd(self), .events = POLLPRI};
    return MIN(wants_reopening(self) ? self->retry.due : NEVER,
               is_watched(sink) ? self->watched_until : NEVER);
}

static void dispatch(Sink *sink, short events)
{
    LoopbackSink *self = self_of(sink);
    Error error;

    /* A removed device has POLLPRI for good, along with this. */
    if (self->device && (events & POLLHUP)) {
        int r = error_set(&error, -ENODEV, "the loopback device %s has been removed", self->path);
        fail(self, r, &error);
    }
    if (self->device && events)
        count_readers(self);
    if (wants_reopening(self) && retry_is_due(&self->retry))
        reopen(self);
}

static void free_sink(Sink *sink)
{
    close_device(self_of(sink));
    free(self_of(sink));
}

Sink *loopback_sink_new(const char *path, LoopbackCounters *counters)
{
    static const SinkOps ops = {.wants = wants,
                                .lend = lend,
                                .release_backend = release_backend,
                                .put = put,
                                .demand = demand,
                                .has_problem = has_problem,
                                .poll = poll_sink,
                                .dispatch = dispatch,
                                .free = free_sink};

    LoopbackSink *self = calloc(1, sizeof(*self));
    if (!self)
        return NULL;

    self->sink.ops = &ops;
    self->counters = counters;
    snprintf(self->path, sizeof(self->path), "%s", path);
    close_device(self);
    return &self->sink;
}

const char *loopback_sink_path(const Sink *sink)
{
    return self_of(sink)->path;
}

Frame *loopback_sink_copy_lent(const Sink *sink)
{
    const LoopbackLender *lender = &self_of(sink)->lender;
    Image newest = lender->ring ? loopback_ring_newest(lender->ring) : (Image){0};
    _cleanup_(frame_pool_freep) FramePool *pool = frame_pool_new();
    Frame *copy;
    Error error;

    if (!image_exists(&newest) || !pool ||
        frame_pool_get(pool, &heap_images, &newest.spec, &copy, &error) < 0)
        return NULL;

    image_copy(&newest, &copy->image);
    copy->stamp = lender->frame.stamp;
    return copy;
}

bool loopback_sink_hides_readers(const Sink *sink)
{
    return self_of(sink)->device && readers_fd(self_of(sink)) < 0;
}

void loopback_sink_describe(const Sink *sink, FILE *file)
{
    const LoopbackSink *self = self_of(sink);
    const ImageSpec *spec = self->device ? loopback_spec(self->device) : &self->result;

    fprintf(file, "%s as %s %dx%d%s", self->path, spec->format->name, spec->width, spec->height,
            self->device ? "" : " once that works");
}
