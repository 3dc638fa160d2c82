#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "camera.h"

Buffer *oldest_buffer(Camera *camera, BufferState state)
{
    Buffer *oldest = NULL;

    for (Buffer *buffer = camera->buffers; buffer < camera->buffers + camera->n_buffers; buffer++)
        if (buffer->state == state && (!oldest || buffer->ticket < oldest->ticket))
            oldest = buffer;
    return oldest;
}

void move_buffer(Camera *camera, Buffer *buffer, BufferState state)
{
    buffer->state = state;
    buffer->ticket = camera->tickets++;
}

static size_t tight_size(const Mode *mode)
{
    return frame_size(mode->fourcc, tight_stride(mode->fourcc, mode->width), mode->height);
}

static int64_t timestamp(const CameraState *state, uint32_t sequence)
{
    switch (state->timestamps) {
    case TIMESTAMPS_FUTURE:
        return now_nsec() + 29 * NSEC_PER_SEC;
    case TIMESTAMPS_EARLY:
        return now_nsec() - 900 * NSEC_PER_MSEC;
    case TIMESTAMPS_ZERO:
        return 0;
    case TIMESTAMPS_BACKWARDS:
        return (INT32_MAX - (int64_t)sequence) * NSEC_PER_MSEC;
    default:
        return now_nsec();
    }
}

/* Returns the length of the frame that is due. */
static uint32_t play_jpeg(const Camera *camera, uint8_t *buffer)
{
    size_t position = 0;
    uint32_t length;

    for (int32_t left = camera->state->captured;; left--) {
        memcpy(&length, camera->clip + position, sizeof(length));
        if (left == 0)
            break;
        position = (position + sizeof(length) + length) % camera->clip_size;
    }
    length = MIN(length, camera->sizes[0] - camera->state->data_offset);
    memcpy(buffer, camera->clip + position + sizeof(length), length);
    return length;
}

static void play(Camera *camera, Buffer *buffer)
{
    uint32_t offset = camera->state->data_offset;
    uint8_t *parts[MAX_PARTS] = {buffer->data[0] + offset};

    if (is_jpeg(camera->mode.fourcc)) {
        buffer->planes[0].bytesused = offset + play_jpeg(camera, parts[0]);
        return;
    }

    size_t size = tight_size(&camera->mode);
    size_t index = (size_t)camera->state->captured % (camera->clip_size / size);

    for (uint32_t i = 1; i < camera->n_parts; i++)
        parts[i] = buffer->data[i] + offset;
    lay_out(&camera->mode, camera->clip + index * size, parts);
    shine(camera, parts[0]);
}

/* A damaged frame is all poison, so that it shows if it gets through. A cut one lacks the end of
 * its last part, and an empty one is flagged too. */
static void expose(Camera *camera, Buffer *buffer, uint32_t sequence)
{
    struct v4l2_buffer *description = &buffer->description;
    bool empty = take_one(&camera->state->empty_frames);
    bool cut = !empty && take_one(&camera->state->short_frames);
    bool flagged = empty || (!cut && take_one(&camera->state->flagged_frames));
    uint32_t offset = camera->state->data_offset, last = camera->n_parts - 1;

    for (uint32_t i = 0; i <= last; i++) {
        buffer->planes[i].bytesused = empty ? 0 : camera->sizes[i];
        buffer->planes[i].data_offset = offset;
        memset(buffer->data[i], POISON, cut || flagged ? camera->sizes[i] : offset);
    }
    if (cut)
        buffer->planes[last].bytesused -=
            plane_stride(&camera->mode, camera->mode.real_stride, last);
    else if (!flagged)
        play(camera, buffer);

    int64_t stamp = timestamp(camera->state, sequence);
    description->flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC | (flagged ? V4L2_BUF_FLAG_ERROR : 0);
    description->field = V4L2_FIELD_NONE;
    description->sequence = sequence;
    description->timestamp.tv_sec = stamp / NSEC_PER_SEC;
    description->timestamp.tv_usec = stamp % NSEC_PER_SEC / NSEC_PER_USEC;
}

/* Called with the lock, which it drops while it copies. */
static void capture(Camera *camera, uint32_t sequence)
{
    Buffer *buffer = oldest_buffer(camera, BUFFER_QUEUED);
    if (!buffer || !take_one(&camera->state->frames_left))
        return;

    pthread_mutex_unlock(&camera->lock);
    expose(camera, buffer, sequence);
    pthread_mutex_lock(&camera->lock);

    move_buffer(camera, buffer, BUFFER_DONE);
    send(camera->doorbell, "", 1, MSG_NOSIGNAL);
    count(&camera->state->captured, 1);
}

static int64_t thread_nsec(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

static void *run_sensor(void *argument)
{
    Camera *camera = argument;
    int64_t due = now_nsec();
    uint32_t sequence = 0;

    pthread_setname_np(pthread_self(), "sensor");
    pthread_mutex_lock(&camera->lock);
    while (camera->streaming && !is_unplugged(&camera->handle)) {
        struct timespec deadline = {due / NSEC_PER_SEC, due % NSEC_PER_SEC};

        if (pthread_cond_timedwait(&camera->stopped, &camera->lock, &deadline) != ETIMEDOUT)
            continue;
        if (camera->state->frames_left != 0 && !tegra_withholds_frames(camera->state))
            capture(camera, sequence++);
        camera->state->sensor_nsec = thread_nsec();

        int64_t now = now_nsec();
        due = MAX(due + NSEC_PER_SEC / camera->state->fps, now);
    }
    pthread_mutex_unlock(&camera->lock);

    if (is_unplugged(&camera->handle))
        shutdown(camera->doorbell, SHUT_RDWR);
    return NULL;
}

static int load_clip(Camera *camera)
{
    char path[PATH_MAX + 16];

    snprintf(path, sizeof(path), "%s.%u", camera->handle.path, camera->state->mode);
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (size < (is_jpeg(camera->mode.fourcc) ? 1 : (off_t)tight_size(&camera->mode))) {
        fprintf(stderr, "fake device: %s holds no frame\n", path);
        return -ENODATA;
    }

    camera->clip_size = (size_t)size;
    camera->clip = mmap(NULL, camera->clip_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return camera->clip == MAP_FAILED ? -errno : 0;
}

int sensor_start(Camera *camera)
{
    if (camera->streaming)
        return 0;

    int r = load_clip(camera);
    if (r < 0)
        return r;

    tegra_load_mode(camera->state);
    camera->state->memory = camera->memory;
    camera->state->stride = camera->mode.stride;
    camera->streaming = true;
    r = -pthread_create(&camera->sensor, NULL, run_sensor, camera);
    if (r < 0) {
        camera->streaming = false;
        munmap((void *)camera->clip, camera->clip_size);
        return r;
    }
    count(&camera->state->streams, 1);
    __atomic_store_n(&camera->state->streaming, true, __ATOMIC_SEQ_CST);
    return 0;
}

void sensor_stop(Camera *camera)
{
    char rings[MAX_BUFFERS];

    if (camera->streaming) {
        pthread_mutex_lock(&camera->lock);
        camera->streaming = false;
        pthread_cond_signal(&camera->stopped);
        pthread_mutex_unlock(&camera->lock);

        pthread_join(camera->sensor, NULL);
        __atomic_store_n(&camera->state->streaming, false, __ATOMIC_SEQ_CST);
        munmap((void *)camera->clip, camera->clip_size);
        recv(camera->handle.fd, rings, sizeof(rings), MSG_DONTWAIT);
    }
    for (uint32_t i = 0; i < camera->n_buffers; i++)
        camera->buffers[i].state = BUFFER_DEQUEUED;
}
