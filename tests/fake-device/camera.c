#include "camera.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* Each part of each buffer has a slot in the pool. The first part is the largest. */
static size_t slot_size(const Camera *camera)
{
    return ROUND_UP(camera->sizes[0], (size_t)sysconf(_SC_PAGESIZE));
}

/* The camera has one rate, whatever it is asked. */
static int get_rate(const CameraState *state, struct v4l2_streamparm *parameters)
{
    if (is_tegra(state))
        return -ENOTTY;
    if (parameters->type != capture_type(state))
        return -EINVAL;

    parameters->parm.capture = (struct v4l2_captureparm){.capability = V4L2_CAP_TIMEPERFRAME,
                                                         .timeperframe = {1, state->fps}};
    return 0;
}

static void free_buffers(Camera *camera)
{
    for (uint32_t i = 0; i < camera->n_buffers; i++) {
        for (uint32_t part = 0; camera->memory == V4L2_MEMORY_MMAP && part < camera->n_parts;
             part++)
            munmap(camera->buffers[i].data[part], camera->sizes[part]);
        camera->buffers[i] = (Buffer){0};
    }
    closep(&camera->pool);
    camera->pool = -1;
    camera->n_buffers = 0;
}

static int create_pool(Camera *camera)
{
    uint32_t n_slots = camera->n_buffers * camera->n_parts;

    camera->pool = memfd_create("fake-camera", MFD_CLOEXEC);
    if (camera->pool < 0 || ftruncate(camera->pool, (off_t)(n_slots * slot_size(camera))) < 0)
        return -errno;

    for (uint32_t slot = 0; slot < n_slots; slot++) {
        Buffer *buffer = &camera->buffers[slot / camera->n_parts];
        uint32_t part = slot % camera->n_parts, offset = (uint32_t)(slot * slot_size(camera));

        buffer->planes[part] =
            (struct v4l2_plane){.length = camera->sizes[part], .m.mem_offset = offset};
        buffer->data[part] = mmap(NULL, camera->sizes[part], PROT_READ | PROT_WRITE, MAP_SHARED,
                                  camera->pool, offset);
        if (buffer->data[part] == MAP_FAILED)
            return -errno;
    }
    return 0;
}

static int request_buffers(Camera *camera, struct v4l2_requestbuffers *request)
{
    if (request->type != capture_type(camera->state) ||
        (request->memory != V4L2_MEMORY_MMAP && request->memory != V4L2_MEMORY_USERPTR))
        return -EINVAL;
    for (uint32_t i = 0; i < camera->n_buffers; i++)
        for (uint32_t part = 0; part < camera->n_parts; part++)
            if (camera->streaming || camera->buffers[i].mappings[part])
                return -EBUSY;

    free_buffers(camera);
    camera->memory = request->memory;
    camera->n_buffers = request->count = MIN(request->count, MAX_BUFFERS);
    for (uint32_t i = 0; i < camera->n_buffers; i++)
        camera->buffers[i].description =
            (struct v4l2_buffer){.index = i, .type = request->type, .memory = request->memory};
    return request->count && request->memory == V4L2_MEMORY_MMAP ? create_pool(camera) : 0;
}

