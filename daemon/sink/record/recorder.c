#include "sink/record/recorder.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "compiler/privacy.h"
#include "sink/record/writer.h"

/* Of the two seconds that a power cut may cost, this leaves one to the encoder and the disk. */
#define SYNC_INTERVAL NSEC_PER_SEC
#define STALL_TIME (5 * NSEC_PER_SEC)
#define NSEC_PER_DAY (86400 * NSEC_PER_SEC)
#define BYTES_PER_GB 1e9

struct Recorder {
    char folder[PATH_MAX], camera[NAME_SIZE];
    atomic_int n_refs; /* the owner's and the thread's */

    /* The thread's own. */
    RecordWriter writer;
    bool warned_of_memory;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Backlog backlog;
    RecordLimits limits;
    uint64_t patches;
    FrameStamp discarded; /* when that last was, and the patches until then */
    RecordCounters counters;
    int64_t busy_since;    /* or 0 */
    Error problem, logged; /* both may be empty */
    bool is_stopping, has_stopped;
};

static void recorder_unref(Recorder *self)
{
    if (atomic_fetch_sub(&self->n_refs, 1) > 1)
        return;

    backlog_done(&self->backlog);
    pthread_cond_destroy(&self->changed);
    free(self);
}

/* These three need the lock. */

static bool may_record(const Recorder *self, const FrameStamp *stamp)
{
    return !stamp->filler && privacy_allows(self->patches, stamp->patches) &&
           (stamp->captured > self->discarded.captured ||
            stamp->patches != self->discarded.patches);
}

static bool has_stalled(const Recorder *self)
{
    return self->busy_since && now_nsec() - self->busy_since > STALL_TIME;
}

/* Returns whether it differs from what was last logged. */
static bool find_problem(Recorder *self, Error *ret)
{
    if (has_stalled(self) || self->backlog.overflows)
        error_set(ret, -ETIMEDOUT, "cannot record to %s: the disk has stalled, or is too slow",
                  self->folder);
    else
        *ret = self->problem;

    if (strcmp(ret->message, self->logged.message) == 0)
        return false;
    self->logged = *ret;
    return true;
}

bool recorder_has_problem(Recorder *self, Error *ret)
{
    pthread_mutex_lock(&self->lock);
    bool is_new = find_problem(self, ret);
    pthread_mutex_unlock(&self->lock);

    if (is_new && ret->message[0])
        log_error("%s", ret->message);
    else if (is_new)
        log_info("now recording to %s", self->folder);
    return ret->message[0];
}

static bool take_batch(Recorder *self, int64_t now, Batch *ret)
{
    pthread_mutex_lock(&self->lock);
    self->busy_since = now_nsec();
    self->writer.folder.limits = self->limits;
    bool has_one = backlog_take(&self->backlog, now, ret);
    pthread_mutex_unlock(&self->lock);
    return has_one;
}

/* The patches may have changed while the disk was waited for. */
static bool may_still_record(Recorder *self, const Batch *batch)
{
    pthread_mutex_lock(&self->lock);
    bool may = may_record(self, &batch->packets[0]->stamp);
    pthread_mutex_unlock(&self->lock);
    return may;
}

static void write_batch(Recorder *self, const Batch *batch)
{
    bool is_written = batch->count > 0 && record_writer_prepare(&self->writer, batch) &&
                      may_still_record(self, batch) && record_writer_write(&self->writer, batch);

    if (!is_written || batch->ends_run)
        record_writer_end_file(&self->writer);

    pthread_mutex_lock(&self->lock);
    *(is_written ? &self->counters.written : &self->counters.lost) += (uint64_t)batch->count;
    pthread_mutex_unlock(&self->lock);
}

static void write_backlog(Recorder *self, int64_t now)
{
    Batch batch;

    for (; take_batch(self, now, &batch); batch_done(&batch))
        write_batch(self, &batch);
}

static void report(Recorder *self)
{
    Error logged;

    pthread_mutex_lock(&self->lock);
    self->busy_since = 0;
    self->counters.stored = (uint64_t)record_writer_stored(&self->writer);
    record_writer_problem(&self->writer, &self->problem);
    bool keeps_too_few = self->backlog.keeps_too_few;
    pthread_mutex_unlock(&self->lock);

    recorder_has_problem(self, &logged);
    if (keeps_too_few && !self->warned_of_memory)
        log_warning("clips will start late, since `before` takes over %zu MiB; lower it, or the "
                    "bitrate",
                    MAX_KEPT_BYTES >> 20);
    self->warned_of_memory = keeps_too_few;
}

