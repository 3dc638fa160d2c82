/* Splits a file or pipe of JPEGs that follow one another into frames. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Starts zeroed. */
typedef struct JpegReader {
    Buffer buffer;
    size_t taken; /* the bytes at the buffer's start that are done with */
    bool begun;   /* from here on, bytes between frames are passed over */
    bool ended;

    /* Of the frame that is not yet whole. */
    size_t last_walk, all_walks; /* in bytes */
    bool may_be_whole;           /* after the latest read */
} JpegReader;

/* Returns 1 and the bytes of one frame, sound or not, which last until the next call; 0 at the end
 * of the input; or -EAGAIN where `fd` would block. The message does not name the file. */
int jpeg_reader_next(JpegReader *reader, int fd, uint8_t **ret, size_t *ret_size, Error *error);

/* For input that starts afresh. */
void jpeg_reader_reset(JpegReader *reader);

void jpeg_reader_done(JpegReader *reader);
