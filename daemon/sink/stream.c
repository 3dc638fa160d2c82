#include "sink/stream.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "media/results-line.h"
#include "sink/jpeg.h"

/* Of the parts that nobody holds, beyond the one that is filled next. */
#define MAX_SPARE_BYTES (8 << 20)

/* Parts are reused, and each viewer holds at most one, so their number has a bound. */
typedef struct PooledPart {
    Part part;
    size_t capacity, touched; /* the second is the most that it has held, and so takes up */
    int n_holders;
    struct PooledPart *next;
} PooledPart;

typedef struct Slot {
    ImageBuffer frame;
    Backend *backend;  /* keeps the frame's memory alive */
    Buffer jpeg;       /* unless it is empty, it stands in for the frame */
    ResultsCopy found; /* all that VIEW_EVENTS has */
    FrameStamp stamp;
    StreamSettings settings;
} Slot;

struct Stream {
    char camera[NAME_SIZE];
    int view;
    int fd;
    atomic_int n_sharers;
    _Atomic int64_t demand;

    pthread_t thread;
    bool running;
    JpegEncoder encoder;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* The worker fills one slot while the encoder may be reading the other. */
    Slot slots[2];
    int filling;
    bool pending, stopping;
    PooledPart *parts, *newest;
    StreamCounters counters;
    Error failure; /* may be empty */
};

static bool is_spare(const Stream *stream, const PooledPart *pooled)
{
    return pooled->n_holders == 0 && pooled != stream->newest;
}

static void remove_part(PooledPart **link)
{
    PooledPart *pooled = *link;

    *link = pooled->next;
    free(pooled->part.data);
    free(pooled);
}

static void trim_spares(const Stream *stream, PooledPart **link)
{
    size_t kept = 0;

    while (*link) {
        size_t size = is_spare(stream, *link) ? (*link)->touched : 0;

        if (kept + size > MAX_SPARE_BYTES) {
            remove_part(link);
        } else {
            kept += size;
            link = &(*link)->next;
        }
    }
}

/* Called with the lock held. */
static PooledPart *claim_part(Stream *stream)
{
    PooledPart **link = &stream->parts;

    while (*link && !is_spare(stream, *link))
        link = &(*link)->next;
    if (*link)
        trim_spares(stream, &(*link)->next);
    else
        *link = calloc(1, sizeof(**link));
    return *link;
}

static size_t part_capacity(const Stream *stream, const Slot *slot)
{
    if (stream->view == VIEW_EVENTS)
        return results_line_capacity(&slot->found.results);
    return slot->jpeg.size ? slot->jpeg.capacity : jpeg_capacity(&slot->frame.image.spec);
}

static int encode(Stream *stream, const Slot *slot, PooledPart *pooled, Error *error)
{
    size_t capacity = part_capacity(stream, slot);
    Part *part = &pooled->part;

    if (pooled->capacity < capacity) {
        free(part->data);
        part->data = malloc(capacity);
        pooled->capacity = part->data ? capacity : 0;
    }
    if (!part->data)
        return error_oom(error);

    part->stamp = slot->stamp;
    part->time = unix_seconds(slot->stamp.captured);
    if (slot->jpeg.size) {
        part->size = slot->jpeg.size;
        memcpy(part->data, slot->jpeg.data, part->size);
        return 0;
    }
    if (stream->view != VIEW_EVENTS)
        return jpeg_encode(&stream->encoder, &slot->frame.image, &slot->settings, part->data,
                           &part->size, error);

    ResultsHeading heading = {stream->camera, slot->stamp.sequence, part->time};
    part->size = results_format(&slot->found.results, &heading, (char *)part->data);
    return 0;
}

/* Called, and returns, with the lock held. */
static void encode_pending(Stream *stream)
{
    const Slot *slot = &stream->slots[stream->filling];
    PooledPart *pooled = claim_part(stream);
    int64_t began = now_nsec();
    Error error;

    stream->filling = !stream->filling;
    stream->pending = false;

    pthread_mutex_unlock(&stream->lock);
    int r = pooled ? encode(stream, slot, pooled, &error) : error_oom(&error);
    if (r < 0)
        stream_fail(stream, &error);
    pthread_mutex_lock(&stream->lock);
    if (r < 0 || !pooled)
        return;

    if (stream->view != VIEW_EVENTS && !slot->stamp.filler && !slot->jpeg.size)
        histogram_add(&stream->counters.encoding, now_nsec() - began);
    stream->failure.message[0] = '\0';
    pooled->touched = MAX(pooled->touched, pooled->part.size);
    pooled->part.serial = stream->newest ? stream->newest->part.serial + 1 : 1;
    stream->newest = pooled;
    eventfd_write(stream->fd, 1);
}

