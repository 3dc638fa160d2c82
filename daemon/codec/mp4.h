/* Fragmented MP4 with one H.264 track: a header, and then fragments that each stand alone. So a
 * stream has no end to wait for, and a file that is cut off plays up to the cut. */
#pragma once

#include "base/buffer.h"
#include "codec/h264.h"

#define MP4_TICKS_PER_SEC 90000

static inline int64_t mp4_ticks(int64_t nsec)
{
    return nsec / 1000 * (MP4_TICKS_PER_SEC / 10000) / 100;
}

typedef struct Mp4Sample {
    uint32_t duration; /* in ticks; not 0 */
    uint32_t size;
    bool is_key;
} Mp4Sample;

/* Each appends to `to`. */

/* `created` is in Unix seconds. */
int mp4_append_header(Buffer *to, const H264Format *format, int64_t created, Error *error);

/* All of a fragment but the bytes of its samples, which must follow. `number` counts from 1, and
 * `start` is in ticks from the first fragment's. */
int mp4_append_fragment(Buffer *to, uint32_t number, int64_t start, const Mp4Sample *samples,
                        int n_samples, Error *error);
