/* The JPEGs that cameras send, taken apart for a decoder on the GPU: 8 bits, Huffman codes, one
 * scan, and grey, 4:2:2 or 4:2:0. These take any bytes. They refuse all else, and all that
 * libjpeg-turbo might object to, without a reason: the verdict on such a frame is its own. */
#pragma once

#include "codec/jpeg-walk.h"

#define JPEG_MAX_CODE_BITS 16

/* As in a DHT segment. */
typedef struct JpegCodes {
    uint8_t counts[JPEG_MAX_CODE_BITS]; /* by length, from 1 */
    uint8_t symbols[256];               /* the rest is zero */
} JpegCodes;

typedef struct JpegComponent {
    int across, down;          /* its blocks in an MCU: 1 or 2 each */
    const uint8_t *quantisers; /* 64, in zigzag order */
} JpegComponent;

/* It points into the JPEG. */
typedef struct JpegBaseline {
    int n_components;
    JpegComponent components[MAX_PLANES];
    JpegCodes codes[2][2]; /* luma and chroma; DC and AC. Grey has luma's twice. */
    unsigned mcu_columns, n_mcus;
    unsigned interval_mcus, n_intervals; /* without restart markers, the scan is one interval */
    const uint8_t *scan;                 /* the coded data, and the end marker */
    size_t scan_size;
} JpegBaseline;

/* Whether a picture that decodes to this can be one of them. */
static inline bool jpeg_baseline_may_give(const ImageSpec *spec)
{
    return spec->format != &format_bgr3;
}

/* Takes what jpeg_complete() has made. */
bool jpeg_baseline_parse(const uint8_t *data, const JpegLayout *layout, JpegBaseline *ret);

/* The bytes that jpeg_baseline_unstuff() may write. */
size_t jpeg_baseline_room(const JpegBaseline *jpeg, size_t unit);

/* Copies the coded data without its markers and stuffed zeros. Each interval starts at the next
 * multiple of `unit`, a power of two, and `ends` gets the offset after its last byte. None is
 * empty. */
bool jpeg_baseline_unstuff(const JpegBaseline *jpeg, size_t unit, uint8_t *to, uint32_t *ends);