/* Returns the flag, once it is set or the time has come. It needs the lock. */
static bool await_flag(Recorder *self, const bool *flag, int64_t deadline)
{
    struct timespec until = to_timespec(deadline);

    while (!*flag && pthread_cond_timedwait(&self->changed, &self->lock, &until) == 0)
        continue;
    return *flag;
}

static void *run(void *argument)
{
    Recorder *self = argument;

    log_set_camera(self->camera);
    for (bool is_stopping = false; !is_stopping;) {
        int64_t now = now_nsec();

        write_backlog(self, now);
        record_writer_flush(&self->writer);
        report(self);

        pthread_mutex_lock(&self->lock);
        is_stopping = await_flag(self, &self->is_stopping, now + SYNC_INTERVAL);
        pthread_mutex_unlock(&self->lock);
    }
    write_backlog(self, NEVER);
    record_writer_done(&self->writer);
    log_set_camera(NULL);

    pthread_mutex_lock(&self->lock);
    self->has_stopped = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    recorder_unref(self);
    return NULL;
}

int recorder_new(const RecordSettings *settings, const char *camera, uint64_t patches,
                 Recorder **ret, Error *error)
{
    pthread_t thread;

    Recorder *self = malloc(sizeof(*self));
    if (!self)
        return error_oom(error);

    *self = (Recorder){.n_refs = 2,
                       .writer.folder = {.path = self->folder, .camera = self->camera},
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy(self->folder, settings->folder, sizeof(self->folder));
    snprintf(self->camera, sizeof(self->camera), "%s", camera);
    monotonic_cond_init(&self->changed);
    recorder_configure(self, settings, patches);

    int r = -pthread_create(&thread, NULL, run, self);
    if (r < 0) {
        self->n_refs = 1;
        recorder_unref(self);
        return error_set_errno(error, r, "cannot start a thread");
    }

    pthread_detach(thread);
    *ret = self;
    return 0;
}

void recorder_free(Recorder *self, int64_t patience)
{
    if (!self)
        return;

    pthread_mutex_lock(&self->lock);
    /* Its thread may never come back for these. */
    bool is_lost = has_stalled(self);
    if (is_lost)
        backlog_clear(&self->backlog);

    backlog_put(&self->backlog, NULL);
    self->is_stopping = true;
    pthread_cond_broadcast(&self->changed);
    await_flag(self, &self->has_stopped, now_nsec() + (is_lost ? 0 : patience));
    pthread_mutex_unlock(&self->lock);
    recorder_unref(self);
}

bool recorder_suits(const Recorder *self, const RecordSettings *settings, const char *camera)
{
    return strcmp(self->folder, settings->folder) == 0 && strcmp(self->camera, camera) == 0;
}

void recorder_configure(Recorder *self, const RecordSettings *settings, uint64_t patches)
{
    pthread_mutex_lock(&self->lock);
    self->patches = patches;
    self->limits = (RecordLimits){llround(settings->max_days * (double)NSEC_PER_DAY),
                                  llround(settings->max_gb * BYTES_PER_GB)};
    backlog_configure(&self->backlog, settings);
    pthread_mutex_unlock(&self->lock);
}

Phrase recorder_describe(const Recorder *self)
{
    return phrase("%s/%s-*.mp4", self->folder, self->camera);
}

void recorder_put(Recorder *self, Packet *packet)
{
    pthread_mutex_lock(&self->lock);
    backlog_put(&self->backlog, packet && may_record(self, &packet->stamp) ? packet : NULL);
    pthread_mutex_unlock(&self->lock);
}

void recorder_discard(Recorder *self)
{
    pthread_mutex_lock(&self->lock);
    self->discarded = (FrameStamp){.captured = now_nsec(), .patches = self->patches};
    backlog_clear(&self->backlog);
    pthread_mutex_unlock(&self->lock);
}

void recorder_begin_clip(Recorder *self, int64_t captured)
{
    pthread_mutex_lock(&self->lock);
    backlog_begin_clip(&self->backlog, captured);
    pthread_mutex_unlock(&self->lock);
}

void recorder_end_clip(Recorder *self, int64_t captured)
{
    pthread_mutex_lock(&self->lock);
    backlog_end_clip(&self->backlog, captured);
    pthread_mutex_unlock(&self->lock);
}

void recorder_collect(Recorder *self, RecordCounters *total)
{
    pthread_mutex_lock(&self->lock);
    total->written += self->counters.written;
    total->lost += self->counters.lost + self->backlog.n_lost;
    total->stored = self->counters.stored;
    self->counters.written = self->counters.lost = self->backlog.n_lost = 0;
    pthread_mutex_unlock(&self->lock);
}
