#include "sink/snapshot.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/replace.h"
#include "codec/file.h"
#include "cpu/cpu.h"
#include "media/queue.h"

#define RETRY_SEC 1.0
/* A write that takes longer is to a disk or mount that has stalled. */
#define STALL_SEC 10
/* How long after the start of a write the camera's thread still waits for it. */
#define PATIENCE (2 * NSEC_PER_SEC)

typedef struct Snapshot {
    Sink sink;
    SnapshotSettings settings;
    char camera[NAME_SIZE];
    pthread_t thread;
    atomic_int n_refs; /* the sink's and the thread's */
    FrameQueue queue;

    /* The thread's own. */
    Pipeline *converter;
    ImageBuffer converted;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    int64_t due, writing_since; /* the second is 0 between writes */
    Error failure;              /* of the last picture; may be empty */

    /* Apart from `lock`, since it is held while the file is renamed. */
    pthread_mutex_t rename_lock;
    atomic_bool discarded; /* the picture that is being written */

    Frame *filler; /* the camera's thread's own: the last frame that was put, if it was one */
} Snapshot;

static Snapshot *self_of(const Sink *sink)
{
    return CONTAINER_OF(sink, Snapshot, sink);
}

static void snapshot_unref(Snapshot *self)
{
    if (atomic_fetch_sub(&self->n_refs, 1) > 1)
        return;

    frame_queue_done(&self->queue);
    image_buffer_done(&self->converted);
    pipeline_free(self->converter);
    pthread_cond_destroy(&self->changed);
    free(self);
}

static int convert(Snapshot *self, const ImageCodec *codec, const Image *image, Error *error)
{
    const ImageSpec *spec = &image->spec;
    int r = 0;

    if (self->converter && !image_spec_equal(&self->converter->plan->buffers[BUFFER_INPUT], spec))
        pipeline_free(TAKE_PTR(self->converter));
    if (!self->converter)
        r = cpu_converter_new(spec, image_codec_format(codec, spec->format->model != MODEL_GREY),
                              &self->converter, error);
    if (r >= 0)
        r = image_buffer_ensure(&self->converted, &heap_memory, pipeline_output(self->converter),
                                error);
    return r < 0 ? r : pipeline_run(self->converter, image, &self->converted.image, error);
}

static int replace_file(Snapshot *self, const Frame *frame, Error *error)
{
    _cleanup_(replacement_abort) Replacement replacement = {0};
    const ImageCodec *codec = image_codec_for_path(self->settings.file);

    int r = convert(self, codec, &frame->image, error);
    if (r >= 0)
        r = replacement_begin(&replacement, self->settings.file, 0, error);
    if (r >= 0)
        r = image_write(codec, &self->converted.image, replacement.file, error);
    if (r < 0)
        return r;

    pthread_mutex_lock(&self->rename_lock);
    r = self->discarded ? 0 : replacement_commit(&replacement, error);
    pthread_mutex_unlock(&self->rename_lock);
    return r;
}

/* Gives the newest frame once one is due, and NULL when it is time to stop. Takes over `failed`,
 * which may be NULL, and gives that again where there is no newer one. */
static Frame *await_frame(Snapshot *self, Frame *failed)
{
    Frame *frame = NULL;

    pthread_mutex_lock(&self->lock);
    for (;;) {
        bool is_due = now_nsec() >= self->due;
        struct timespec due = to_timespec(self->due);

        if (is_due)
            frame = frame_queue_pop(&self->queue) ?: self->discarded ? NULL : TAKE_PTR(failed);
        if (frame || self->stopping)
            break;
        if (is_due)
            pthread_cond_wait(&self->changed, &self->lock);
        else
            pthread_cond_timedwait(&self->changed, &self->lock, &due);
    }
    self->discarded = false;
    self->writing_since = now_nsec();
    pthread_mutex_unlock(&self->lock);

    frame_unref(failed);
    return frame;
}

/* `failure` may be empty. Returns whether to go on. */
static bool finish_frame(Snapshot *self, const Frame *frame, const Error *failure)
{
    double interval = frame->stamp.filler ? 0 : self->settings.interval;

    if (strcmp(failure->message, self->failure.message) != 0) {
        if (failure->message[0])
            log_error("%s", failure->message);
        else
            log_info("now writing to %s", self->settings.file);
    }

    pthread_mutex_lock(&self->lock);
    if (failure->message[0] || self->discarded)
        interval = self->discarded ? 0 : RETRY_SEC;
    self->failure = *failure;
    self->due = self->writing_since + (int64_t)(interval * (double)NSEC_PER_SEC);
    self->writing_since = 0;
    bool stopping = self->stopping;
    pthread_mutex_unlock(&self->lock);
    return !stopping;
}

