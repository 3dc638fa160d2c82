/* v4l2loopback as its producer sees it, in versions 0.12, 0.13 and 0.15. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>

#include "loopback.h"

#define BOTH_DIRECTIONS (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_OUTPUT)
#define EVENT_CLIENT_USAGE 0x10e00001
#define CID_KEEP_FORMAT 0x0098f900
#define MAX_FPS 1000

/* Some of the module's. Version 0.12 puts the first in the place of one that it does not know. */
static const char formats[][5] = {"BGR4", "BGR3", "RGB3", "YUYV", "UYVY", "GREY",
                                  "Y10 ", "Y16 ", "NV12", "YU12", "YV12"};

static bool is_fed(const LoopbackState *state)
{
    return state->has_writer || state->other_producer;
}

static bool is_pinned(const LoopbackState *state)
{
    return is_fed(state) || state->keep_format || (state->generation > 12 && state->reader);
}

static uint32_t directions(const LoopbackState *state)
{
    bool has_picture = is_fed(state) || state->keep_format;

    if (!state->exclusive_caps)
        return BOTH_DIRECTIONS;
    if (state->generation > 12)
        return has_picture ? V4L2_CAP_VIDEO_CAPTURE : V4L2_CAP_VIDEO_OUTPUT;
    return (has_picture ? V4L2_CAP_VIDEO_CAPTURE : 0) |
           (state->output_withdrawn ? 0 : V4L2_CAP_VIDEO_OUTPUT);
}

static uint32_t row_size(const LoopbackState *state)
{
    return state->fourcc == V4L2_PIX_FMT_Y10 ? state->width * 10 / 8
                                             : tight_stride(state->fourcc, state->width);
}

static uint32_t exact_size(const LoopbackState *state)
{
    return frame_size(state->fourcc, row_size(state), state->height);
}

static uint32_t buffer_size(const LoopbackState *state)
{
    return ROUND_UP(exact_size(state), (uint32_t)sysconf(_SC_PAGESIZE));
}

static int get_format(const LoopbackState *state, struct v4l2_format *format)
{
    if (state->generation == 12 && format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE && !is_fed(state))
        return -EINVAL;

    format->fmt.pix = (struct v4l2_pix_format){
        .width = state->width,
        .height = state->height,
        .pixelformat = state->fourcc,
        .field = V4L2_FIELD_NONE,
        .bytesperline = row_size(state),
        .sizeimage = exact_size(state),
        .colorspace = V4L2_COLORSPACE_SRGB,
    };
    return 0;
}

static int list_format(const LoopbackState *state, struct v4l2_fmtdesc *entry)
{
    if (entry->index >= (is_pinned(state) ? 1 : ELEMENTSOF(formats)))
        return -EINVAL;

    memcpy(&entry->pixelformat, formats[entry->index], sizeof(entry->pixelformat));
    if (is_pinned(state))
        entry->pixelformat = state->fourcc;
    return 0;
}

static bool is_known(uint32_t fourcc)
{
    for (size_t i = 0; i < ELEMENTSOF(formats); i++)
        if (memcmp(formats[i], &fourcc, sizeof(fourcc)) == 0)
            return true;
    return false;
}

static int set_format(Loopback *loopback, struct v4l2_format *format)
{
    LoopbackState *state = loopback->state;
    struct v4l2_pix_format *pix = &format->fmt.pix;
    bool differs = pix->pixelformat != state->fourcc || pix->width != state->width ||
                   pix->height != state->height;

    if (format->type != V4L2_BUF_TYPE_VIDEO_OUTPUT || !directions(state))
        return -EINVAL;
    if (state->generation > 12 && !is_known(pix->pixelformat))
        return -EINVAL;
    if (is_fed(state) && state->generation == 15 && state->exclusive_caps)
        return -EINVAL;
    if (is_fed(state) && (state->generation == 15 || (state->generation == 13 && differs)))
        return -EBUSY;

    if (!is_pinned(state)) {
        state->fourcc = is_known(pix->pixelformat) ? pix->pixelformat : V4L2_PIX_FMT_BGR32;
        state->width = MIN(pix->width, state->max_width ?: UINT32_MAX);
        state->height = pix->height;
    }
    get_format(state, format);
    if (state->generation < 15)
        pix->sizeimage = buffer_size(state);
    return buffers_allocate(loopback, buffer_size(state));
}

static int set_rate(LoopbackState *state, struct v4l2_streamparm *parameters)
{
    struct v4l2_fract *period = &parameters->parm.output.timeperframe;

    if (state->generation > 12 && period->numerator * MAX_FPS < period->denominator)
        *period = (struct v4l2_fract){1, MAX_FPS};
    state->fps_numerator = period->denominator;
    state->fps_denominator = period->numerator;
    return 0;
}

