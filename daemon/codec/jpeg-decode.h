/* Decodes JPEGs that jpeg_check() has passed. Nothing carries over from one to the next, so neither
 * a failure nor a table can harm a later frame. Any thread may call these.
 *
 * Damage fails with -EBADMSG. Filler before a marker is no damage, and makes them return 1. */
#pragma once

#include "codec/jpeg-walk.h"
#include "media/image-buffer.h"

/* Gives `frame`, which may be zeroed, the picture as `layout->spec` or else as BGR3. Replaces the
 * frame only where the spec changes. Rows of YUV may be padded. */
int jpeg_decode(const uint8_t *data, const JpegLayout *layout, HostMemory *memory,
                ImageBuffer *frame, Error *error);

/* Finds the damage that jpeg_decode() would, at less cost. */
int jpeg_verify(const uint8_t *data, const JpegLayout *layout, Error *error);
