/* Decodes the frames of a source that gives JPEG. A thread drains that source and decodes, while
 * the user works on the frame before. */
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "codec/jpeg-decode.h"
#include "source/kinds.h"

typedef struct Slot {
    Buffer jpeg; /* completed */
    JpegLayout layout;
    int64_t captured;
    ImageBuffer frame;
    Image image; /* the frame's, or only a spec where the JPEG was just verified */
} Slot;

/* What the thread has to tell, besides frames. */
typedef struct News {
    SourceCounters counters;
    char damage[DAMAGE_SIZE];
    int failure;
    Error error;
} News;

typedef struct MjpegSource {
    Source source;
    HostMemory *memory;
    JpegRules rules;

    pthread_t thread;
    bool running;
    int stop_fd;
    News fresh; /* the thread's own, which `inner` counts into */

    pthread_mutex_t inner_lock;
    Source *inner;

    pthread_mutex_t lock;
    Slot slots[3], *filling, *ready, *taken;
    bool is_ready, jpeg_suffices;
    News news;
} MjpegSource;

static void swap_slots(Slot **a, Slot **b)
{
    Slot *first = *a;

    *a = *b;
    *b = first;
}

static void move_counters(SourceCounters *from, SourceCounters *to)
{
    to->skipped += from->skipped;
    to->damaged += from->damaged;
    to->missed += from->missed;
    to->with_filler += from->with_filler;
    *from = (SourceCounters){0};
}

static void move_damage(char from[static DAMAGE_SIZE], char to[static DAMAGE_SIZE])
{
    if (from[0])
        memcpy(to, from, DAMAGE_SIZE);
    from[0] = '\0';
}

static void note_damage(MjpegSource *self, const Error *error)
{
    snprintf(self->fresh.damage, DAMAGE_SIZE, "%.*s", DAMAGE_SIZE - 1, error->message);
}

static bool is_sound(MjpegSource *self, const Image *payload, JpegLayout *ret)
{
    const Plane *plane = &payload->planes[0];
    Error error;

    int r = jpeg_check(plane->data, plane->row_bytes, &self->rules, ret, &error);
    if (r < 0)
        note_damage(self, &error);
    return r >= 0;
}

static bool accept_payload(void *context, const Image *payload)
{
    JpegLayout layout;

    return is_sound(context, payload, &layout);
}

/* Leaves the slot's JPEG empty for a damaged frame. */
static int copy_payload(MjpegSource *self, const Image *payload, Slot *slot, Error *error)
{
    JpegLayout layout;

    if (!is_sound(self, payload, &layout)) {
        self->fresh.counters.damaged++;
        return 0;
    }

    int r = buffer_reserve(&slot->jpeg, layout.end + JPEG_COMPLETION_SIZE, error);
    if (r < 0)
        return r;

    slot->jpeg.size = jpeg_complete(payload->planes[0].data, &layout, slot->jpeg.data);
    slot->layout = (JpegLayout){.end = slot->jpeg.size, .spec = layout.spec};
    slot->captured = self->inner->captured;
    return 0;
}

/* Returns 1 if the source had a frame. The driver has its buffer back before the decoding. */
static int fetch(MjpegSource *self, Slot *slot, Error *error)
{
    const Image *payload;

    slot->jpeg.size = 0;
    int r = source_take(self->inner, &payload, error);
    if (r <= 0)
        return r;

    r = copy_payload(self, payload, slot, error);
    if (r < 0)
        return r;
    r = source_give_back(self->inner, error);
    return r < 0 ? r : 1;
}

/* Empties the slot's JPEG if it is damaged. */
static int decode(MjpegSource *self, Slot *slot, Error *error)
{
    pthread_mutex_lock(&self->lock);
    bool verify = self->jpeg_suffices;
    pthread_mutex_unlock(&self->lock);

    int r = verify ? jpeg_verify(slot->jpeg.data, &slot->layout, error)
                   : jpeg_decode(slot->jpeg.data, &slot->layout, self->memory, &slot->frame, error);
    slot->image = verify ? (Image){.spec = slot->layout.spec} : slot->frame.image;
    self->fresh.counters.with_filler += r > 0;
    if (r < 0)
        slot->jpeg.size = 0;
    if (r != -EBADMSG)
        return MIN(r, 0);

    note_damage(self, error);
    self->fresh.counters.damaged++;
    return 0;
}

static void hand_over(MjpegSource *self)
{
    bool has_frame = self->filling->jpeg.size > 0;
    News *fresh = &self->fresh;

    if (!has_frame && !fresh->counters.damaged && !fresh->failure)
        return;

    pthread_mutex_lock(&self->lock);
    if (has_frame) {
        fresh->counters.skipped += self->is_ready;
        swap_slots(&self->filling, &self->ready);
        self->is_ready = true;
    }
    move_counters(&fresh->counters, &self->news.counters);
    move_damage(fresh->damage, self->news.damage);
    if (fresh->failure) {
        self->news.failure = fresh->failure;
        self->news.error = fresh->error;
    }
    eventfd_write(self->source.fd, 1);
    pthread_mutex_unlock(&self->lock);
}

/* Returns 1 where the source may hold another frame, which its descriptor need not show. */
static int advance(MjpegSource *self, short events, Error *error)
{
    Slot *slot = self->filling;

    pthread_mutex_lock(&self->inner_lock);
    int fetched = fetch(self, slot, error);
    pthread_mutex_unlock(&self->inner_lock);

    int r = slot->jpeg.size > 0 ? decode(self, slot, error) : 0;
    if (r < 0)
        return r;
    if (fetched == 0 && (events & (POLLERR | POLLNVAL)))
        return error_set(error, -EIO, "%s has stopped streaming", self->source.name);
    return fetched;
}