static int get_control(const LoopbackState *state, struct v4l2_control *control)
{
    control->value = (int32_t)state->keep_format;
    return control->id == CID_KEEP_FORMAT ? 0 : -EINVAL;
}

static void become_writer(Loopback *loopback)
{
    loopback->writing = true;
    loopback->state->has_writer = loopback->state->output_withdrawn = true;
    loopback->state->producer_pid = getpid();
}

static int start_stream(Loopback *loopback)
{
    if (loopback->state->generation == 15 && !loopback->has_requested)
        return -EINVAL;

    become_writer(loopback);
    loopback->streaming = true;
    loopback->state->streaming_pid = getpid();
    return 0;
}

static int stop_stream(Loopback *loopback)
{
    loopback->stopped = true;
    if (loopback->state->generation > 12 && loopback->writing)
        loopback->state->has_writer = false;
    return 0;
}

static int subscribe(Loopback *loopback, const struct v4l2_event_subscription *subscription)
{
    LoopbackState *state = loopback->state;
    bool initial = subscription->flags & V4L2_EVENT_SUB_FL_SEND_INITIAL;

    if (state->generation == 12 || subscription->type != EVENT_CLIENT_USAGE)
        return -EINVAL;
    if (loopback->subscribed)
        return 0;

    loopback->subscribed = true;
    loopback->usage_changes = __atomic_load_n(&state->usage_changes, __ATOMIC_SEQ_CST) - initial;
    count(&state->subscriptions, 1);
    return 0;
}

static int unsubscribe(Loopback *loopback)
{
    count(&loopback->state->subscriptions, -loopback->subscribed);
    loopback->subscribed = false;
    return 0;
}

static bool loopback_has_event(const Handle *handle)
{
    const Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);

    return loopback->subscribed &&
           loopback->usage_changes !=
               __atomic_load_n(&loopback->state->usage_changes, __ATOMIC_SEQ_CST);
}

/* As in the module, a newer event replaces one that is still queued. */
static int dequeue_event(Loopback *loopback, struct v4l2_event *ret)
{
    const LoopbackState *state = loopback->state;

    while (!loopback_has_event(&loopback->handle)) {
        if (fcntl(loopback->handle.fd, F_GETFL) & O_NONBLOCK)
            return -ENOENT;
        usleep(1000);
    }

    loopback->usage_changes = __atomic_load_n(&state->usage_changes, __ATOMIC_SEQ_CST);
    uint32_t readers = __atomic_load_n(&state->streaming_readers, __ATOMIC_SEQ_CST);
    if (state->generation == 15)
        readers = readers > 0;

    *ret = (struct v4l2_event){.type = EVENT_CLIENT_USAGE, .sequence = loopback->usage_changes};
    memcpy(ret->u.data, &readers, sizeof(readers));
    return 0;
}

static void record(const Loopback *loopback, const void *data, size_t size, const char *ending)
{
    const LoopbackState *state = loopback->state;
    Record header = {state->fourcc, state->width, state->height, (uint32_t)size};
    struct iovec parts[] = {{&header, sizeof(header)}, {(void *)data, size}};
    char path[PATH_MAX + 16];

    snprintf(path, sizeof(path), "%s.%s", loopback->handle.path, ending);
    _cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0 || writev(fd, parts, ELEMENTSOF(parts)) != (ssize_t)(sizeof(header) + size)) {
        fprintf(stderr, "fake device: cannot append a frame to %s\n", path);
        abort();
    }
}

/* The daemon's filler has a backdrop, and nothing else but lettering and black bars. */
static bool is_filler(const LoopbackState *state, const uint8_t *data, size_t size)
{
    static const uint8_t full_range[] = {40, 220, 0, 0}, yuv[] = {50, 205, 16, 128};
    bool is_yuv = state->fourcc != V4L2_PIX_FMT_GREY && state->fourcc != V4L2_PIX_FMT_BGR24 &&
                  state->fourcc != V4L2_PIX_FMT_RGB24;
    const uint8_t *levels = is_yuv ? yuv : full_range;

    for (size_t i = 0; i < size; i++)
        if (!memchr(levels, data[i], sizeof(yuv)))
            return false;
    return memchr(data, levels[0], size) != NULL;
}

