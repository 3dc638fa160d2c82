/* A loopback device's buffers. No version asks whether a reader has finished with one. */
#include <errno.h>
#include <sys/mman.h>

#include "loopback.h"

void buffers_free(Loopback *loopback)
{
    if (!loopback->memory)
        return;

    munmap(TAKE_PTR(loopback->memory), loopback->state->max_buffers * loopback->buffer_size);
    close(loopback->pool);
}

int buffers_allocate(Loopback *loopback, size_t size)
{
    size_t total = loopback->state->max_buffers * size;

    if (loopback->memory && size == loopback->buffer_size)
        return 0;
    buffers_free(loopback);

    int pool = memfd_create("loopback-ring", MFD_CLOEXEC);
    if (pool < 0)
        return -errno;

    void *memory = MAP_FAILED;
    if (ftruncate(pool, (off_t)total) >= 0)
        memory = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, pool, 0);
    if (memory == MAP_FAILED) {
        close(pool);
        return -ENOMEM;
    }

    loopback->memory = memory;
    loopback->buffer_size = size;
    loopback->state->pool = loopback->pool = pool;
    return 0;
}

int buffers_request(Loopback *loopback, struct v4l2_requestbuffers *request)
{
    LoopbackState *state = loopback->state;

    if (request->memory != V4L2_MEMORY_MMAP)
        return -EINVAL;
    if (state->generation == 13 && state->output_withdrawn)
        return -EBUSY;

    /* Up to 0.13 it marks every buffer as unmapped, and a reader's DQBUF refuses such a one. */
    count(&state->broken_readers, state->generation < 15 && state->reader);
    loopback->has_requested = request->count > 0;
    if (request->count == 0)
        return 0;

    request->count = MIN(request->count, state->max_buffers);
    if (state->generation == 15 && state->reader)
        request->count = state->used_buffers;
    if (state->generation == 15 || request->count < state->used_buffers)
        state->used_buffers = request->count;
    return 0;
}

int buffers_find(const Loopback *loopback, const struct v4l2_buffer *buffer)
{
    const LoopbackState *state = loopback->state;
    bool exists = state->generation == 15
                      ? loopback->has_requested && buffer->index < state->used_buffers
                      : buffer->index <= state->max_buffers;

    if (!exists || !loopback->memory || buffer->type != V4L2_BUF_TYPE_VIDEO_OUTPUT)
        return -EINVAL;
    return (int)(buffer->index % state->used_buffers);
}

int buffers_query(const Loopback *loopback, struct v4l2_buffer *buffer)
{
    int index = buffers_find(loopback, buffer);
    if (index < 0)
        return index;

    buffer->memory = V4L2_MEMORY_MMAP;
    buffer->flags = loopback->state->generation < 15 ? V4L2_BUF_FLAG_QUEUED : 0;
    buffer->length = (uint32_t)loopback->buffer_size;
    buffer->m.offset = (uint32_t)index * buffer->length;
    return 0;
}

static void move_to_end(LoopbackState *state, uint32_t index)
{
    state->ranks[index] = ++state->last_rank;
}

/* Up to 0.13 it gives the newest buffer, and from then on the oldest. It never waits. */
int buffers_dequeue(const Loopback *loopback, struct v4l2_buffer *buffer)
{
    LoopbackState *state = loopback->state;

    buffer->index = 0;
    for (uint32_t i = 1; i < state->used_buffers; i++)
        if ((state->ranks[i] < state->ranks[buffer->index]) == (state->generation == 15))
            buffer->index = i;

    int r = buffers_query(loopback, buffer);
    if (r >= 0)
        move_to_end(state, buffer->index);
    buffer->flags = 0;
    return r;
}

void buffers_note_written(LoopbackState *state, uint32_t index)
{
    count(&state->overwritten_newest,
          state->write_position > 0 && state->used_buffers > 1 && index == state->newest);
    move_to_end(state, index);
    state->newest = index;
    state->write_position++;
}

/* The module's pages are all there from the start. */
int buffers_map(Handle *handle, size_t length, int protection, off_t offset, void **ret)
{
    const Loopback *loopback = CONTAINER_OF(handle, Loopback, handle);
    size_t size = loopback->buffer_size;

    if (!loopback->memory || length > size || (size_t)offset % size ||
        (size_t)offset / size >= loopback->state->max_buffers)
        return -EINVAL;

    *ret = mmap(NULL, length, protection, MAP_SHARED | MAP_POPULATE, loopback->pool, offset);
    return *ret == MAP_FAILED ? -errno : 0;
}
