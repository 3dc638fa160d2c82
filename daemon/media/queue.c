#include "media/queue.h"

#include <sys/eventfd.h>

#include "base/clock.h"

/* A sender that is more frames behind than this is gone, and not worth waiting for. */
#define MAX_FRAMES_BEHIND 3

void frame_queue_init(FrameQueue *queue, int capacity, int fd)
{
    *queue = (FrameQueue){.lock = PTHREAD_MUTEX_INITIALIZER, .fd = fd, .capacity = capacity};
    monotonic_cond_init(&queue->changed);
}

void frame_queue_done(FrameQueue *queue)
{
    frame_queue_clear(queue);
    pthread_cond_destroy(&queue->changed);
}

static Frame *remove_oldest(FrameQueue *queue)
{
    if (queue->count == 0)
        return NULL;

    Frame *oldest = queue->frames[0];
    queue->count--;
    for (int i = 0; i < queue->count; i++)
        queue->frames[i] = queue->frames[i + 1];
    return oldest;
}

static Frame *find_newest(const FrameQueue *queue)
{
    return queue->count ? queue->frames[queue->count - 1] : NULL;
}

/* Frames are released outside the lock, since that may call a driver. */
bool frame_queue_push(FrameQueue *queue, Frame *frame)
{
    pthread_mutex_lock(&queue->lock);
    const Frame *previous = find_newest(queue);
    queue->interval = previous ? MAX(frame->stamp.captured - previous->stamp.captured, 0) : 0;

    Frame *dropped = queue->count == queue->capacity ? remove_oldest(queue) : NULL;
    queue->frames[queue->count++] = frame_ref(frame);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);

    if (queue->fd >= 0)
        eventfd_write(queue->fd, 1);
    frame_unref(dropped);
    return dropped != NULL;
}

void frame_queue_clear(FrameQueue *queue)
{
    for (Frame *frame; (frame = frame_queue_pop(queue));)
        frame_unref(frame);
}

bool frame_queue_is_empty(FrameQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool empty = queue->count == 0;
    pthread_mutex_unlock(&queue->lock);
    return empty;
}

void frame_queue_close(FrameQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

Frame *frame_queue_pop(FrameQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    Frame *frame = remove_oldest(queue);
    pthread_mutex_unlock(&queue->lock);
    return frame;
}

Frame *frame_queue_wait(FrameQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->count == 0 && !queue->closed)
        pthread_cond_wait(&queue->changed, &queue->lock);
    Frame *frame = remove_oldest(queue);
    pthread_mutex_unlock(&queue->lock);
    return frame;
}

Frame *frame_queue_newest(FrameQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    Frame *frame = frame_ref(find_newest(queue));
    pthread_mutex_unlock(&queue->lock);
    return frame;
}

/* By the sender's pace so far. */
static bool expects_nearer(const FrameQueue *queue, int64_t time, int64_t tolerance,
                           int64_t patience)
{
    if (queue->count == 0 || queue->interval == 0)
        return false;

    int64_t behind = time - find_newest(queue)->stamp.captured;
    return behind > queue->interval / 2 && queue->interval - behind <= MIN(tolerance, patience) &&
           behind < MIN(tolerance, queue->interval) + MAX_FRAMES_BEHIND * queue->interval;
}

Frame *frame_queue_nearest(FrameQueue *queue, int64_t time, int64_t tolerance, int64_t deadline)
{
    struct timespec until = to_timespec(deadline);
    int64_t patience = deadline - now_nsec();
    Frame *nearest = NULL;

    pthread_mutex_lock(&queue->lock);
    while (expects_nearer(queue, time, tolerance, patience))
        if (pthread_cond_timedwait(&queue->changed, &queue->lock, &until) != 0)
            break;

    for (int i = 0; i < queue->count; i++) {
        int64_t distance = llabs(queue->frames[i]->stamp.captured - time);

        if (distance <= tolerance) {
            nearest = queue->frames[i];
            tolerance = distance;
        }
    }
    frame_ref(nearest);
    pthread_mutex_unlock(&queue->lock);
    return nearest;
}