static void publish(const Loopback *loopback, uint32_t index, size_t size)
{
    LoopbackState *state = loopback->state;
    const uint8_t *data = loopback->memory + index * loopback->buffer_size;

    count(&state->wrong_lengths, size != exact_size(state));
    size = MIN(size, loopback->buffer_size);
    buffers_note_written(state, index);
    if (is_filler(state, data, size)) {
        if (state->fillers_to_record > 0) {
            record(loopback, data, size, "filler");
            count(&state->fillers_to_record, -1);
        }
        count(&state->fillers, 1);
        return;
    }

    count(&state->writes_begun, 1);
    while (__atomic_load_n(&state->blocked, __ATOMIC_SEQ_CST))
        usleep(1000);

    count(&state->writes, 1);
    if (state->frames_to_record > 0) {
        record(loopback, data, size, "record");
        count(&state->frames_to_record, -1);
    }
}

static ssize_t loopback_write(Handle *handle, const void *data, size_t size)
{
    Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);
    LoopbackState *state = loopback->state;
    bool second = !loopback->writing && is_fed(state);

    if (state->generation == 13 && second)
        return -EINVAL;
    if (state->generation == 15 && (second || loopback->stopped || loopback->has_requested))
        return -EBUSY;

    int r = buffers_allocate(loopback, buffer_size(state));
    if (r < 0)
        return r;

    uint32_t index = state->write_position % state->used_buffers;
    size_t taken = MIN(size, loopback->buffer_size);
    become_writer(loopback);
    memcpy(loopback->memory + index * loopback->buffer_size, data, taken);
    publish(loopback, index, size);
    return (ssize_t)taken;
}

static int queue_buffer(const Loopback *loopback, const struct v4l2_buffer *buffer)
{
    LoopbackState *state = loopback->state;
    int64_t timestamp = buffer->timestamp.tv_sec * 1000000 + buffer->timestamp.tv_usec;

    int index = buffers_find(loopback, buffer);
    if (index < 0)
        return index;

    count(&state->early_timestamps, timestamp <= state->timestamp);
    state->timestamp = timestamp;
    count(&state->queued, 1);
    publish(loopback, (uint32_t)index, buffer->bytesused);
    return 0;
}

static int loopback_ioctl(Handle *handle, uint32_t request, void *argument)
{
    Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);
    LoopbackState *state = loopback->state;

    switch (request) {
    case VIDIOC_QUERYCAP:
        fill_capability(handle->node, "v4l2 loopback",
                        directions(state) | V4L2_CAP_STREAMING | V4L2_CAP_READWRITE, argument);
        return 0;
    case VIDIOC_G_CTRL:
        return get_control(state, argument);
    case VIDIOC_ENUM_FMT:
        return list_format(state, argument);
    case VIDIOC_G_FMT:
        return get_format(state, argument);
    case VIDIOC_S_FMT:
        return set_format(loopback, argument);
    case VIDIOC_S_PARM:
        return set_rate(state, argument);
    case VIDIOC_REQBUFS:
        return buffers_request(loopback, argument);
    case VIDIOC_QUERYBUF:
        return buffers_query(loopback, argument);
    case VIDIOC_QBUF:
        return queue_buffer(loopback, argument);
    case VIDIOC_DQBUF:
        return buffers_dequeue(loopback, argument);
    case VIDIOC_STREAMON:
        return start_stream(loopback);
    case VIDIOC_STREAMOFF:
        return stop_stream(loopback);
    case VIDIOC_SUBSCRIBE_EVENT:
        return subscribe(loopback, argument);
    case VIDIOC_UNSUBSCRIBE_EVENT:
        return unsubscribe(loopback);
    case VIDIOC_DQEVENT:
        return dequeue_event(loopback, argument);
    default:
        return -ENOTTY;
    }
}

/* What the kernel does when a producer's descriptor goes, however its process ends. */
static void release_writer(LoopbackState *state, bool was_streaming)
{
    if (was_streaming)
        state->output_withdrawn = false;
    if (state->generation == 15 || !state->reader)
        state->has_writer = false;
    state->producer_pid = state->streaming_pid = 0;
}

static int loopback_open(Handle *handle)
{
    Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);
    LoopbackState *state = loopback->state = &handle->node->loopback;

    if (state->producer_pid && kill(state->producer_pid, 0) < 0)
        release_writer(state, state->streaming_pid == state->producer_pid);
    if (!state->producer_pid && !state->reader)
        state->has_writer = false;
    return 0;
}

static void loopback_close(Handle *handle)
{
    Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);

    unsubscribe(loopback);
    buffers_free(loopback);
    if (loopback->writing)
        release_writer(loopback->state, loopback->streaming);
}

const Driver loopback_driver = {
    .handle_size = sizeof(Loopback),
    .open = loopback_open,
    .close = loopback_close,
    .ioctl = loopback_ioctl,
    .write = loopback_write,
    .mmap = buffers_map,
    .has_event = loopback_has_event,
};