static void *run_decoder(void *argument)
{
    MjpegSource *self = argument;

    for (int r = 0; r >= 0;) {
        struct pollfd fds[] = {{self->stop_fd, POLLIN, 0}, source_pollfd(self->inner)};

        if (poll(fds, ELEMENTSOF(fds), r > 0 ? 0 : -1) < 0)
            continue;
        if (fds[0].revents)
            break;

        r = advance(self, fds[1].revents, &self->fresh.error);
        self->fresh.failure = MIN(r, 0);
        hand_over(self);
    }
    return NULL;
}

/* Called with the lock held. Leaves the descriptor readable while there is more to take. */
static int take_news(MjpegSource *self, Error *error)
{
    Source *source = &self->source;
    const Image *image = &self->ready->image;
    eventfd_t count;

    move_counters(&self->news.counters, source->counters);
    move_damage(self->news.damage, source->damage);
    self->jpeg_suffices = source->jpeg_suffices;

    if (self->is_ready && !image_exists(image) && !source->jpeg_suffices) {
        source->counters->skipped++;
        self->is_ready = false;
    }
    source->size_is_guess &= !self->is_ready;
    if (self->is_ready && !image_spec_equal(&image->spec, &source->spec)) {
        source->spec = image->spec;
        return 0;
    }
    if (!self->news.failure)
        eventfd_read(source->fd, &count);
    if (!self->is_ready && self->news.failure)
        *error = self->news.error;
    if (!self->is_ready)
        return self->news.failure;

    swap_slots(&self->ready, &self->taken);
    self->is_ready = false;
    return 1;
}

static int mjpeg_take(Source *source, const Image **ret, Error *error)
{
    MjpegSource *self = CONTAINER_OF(source, MjpegSource, source);

    pthread_mutex_lock(&self->lock);
    int r = take_news(self, error);
    pthread_mutex_unlock(&self->lock);
    if (r <= 0)
        return r;

    source->captured = self->taken->captured;
    source->jpeg = &self->taken->jpeg;
    *ret = &self->taken->image;
    return 1;
}

static void copy_description(MjpegSource *self)
{
    Source *source = &self->source;

    source->fps = self->inner->fps;
    source->memory_path = self->inner->memory_path;
    source->raw_is_a_choice = self->inner->raw_is_a_choice;
    memcpy(source->name, self->inner->name, sizeof(source->name));
    memcpy(source->warning, self->inner->warning, sizeof(source->warning));
    memcpy(source->problems, self->inner->problems, sizeof(source->problems));
}

static int mjpeg_start(Source *source, Error *error)
{
    MjpegSource *self = CONTAINER_OF(source, MjpegSource, source);

    int r = source_start(self->inner, error);
    if (r < 0)
        return r;

    copy_description(self);
    self->jpeg_suffices = source->jpeg_suffices;
    r = -pthread_create(&self->thread, NULL, run_decoder, self);
    if (r < 0)
        return error_set_errno(error, r, "cannot start the JPEG decoder");

    self->running = true;
    return 0;
}

static void mjpeg_update_controls(Source *source, const SourceSettings *previous)
{
    MjpegSource *self = CONTAINER_OF(source, MjpegSource, source);

    pthread_mutex_lock(&self->inner_lock);
    source_update_controls(self->inner, previous);
    copy_description(self);
    pthread_mutex_unlock(&self->inner_lock);
}

static void mjpeg_free(Source *source)
{
    MjpegSource *self = CONTAINER_OF(source, MjpegSource, source);

    if (self->running) {
        eventfd_write(self->stop_fd, 1);
        pthread_join(self->thread, NULL);
        source->counters->skipped += self->is_ready;
        move_counters(&self->news.counters, source->counters);
        move_counters(&self->fresh.counters, source->counters);
    }

    source_free(self->inner);
    for (size_t i = 0; i < ELEMENTSOF(self->slots); i++) {
        buffer_done(&self->slots[i].jpeg);
        image_buffer_done(&self->slots[i].frame);
    }
    closep(&self->stop_fd);
    closep(&source->fd);
    free(self);
}

int mjpeg_source_wrap(Source **source, const SourceSettings *settings, HostMemory *memory,
                      Error *error)
{
    static const SourceOps source_ops = {.start = mjpeg_start,
                                         .take = mjpeg_take,
                                         .update_controls = mjpeg_update_controls,
                                         .free = mjpeg_free};
    Source *inner = *source;

    MjpegSource *self = malloc(sizeof(*self));
    if (!self)
        return error_oom(error);

    *self = (MjpegSource){
        .source = {.ops = &source_ops,
                   .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                   .spec = source_expected_spec(&inner->spec),
                   .decodes_jpeg = true,
                   .size_is_guess = !inner->spec.width},
        .memory = memory,
        .rules = {inner->spec.width, inner->spec.height, settings->allow_missing_eoi},
        .stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .inner_lock = PTHREAD_MUTEX_INITIALIZER,
        .inner = inner,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filling = &self->slots[0],
        .ready = &self->slots[1],
        .taken = &self->slots[2],
    };
    *source = &self->source;
    if (self->source.fd < 0 || self->stop_fd < 0)
        return error_set_errno(error, -errno, "cannot start the JPEG decoder");

    inner->counters = &self->fresh.counters;
    inner->accept = accept_payload;
    inner->accept_context = self;
    copy_description(self);
    return 0;
}