static void *write_frames(void *argument)
{
    Snapshot *self = argument;
    Frame *frame = NULL;

    log_set_camera(self->camera);
    for (bool more = true; more && (frame = await_frame(self, frame));) {
        Error error, failure = {0};

        int r = replace_file(self, frame, &error);
        if (r < 0)
            error_set(&failure, r, "no snapshot in %s: %s", self->settings.file, error.message);
        more = finish_frame(self, frame, &failure);
        if (r >= 0)
            frame_unref(TAKE_PTR(frame));
    }
    frame_unref(frame);
    log_set_camera(NULL);
    snapshot_unref(self);
    return NULL;
}

/* The same filler comes several times a second, and is written once. */
static void put(Sink *sink, Frame *frame)
{
    Snapshot *self = self_of(sink);

    if (frame == self->filler)
        return;

    frame_unref(self->filler);
    self->filler = frame->stamp.filler ? frame_ref(frame) : NULL;
    frame_queue_push(&self->queue, frame);

    pthread_mutex_lock(&self->lock);
    if (now_nsec() >= self->due)
        pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* For the functions of pthread that know only the wall clock. */
static struct timespec patience_ends(Snapshot *self)
{
    struct timespec now;

    pthread_mutex_lock(&self->lock);
    int64_t left = self->writing_since ? self->writing_since + PATIENCE - now_nsec() : PATIENCE;
    pthread_mutex_unlock(&self->lock);

    clock_gettime(CLOCK_REALTIME, &now);
    return to_timespec(now.tv_sec * NSEC_PER_SEC + now.tv_nsec + MAX(left, 0));
}

static void discard(Sink *sink)
{
    Snapshot *self = self_of(sink);

    frame_unref(TAKE_PTR(self->filler));
    frame_queue_clear(&self->queue);

    pthread_mutex_lock(&self->lock);
    self->discarded = true;
    self->due = 0;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);

    /* A rename that has begun cannot be taken back. */
    struct timespec until = patience_ends(self);
    if (pthread_mutex_timedlock(&self->rename_lock, &until) == 0)
        pthread_mutex_unlock(&self->rename_lock);
}

static bool has_problem(Sink *sink, Error *ret)
{
    Snapshot *self = self_of(sink);

    pthread_mutex_lock(&self->lock);
    if (self->writing_since && now_nsec() - self->writing_since > STALL_SEC * NSEC_PER_SEC)
        error_set(ret, -ETIMEDOUT, "no snapshot in %s: writing has taken over %d s",
                  self->settings.file, STALL_SEC);
    else
        *ret = self->failure;
    pthread_mutex_unlock(&self->lock);
    return ret->message[0];
}

static void free_sink(Sink *sink)
{
    Snapshot *self = self_of(sink);

    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);

    struct timespec until = patience_ends(self);
    if (pthread_timedjoin_np(self->thread, NULL, &until) != 0) {
        self->discarded = true;
        pthread_detach(self->thread);
    }
    frame_unref(self->filler);
    snapshot_unref(self);
}

int snapshot_sink_new(const SnapshotSettings *settings, const char *camera, Sink **ret,
                      Error *error)
{
    static const SinkOps ops = {
        .put = put, .discard = discard, .has_problem = has_problem, .free = free_sink};

    Snapshot *self = malloc(sizeof(*self));
    if (!self)
        return error_oom(error);

    *self = (Snapshot){
        .sink = {&ops, .port = {.use = PORT_SINK, .view = VIEW_RESULT}},
        .settings = *settings,
        .n_refs = 2,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .rename_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    snprintf(self->camera, sizeof(self->camera), "%s", camera);
    frame_queue_init(&self->queue, 1, -1);
    monotonic_cond_init(&self->changed);

    int r = -pthread_create(&self->thread, NULL, write_frames, self);
    if (r < 0) {
        self->n_refs = 1;
        snapshot_unref(self);
        return error_set_errno(error, r, "cannot start the snapshot thread");
    }

    *ret = &self->sink;
    return 0;
}

bool snapshot_sink_suits(const Sink *sink, const SnapshotSettings *settings, const char *camera)
{
    const Snapshot *self = self_of(sink);

    return strcmp(self->settings.file, settings->file) == 0 &&
           self->settings.interval == settings->interval && strcmp(self->camera, camera) == 0;
}