static bool has_planes(const struct v4l2_buffer *request)
{
    return request->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

static bool is_well_formed(const Camera *camera, const struct v4l2_buffer *request)
{
    return request->type == capture_type(camera->state) &&
           (!has_planes(request) || (request->m.planes && request->length >= camera->n_parts));
}

static int describe_buffer(const Camera *camera, const Buffer *buffer, struct v4l2_buffer *ret)
{
    struct v4l2_plane *planes = ret->m.planes;

    *ret = buffer->description;
    if (has_planes(ret)) {
        ret->m.planes = memcpy(planes, buffer->planes, camera->n_parts * sizeof(*planes));
        ret->length = camera->n_parts;
    } else {
        memcpy(&ret->m, &buffer->planes[0].m, sizeof(ret->m));
        ret->length = buffer->planes[0].length;
        ret->bytesused = buffer->planes[0].bytesused;
    }
    return 0;
}

static int query_buffer(const Camera *camera, struct v4l2_buffer *request)
{
    if (!is_well_formed(camera, request) || request->index >= camera->n_buffers)
        return -EINVAL;
    return describe_buffer(camera, &camera->buffers[request->index], request);
}

static int queue_buffer(Camera *camera, const struct v4l2_buffer *request)
{
    struct v4l2_plane only[MAX_PARTS] = {
        {.length = request->length, .m.userptr = request->m.userptr}};
    const struct v4l2_plane *planes = has_planes(request) ? request->m.planes : only;

    if (!is_well_formed(camera, request) || request->index >= camera->n_buffers ||
        request->memory != camera->memory)
        return -EINVAL;

    Buffer *buffer = &camera->buffers[request->index];
    if (buffer->state != BUFFER_DEQUEUED)
        return -EINVAL;

    for (uint32_t i = 0; camera->memory == V4L2_MEMORY_USERPTR && i < camera->n_parts; i++) {
        if (!planes[i].m.userptr || planes[i].length < camera->sizes[i])
            return -EINVAL;
        buffer->data[i] = (uint8_t *)planes[i].m.userptr;
        buffer->planes[i] = planes[i];
    }
    move_buffer(camera, buffer, BUFFER_QUEUED);
    return 0;
}

static int dequeue_buffer(Camera *camera, struct v4l2_buffer *ret)
{
    char ring;

    if (!camera->streaming || !is_well_formed(camera, ret))
        return -EINVAL;

    Buffer *buffer = oldest_buffer(camera, BUFFER_DONE);
    if (!buffer)
        return -EAGAIN;

    recv(camera->handle.fd, &ring, 1, MSG_DONTWAIT);
    move_buffer(camera, buffer, BUFFER_DEQUEUED);
    return describe_buffer(camera, buffer, ret);
}

static int control_locked(Camera *camera, uint32_t request, void *argument)
{
    switch (request) {
    case VIDIOC_QUERYCAP:
        fill_capability(camera->handle.node, camera->state->driver, camera->state->device_caps,
                        argument);
        return 0;
    case VIDIOC_ENUM_FMT:
    case VIDIOC_ENUM_FRAMESIZES:
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return catalogue_ioctl(camera->state, request, argument);
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
    case VIDIOC_TRY_FMT:
        return format_ioctl(camera, request, argument);
    case VIDIOC_G_PARM:
        return get_rate(camera->state, argument);
    case VIDIOC_S_PARM:
        return camera->state->ignores_rate ? 0 : get_rate(camera->state, argument);
    case VIDIOC_G_DV_TIMINGS:
    case VIDIOC_QUERY_DV_TIMINGS:
    case VIDIOC_S_DV_TIMINGS:
    case VIDIOC_SUBSCRIBE_EVENT:
    case VIDIOC_DQEVENT:
        return signal_ioctl(camera, request, argument);
    case VIDIOC_REQBUFS:
        return request_buffers(camera, argument);
    case VIDIOC_QUERYBUF:
        return query_buffer(camera, argument);
    case VIDIOC_QBUF:
        return queue_buffer(camera, argument);
    case VIDIOC_DQBUF:
        return dequeue_buffer(camera, argument);
    case VIDIOC_STREAMON:
        return camera->n_buffers && *(uint32_t *)argument == capture_type(camera->state)
                   ? sensor_start(camera)
                   : -EINVAL;
    default:
        return controls_ioctl(camera->state, request, argument);
    }
}

static int camera_ioctl(Handle *handle, uint32_t request, void *argument)
{
    Camera *camera = CONTAINER_OF(handle, Camera, handle);

    if (request == VIDIOC_STREAMOFF) {
        sensor_stop(camera);
        return 0;
    }

    pthread_mutex_lock(&camera->lock);
    int r = control_locked(camera, request, argument);
    pthread_mutex_unlock(&camera->lock);
    return r;
}

static int camera_mmap(Handle *handle, size_t length, int protection, off_t offset, void **ret)
{
    Camera *camera = CONTAINER_OF(handle, Camera, handle);
    size_t slot = slot_size(camera), index = (size_t)offset / slot;

    if (camera->pool < 0 || index / camera->n_parts >= camera->n_buffers || (size_t)offset % slot ||
        length > slot)
        return -EINVAL;

    *ret = mmap(NULL, length, protection, MAP_SHARED, camera->pool, offset);
    if (*ret == MAP_FAILED)
        return -errno;

    camera->buffers[index / camera->n_parts].mappings[index % camera->n_parts] = *ret;
    count(&camera->state->mappings, 1);
    return 0;
}

static bool camera_munmap(Handle *handle, void *address)
{
    Camera *camera = CONTAINER_OF(handle, Camera, handle);

    for (Buffer *buffer = camera->buffers; buffer < camera->buffers + MAX_BUFFERS; buffer++)
        for (uint32_t part = 0; part < MAX_PARTS; part++)
            if (buffer->mappings[part] == address) {
                buffer->mappings[part] = NULL;
                count(&camera->state->mappings, -1);
                return true;
            }
    return false;
}

static int camera_open(Handle *handle)
{
    Camera *camera = CONTAINER_OF(handle, Camera, handle);
    pthread_condattr_t monotonic;
    int ends[2];

    camera->state = &handle->node->camera;
    camera->doorbell = camera->pool = -1;
    select_mode(camera, camera->state->mode, 0);

    pthread_mutex_init(&camera->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&camera->stopped, &monotonic);

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    close(handle->fd);
    handle->fd = ends[0];
    camera->doorbell = ends[1];
    return 0;
}

/* A mapping that outlives its descriptor stays counted, as the leak that it would be. */
static void camera_close(Handle *handle)
{
    Camera *camera = CONTAINER_OF(handle, Camera, handle);

    sensor_stop(camera);
    free_buffers(camera);
    closep(&camera->doorbell);
    pthread_cond_destroy(&camera->stopped);
    pthread_mutex_destroy(&camera->lock);
}

static bool camera_has_event(const Handle *handle)
{
    return __atomic_load_n(&((const Camera *)handle)->state->signal_events, __ATOMIC_SEQ_CST) > 0;
}

const Driver camera_driver = {
    .handle_size = sizeof(Camera),
    .open = camera_open,
    .close = camera_close,
    .ioctl = camera_ioctl,
    .mmap = camera_mmap,
    .munmap = camera_munmap,
    .has_event = camera_has_event,
};
