#include "source/camera.h"

#include <errno.h>
#include <sys/eventfd.h>

typedef struct CameraSource {
    Source source;
    Subscription *subscription;
} CameraSource;

int camera_source_check(const Subscription *subscription, Error *error)
{
    if (subscription_status(subscription).state != LINK_AWAY)
        return 0;
    return error_set(error, -ENODATA, "camera %s, which feeds this one, has no signal",
                     subscription->name.camera);
}

/* A reader that has lost a frame is too slow for all of them, so it goes on with the newest. */
static Frame *take_frame(Subscription *subscription, SourceCounters *counters)
{
    int n_dropped = atomic_exchange(&subscription->n_dropped, 0);
    Frame *frame = frame_queue_pop(&subscription->queue);

    counters->skipped += (uint64_t)n_dropped;
    for (Frame *newer; n_dropped && (newer = frame_queue_pop(&subscription->queue));) {
        frame_unref(frame);
        frame = newer;
        counters->skipped++;
    }
    return frame;
}

static int camera_read(Source *source, _unused_ bool needs_pixels, Frame **ret,
                       _unused_ Error *error)
{
    Subscription *subscription = CONTAINER_OF(source, CameraSource, source)->subscription;
    eventfd_t count;

    eventfd_read(source->fd, &count);
    *ret = take_frame(subscription, source->counters);
    if (!frame_queue_is_empty(&subscription->queue))
        eventfd_write(source->fd, 1);
    source->fps = subscription_status(subscription).fps;
    return *ret != NULL;
}

static void camera_free(Source *source)
{
    free(CONTAINER_OF(source, CameraSource, source));
}

int camera_source_open(Subscription *subscription, SourceCounters *counters, Source **ret,
                       Error *error)
{
    static const SourceOps ops = {.read = camera_read, .free = camera_free};

    int r = camera_source_check(subscription, error);
    if (r < 0)
        return r;

    CameraSource *self = calloc(1, sizeof(*self));
    if (!self)
        return error_oom(error);

    Source *source = *ret = &self->source;
    self->subscription = subscription;
    source->ops = &ops;
    source->counters = counters;
    source->fd = subscription->queue.fd;
    source->fps = subscription_status(subscription).fps;
    snprintf(source->name, sizeof(source->name), "camera %s", subscription->name.camera);
    return 0;
}
