#include "codec/jpeg-reader.h"

#include <string.h>

#include "codec/jpeg-walk.h"

#define SMALLEST_READ 65536
/* A frame that has not ended by then counts as cut. */
#define MAX_FRAME_SIZE ((size_t)64 << 20)

/* The size of the frame that `data` starts with, or 0 where only more data can tell. */
static size_t frame_size(const uint8_t *data, size_t size, bool is_all)
{
    JpegLayout layout;
    Error ignored;

    int r = jpeg_walk(data, size, &layout, &ignored);
    bool open = r == -ENODATA || (r >= 0 && !layout.has_end && layout.end == size);
    if (size == 0 || (open && !is_all))
        return 0;
    if (r >= 0)
        return layout.end;

    /* A broken header may have taken in the start of the next frame. */
    size_t skipped = layout.start + 1;
    return skipped + jpeg_find_start(data + skipped, size - skipped);
}

/* A walk starts from the front, so one after every read of a long frame would take minutes. */
static bool is_worth_a_walk(const JpegReader *reader, size_t size)
{
    return size >= 2 * reader->last_walk ||
           (reader->may_be_whole && reader->all_walks < MAX_FRAME_SIZE / 4);
}

static size_t find_frame(JpegReader *reader)
{
    const Buffer *buffer = &reader->buffer;

    if (reader->taken == buffer->size)
        return 0;
    if (reader->begun)
        reader->taken +=
            jpeg_find_start(buffer->data + reader->taken, buffer->size - reader->taken);

    /* A last byte of FF is likelier padding than a frame. */
    size_t left = buffer->size - reader->taken;
    if (reader->begun && left == 1)
        return 0;

    bool is_all = reader->ended || left >= MAX_FRAME_SIZE;
    if (!is_all && !is_worth_a_walk(reader, left))
        return 0;

    size_t size = frame_size(buffer->data + reader->taken, left, is_all);
    reader->last_walk = size ? 0 : left;
    reader->all_walks = size ? 0 : reader->all_walks + left;
    reader->may_be_whole = false;
    return size;
}

static int read_more(JpegReader *reader, int fd, Error *error)
{
    Buffer *buffer = &reader->buffer;

    buffer->size -= reader->taken;
    if (reader->taken)
        memmove(buffer->data, buffer->data + reader->taken, buffer->size);
    reader->taken = 0;

    int r = buffer_reserve(buffer, buffer->size + SMALLEST_READ, error);
    if (r < 0)
        return r;

    ssize_t n = read(fd, buffer->data + buffer->size, buffer->capacity - buffer->size);
    if (n < 0)
        return error_set_errno(error, -errno, "cannot read");

    /* A marker may lie across two reads. */
    size_t from = buffer->size ? buffer->size - 1 : 0;
    buffer->size += (size_t)n;
    reader->may_be_whole = jpeg_holds_boundary(buffer->data + from, buffer->size - from);
    reader->ended = n == 0;
    return 0;
}

int jpeg_reader_next(JpegReader *reader, int fd, uint8_t **ret, size_t *ret_size, Error *error)
{
    while ((*ret_size = find_frame(reader)) == 0) {
        if (reader->ended)
            return 0;

        int r = read_more(reader, fd, error);
        if (r < 0)
            return r;
    }

    *ret = reader->buffer.data + reader->taken;
    reader->taken += *ret_size;
    reader->begun = true;
    return 1;
}

void jpeg_reader_reset(JpegReader *reader)
{
    *reader = (JpegReader){.buffer = reader->buffer};
    reader->buffer.size = 0;
}

void jpeg_reader_done(JpegReader *reader)
{
    buffer_done(&reader->buffer);
}
