#include "sink/snapshot.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/replace.h"
#include "codec/file.h"
#include "cpu/cpu.h"

#define RETRY_SEC 1.0
/* A write that takes longer is to a disk or mount that has stalled. */
#define STALL_SEC 10

struct Snapshot {
    SnapshotSettings settings;
    char camera[NAME_SIZE];
    const ImageCodec *codec;
    Pipeline *converter;
    ImageBuffer converted;
    int timer; /* armed only while the thread has nothing to do */

    pthread_t thread;
    bool running;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool pending, stopping;
    ImageBuffer frame; /* the thread's while `pending` */
    bool filler;       /* likewise */
    int64_t put_at;
    Error failure; /* of the last picture; may be empty */

    /* Apart from `lock`, since it is held while the file is renamed. */
    pthread_mutex_t rename_lock;
    atomic_bool discarded;
};

static int replace_file(Snapshot *snapshot, Error *error)
{
    _cleanup_(replacement_abort) Replacement replacement = {0};
    const Image *picture = &snapshot->converted.image;

    int r = pipeline_run(snapshot->converter, &snapshot->frame.image, picture, error);
    if (r >= 0)
        r = replacement_begin(&replacement, snapshot->settings.file, 0, error);
    if (r >= 0)
        r = image_write(snapshot->codec, picture, replacement.file, error);
    if (r < 0)
        return r;

    pthread_mutex_lock(&snapshot->rename_lock);
    r = snapshot->discarded ? 0 : replacement_commit(&replacement, error);
    pthread_mutex_unlock(&snapshot->rename_lock);
    return r;
}

/* Called with the lock held. */
static void ask_for_picture(Snapshot *snapshot, int64_t when)
{
    struct itimerspec due = {.it_value = {when / NSEC_PER_SEC, when % NSEC_PER_SEC}};

    snapshot->pending = false;
    timerfd_settime(snapshot->timer, TFD_TIMER_ABSTIME, &due, NULL);
}

/* Returns false when it is time to stop. */
static bool await_picture(Snapshot *snapshot)
{
    pthread_mutex_lock(&snapshot->lock);
    while (!snapshot->pending && !snapshot->stopping)
        pthread_cond_wait(&snapshot->changed, &snapshot->lock);
    bool pending = snapshot->pending;
    pthread_mutex_unlock(&snapshot->lock);
    return pending;
}

/* `failure` may be empty. */
static void finish_picture(Snapshot *snapshot, const Error *failure)
{
    const SnapshotSettings *settings = &snapshot->settings;
    double interval = snapshot->filler ? 0 : settings->interval;

    if (strcmp(failure->message, snapshot->failure.message) != 0) {
        if (failure->message[0])
            log_error("%s", failure->message);
        else
            log_info("now writing to %s", settings->file);
    }

    pthread_mutex_lock(&snapshot->lock);
    if (failure->message[0] || snapshot->discarded)
        interval = snapshot->discarded ? 0 : RETRY_SEC;
    snapshot->failure = *failure;
    ask_for_picture(snapshot, snapshot->put_at + (int64_t)(interval * (double)NSEC_PER_SEC));
    pthread_mutex_unlock(&snapshot->lock);
}

static void *write_pictures(void *argument)
{
    Snapshot *snapshot = argument;

    log_set_camera(snapshot->camera);
    while (await_picture(snapshot)) {
        Error error, failure = {0};

        int r = replace_file(snapshot, &error);
        if (r < 0)
            error_set(&failure, r, "no snapshot in %s: %s", snapshot->settings.file, error.message);
        finish_picture(snapshot, &failure);
    }
    return NULL;
}

static int prepare_frames(Snapshot *snapshot, const ImageSpec *spec, Error *error)
{
    bool colour = spec->format->model != MODEL_GREY;

    int r = cpu_converter_new(spec, image_codec_format(snapshot->codec, colour),
                              &snapshot->converter, error);
    if (r < 0)
        return r;

    r = image_buffer_init(&snapshot->frame, &heap_memory, spec, 0, error);
    if (r < 0)
        return r;
    return image_buffer_init(&snapshot->converted, &heap_memory,
                             pipeline_output(snapshot->converter), 0, error);
}

int snapshot_new(const SnapshotSettings *settings, const char *camera, const ImageSpec *spec,
                 Snapshot **ret, Error *error)
{
    _cleanup_(snapshot_freep) Snapshot *snapshot = malloc(sizeof(*snapshot));
    if (!snapshot)
        return error_oom(error);

    *snapshot = (Snapshot){
        .settings = *settings,
        .codec = image_codec_for_path(settings->file),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .rename_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    snprintf(snapshot->camera, sizeof(snapshot->camera), "%s", camera);
    if (snapshot->timer < 0)
        return error_set_errno(error, -errno, "cannot create the snapshot timer");
    if (!snapshot->codec)
        return error_set(error, -EINVAL, "%s must end in .jpg, .png, .pgm or .ppm", settings->file);

    int r = prepare_frames(snapshot, spec, error);
    if (r < 0)
        return r;

    ask_for_picture(snapshot, now_nsec());
    r = -pthread_create(&snapshot->thread, NULL, write_pictures, snapshot);
    if (r < 0)
        return error_set_errno(error, r, "cannot start the snapshot thread");

    snapshot->running = true;
    *ret = TAKE_PTR(snapshot);
    return 0;
}

static void raise_flag(Snapshot *snapshot, bool *flag)
{
    pthread_mutex_lock(&snapshot->lock);
    *flag = true;
    pthread_cond_signal(&snapshot->changed);
    pthread_mutex_unlock(&snapshot->lock);
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;

    if (snapshot->running) {
        raise_flag(snapshot, &snapshot->stopping);
        pthread_join(snapshot->thread, NULL);
    }
    closep(&snapshot->timer);
    image_buffer_done(&snapshot->frame);
    image_buffer_done(&snapshot->converted);
    pipeline_freep(&snapshot->converter);
    free(snapshot);
}

int snapshot_fd(const Snapshot *snapshot)
{
    return snapshot->timer;
}

bool snapshot_put(Snapshot *snapshot, const Image *image, bool filler)
{
    uint64_t expirations;

    if (read(snapshot->timer, &expirations, sizeof(expirations)) < 0)
        return false;

    pthread_mutex_lock(&snapshot->lock);
    image_copy(image, &snapshot->frame.image);
    snapshot->filler = filler;
    snapshot->discarded = false;
    snapshot->put_at = now_nsec();
    pthread_mutex_unlock(&snapshot->lock);
    raise_flag(snapshot, &snapshot->pending);
    return true;
}

void snapshot_discard(Snapshot *snapshot)
{
    pthread_mutex_lock(&snapshot->rename_lock);
    snapshot->discarded = true;
    pthread_mutex_unlock(&snapshot->rename_lock);

    pthread_mutex_lock(&snapshot->lock);
    if (!snapshot->pending)
        ask_for_picture(snapshot, now_nsec());
    pthread_mutex_unlock(&snapshot->lock);
}

bool snapshot_has_failed(Snapshot *snapshot, Error *ret)
{
    pthread_mutex_lock(&snapshot->lock);
    bool stalled = snapshot->pending && now_nsec() - snapshot->put_at > STALL_SEC * NSEC_PER_SEC;
    bool failed = snapshot->failure.message[0];
    if (stalled)
        error_set(ret, -ETIMEDOUT, "no snapshot in %s: writing has taken over %d s",
                  snapshot->settings.file, STALL_SEC);
    else if (failed)
        *ret = snapshot->failure;
    pthread_mutex_unlock(&snapshot->lock);
    return stalled || failed;
}