static void *run_encoder(void *argument)
{
    Stream *stream = argument;

    log_set_camera(stream->camera);
    pthread_mutex_lock(&stream->lock);
    while (!stream->stopping) {
        if (stream->pending)
            encode_pending(stream);
        else
            pthread_cond_wait(&stream->changed, &stream->lock);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

int stream_new(const char *camera, int view, Stream **ret, Error *error)
{
    _cleanup_(stream_freep) Stream *stream = malloc(sizeof(*stream));
    if (!stream)
        return error_oom(error);

    *stream = (Stream){
        .view = view,
        .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .demand = NEVER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    snprintf(stream->camera, sizeof(stream->camera), "%s", camera);

    int r = stream->fd < 0 ? -errno : -pthread_create(&stream->thread, NULL, run_encoder, stream);
    if (r < 0)
        return error_set_errno(error, r, "cannot start an encoder");

    stream->running = true;
    *ret = TAKE_PTR(stream);
    return 0;
}

Stream *stream_share(Stream *stream)
{
    if (stream)
        atomic_fetch_add(&stream->n_sharers, 1);
    return stream;
}

void stream_free(Stream *stream)
{
    if (!stream || atomic_fetch_sub(&stream->n_sharers, 1) > 0)
        return;

    if (stream->running) {
        pthread_mutex_lock(&stream->lock);
        stream->stopping = true;
        pthread_cond_signal(&stream->changed);
        pthread_mutex_unlock(&stream->lock);
        pthread_join(stream->thread, NULL);
    }

    while (stream->parts)
        remove_part(&stream->parts);
    for (size_t i = 0; i < ELEMENTSOF(stream->slots); i++) {
        image_buffer_done(&stream->slots[i].frame);
        buffer_done(&stream->slots[i].jpeg);
        results_copy_done(&stream->slots[i].found);
        backend_unref(stream->slots[i].backend);
    }
    jpeg_encoder_done(&stream->encoder);
    closep(&stream->fd);
    free(stream);
}

int stream_view(const Stream *stream)
{
    return stream->view;
}

bool stream_wants(const Stream *stream, int64_t captured)
{
    return captured >= stream->demand;
}

static Slot *claim_slot(Stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->counters.unencoded += stream->pending && stream->view != VIEW_EVENTS;
    stream->pending = false;
    Slot *slot = &stream->slots[stream->filling];
    pthread_mutex_unlock(&stream->lock);

    slot->jpeg.size = 0;
    return slot;
}

int stream_begin_jpeg(Stream *stream, const Buffer *jpeg, Error *error)
{
    Slot *slot = claim_slot(stream);

    int r = buffer_reserve(&slot->jpeg, jpeg->size, error);
    if (r < 0)
        return r;

    memcpy(slot->jpeg.data, jpeg->data, jpeg->size);
    slot->jpeg.size = jpeg->size;
    return 0;
}

int stream_begin_results(Stream *stream, const Results *results, Error *error)
{
    return results_copy(&claim_slot(stream)->found, results, error);
}

int stream_begin(Stream *stream, Backend *backend, const ImageSpec *spec, Image *ret, Error *error)
{
    Slot *slot = claim_slot(stream);

    int r = image_buffer_ensure(&slot->frame, backend ? backend->output_memory : &heap_memory, spec,
                                error);
    if (r < 0)
        return r;

    Backend *previous = slot->backend;
    slot->backend = backend_ref(backend);
    backend_unref(previous);
    *ret = slot->frame.image;
    return 0;
}

void stream_commit(Stream *stream, const FrameStamp *stamp, const StreamSettings *settings)
{
    pthread_mutex_lock(&stream->lock);
    stream->slots[stream->filling].stamp = *stamp;
    stream->slots[stream->filling].settings = *settings;
    stream->pending = true;
    pthread_cond_signal(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

void stream_fail(Stream *stream, const Error *error)
{
    log_error("no frame for viewers: %s", error->message);
    pthread_mutex_lock(&stream->lock);
    error_set(&stream->failure, -EIO, "no frame for viewers: %s", error->message);
    pthread_mutex_unlock(&stream->lock);
}

bool stream_has_failed(Stream *stream, Error *ret)
{
    pthread_mutex_lock(&stream->lock);
    bool failed = stream->failure.message[0];
    if (failed)
        *ret = stream->failure;
    pthread_mutex_unlock(&stream->lock);
    return failed;
}

void stream_collect(Stream *stream, StreamCounters *total)
{
    pthread_mutex_lock(&stream->lock);
    histogram_merge(&total->encoding, &stream->counters.encoding);
    total->unencoded += stream->counters.unencoded;
    total->sent += stream->counters.sent;
    total->unsent += stream->counters.unsent;
    stream->counters = (StreamCounters){0};
    pthread_mutex_unlock(&stream->lock);
}

int stream_fd(const Stream *stream)
{
    return stream->fd;
}

void stream_acknowledge(const Stream *stream)
{
    eventfd_t count;

    eventfd_read(stream->fd, &count);
}

void stream_set_demand(Stream *stream, int64_t from)
{
    stream->demand = from;
}

const Part *stream_take(Stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    PooledPart *newest = stream->newest;
    if (newest)
        newest->n_holders++;
    pthread_mutex_unlock(&stream->lock);
    return newest ? &newest->part : NULL;
}

void stream_give_back(Stream *stream, const Part *part)
{
    if (!part)
        return;

    pthread_mutex_lock(&stream->lock);
    CONTAINER_OF(part, PooledPart, part)->n_holders--;
    pthread_mutex_unlock(&stream->lock);
}

void stream_count_sent(Stream *stream, uint64_t passed_over)
{
    pthread_mutex_lock(&stream->lock);
    stream->counters.sent++;
    stream->counters.unsent += passed_over;
    pthread_mutex_unlock(&stream->lock);
}
