/* H.264 of the baseline or main profile as an encoder gives it, made fit for MP4. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* In the numbers of ITU-T H.273: what PORT_VIDEO holds, at limited range. */
#define H264_PRIMARIES 1 /* BT.709, which sRGB shares */
#define H264_TRANSFER 13 /* sRGB, so that a browser shows it as it shows a JPEG */
#define H264_MATRIX 6    /* BT.601 */

#define H264_MAX_SET_SIZE 160

/* A whole NAL unit. */
typedef struct ParameterSet {
    int size;
    uint8_t data[H264_MAX_SET_SIZE];
} ParameterSet;

/* Equal formats have equal bytes. */
typedef struct H264Format {
    int width, height;
    ParameterSet sps, pps;
} H264Format;

bool h264_format_equal(const H264Format *a, const H264Format *b);

/* The most that h264_make_sample() makes of so many bytes. */
static inline size_t h264_sample_capacity(size_t size)
{
    return size + size / 4 + 2 * (4 + sizeof(ParameterSet));
}

/* Turns an access unit with start codes into a sample whose NAL units have lengths of 4 bytes.
 * Returns whether it is a key frame, which then starts with its parameter sets. Those go to
 * `format` as they come. A size of 0 means that the unit has no picture.
 *
 * The SPS gets a new VUI, since encoders differ in what they write there. It has the colours above,
 * and says that frames are not reordered, without which decoders hold several back. */
int h264_make_sample(const uint8_t *unit, size_t size, H264Format *format, uint8_t *sample,
                     size_t *ret_size, Error *error);
