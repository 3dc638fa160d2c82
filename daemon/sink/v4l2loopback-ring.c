#include "sink/v4l2loopback-ring.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/video-node.h"

typedef struct Slot {
    void *data;
    uint32_t offset, length;
} Slot;

struct LoopbackRing {
    int fd;
    ImageSpec spec;
    Slot slots[VIDEO_MAX_FRAME];
    uint32_t n_mapped, n_pinned;
    uint32_t n_used, next;
    const Slot *newest; /* or NULL */
    HostMemory *pinned_by;
    bool needs_start;
};

static struct v4l2_buffer buffer_at(uint32_t index)
{
    return (struct v4l2_buffer){
        .index = index, .type = V4L2_BUF_TYPE_VIDEO_OUTPUT, .memory = V4L2_MEMORY_MMAP};
}

static int query(const LoopbackRing *ring, uint32_t index, struct v4l2_buffer *ret)
{
    *ret = buffer_at(index);
    return video_ioctl(ring->fd, VIDIOC_QUERYBUF, ret);
}

/* Up to 0.13 the buffers exist without this, and it would break the stream of a reader that has
 * outlasted the last producer: it marks them all as unmapped. */
static int request_buffers(LoopbackRing *ring)
{
    struct v4l2_requestbuffers request = {
        .count = VIDEO_MAX_FRAME, .type = V4L2_BUF_TYPE_VIDEO_OUTPUT, .memory = V4L2_MEMORY_MMAP};
    struct v4l2_buffer buffer;

    if (query(ring, 0, &buffer) >= 0)
        return 0;
    ring->needs_start = true;
    return video_ioctl(ring->fd, VIDIOC_REQBUFS, &request);
}

/* Up to 0.13 an index beyond the last buffer wraps around. */
static int count_buffers(LoopbackRing *ring, uint32_t most)
{
    struct v4l2_buffer first, buffer;

    int r = query(ring, 0, &first);
    if (r < 0)
        return r;

    ring->n_used = 1;
    while (ring->n_used < most && query(ring, ring->n_used, &buffer) >= 0 &&
           buffer.m.offset != first.m.offset)
        ring->n_used++;
    return 0;
}

static int map_another(LoopbackRing *ring)
{
    struct v4l2_buffer buffer;

    int r = query(ring, ring->n_mapped, &buffer);
    if (r < 0)
        return r;
    if (buffer.length < image_size(&ring->spec, 0))
        return -EMSGSIZE;

    void *data =
        mmap(NULL, buffer.length, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, buffer.m.offset);
    if (data == MAP_FAILED)
        return -errno;

    ring->slots[ring->n_mapped++] = (Slot){data, buffer.m.offset, buffer.length};
    return 0;
}

/* A reader may still hold the last producer's newest frame. Up to 0.13, DQBUF always gives that.
 * Later versions give the oldest and move it to the end, so a whole round ends with the newest too,
 * and leaves the order as it was. There is no DQBUF for each frame: a reader that started before
 * the QBUF would be given the buffer that is being filled. */
static uint32_t find_oldest(const LoopbackRing *ring)
{
    uint32_t oldest = 0;

    for (uint32_t i = 0; i < ring->n_used; i++) {
        struct v4l2_buffer buffer = buffer_at(0);

        if (video_ioctl(ring->fd, VIDIOC_DQBUF, &buffer) < 0)
            break;
        oldest = (buffer.index + 1) % ring->n_used;
    }
    return oldest;
}

int loopback_ring_new(int fd, const ImageSpec *spec, LoopbackRing **ret)
{
    _cleanup_(loopback_ring_freep) LoopbackRing *ring = malloc(sizeof(*ring));
    if (!ring)
        return -ENOMEM;
    *ring = (LoopbackRing){.fd = fd, .spec = *spec};

    int r = request_buffers(ring);
    if (r >= 0)
        r = count_buffers(ring, VIDEO_MAX_FRAME);
    while (r >= 0 && ring->n_mapped < ring->n_used)
        r = map_another(ring);
    if (r < 0)
        return r;

    ring->next = find_oldest(ring);
    *ret = TAKE_PTR(ring);
    return 0;
}

void loopback_ring_free(LoopbackRing *ring)
{
    if (!ring)
        return;

    loopback_ring_unpin(ring);
    for (uint32_t i = 0; i < ring->n_mapped; i++)
        munmap(ring->slots[i].data, ring->slots[i].length);
    free(ring);
}

int loopback_ring_pin(LoopbackRing *ring, HostMemory *memory, Error *error)
{
    ring->pinned_by = memory;
    for (; ring->n_pinned < ring->n_used; ring->n_pinned++) {
        const Slot *slot = &ring->slots[ring->n_pinned];

        int r = memory->pin(memory, slot->data, slot->length, error);
        if (r < 0) {
            loopback_ring_unpin(ring);
            return r;
        }
    }
    return 0;
}

void loopback_ring_unpin(LoopbackRing *ring)
{
    while (ring->n_pinned > 0)
        ring->pinned_by->unpin(ring->pinned_by, ring->slots[--ring->n_pinned].data);
}

Image loopback_ring_newest(const LoopbackRing *ring)
{
    return ring->newest ? image_view(&ring->spec, ring->newest->data, 0) : (Image){0};
}

Image loopback_ring_next(const LoopbackRing *ring)
{
    const Slot *next = &ring->slots[ring->next];

    return ring->newest && ring->newest != next ? image_view(&ring->spec, next->data, 0)
                                                : (Image){0};
}

void loopback_ring_abandon(LoopbackRing *ring)
{
    Image newest = loopback_ring_newest(ring), next = loopback_ring_next(ring);

    image_copy(&newest, &next);
}

/* Up to 0.13, a reader that asks for fewer buffers takes the others away from everybody. */
static int follow_count(LoopbackRing *ring)
{
    struct v4l2_buffer buffer;

    int r = query(ring, ring->next, &buffer);
    if (r < 0 || buffer.m.offset == ring->slots[ring->next].offset)
        return r;

    r = count_buffers(ring, ring->n_used);
    ring->next = find_oldest(ring);
    return r;
}

/* Not before the first frame, or a reader would be given whatever a buffer held. */
static int start(LoopbackRing *ring)
{
    int type = V4L2_BUF_TYPE_VIDEO_OUTPUT;

    ring->needs_start = false;
    return video_ioctl(ring->fd, VIDIOC_STREAMON, &type);
}

int loopback_ring_queue(LoopbackRing *ring, const Image *image, int64_t time)
{
    int r = follow_count(ring);
    if (r < 0)
        return r;

    const Slot *slot = &ring->slots[ring->next];
    if (image->planes[0].data != slot->data) {
        Image place = image_view(&ring->spec, slot->data, 0);

        image_copy(image, &place);
    }

    struct v4l2_buffer buffer = buffer_at(ring->next);
    buffer.bytesused = (uint32_t)image_size(&ring->spec, 0);
    buffer.field = V4L2_FIELD_NONE;
    buffer.timestamp.tv_sec = time / NSEC_PER_SEC;
    buffer.timestamp.tv_usec = time % NSEC_PER_SEC / NSEC_PER_USEC;
    r = video_ioctl(ring->fd, VIDIOC_QBUF, &buffer);
    if (r < 0)
        return r;

    ring->newest = slot;
    ring->next = (ring->next + 1) % ring->n_used;
    return ring->needs_start ? start(ring) : 0;
}
