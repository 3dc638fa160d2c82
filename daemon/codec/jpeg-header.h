/* What stands before the scan of a baseline JPEG with the standard Huffman tables. */
#pragma once

#include "media/image.h"

#define JPEG_MAX_HEADER_SIZE 640

/* For luma and chroma, in zigzag order. */
typedef struct JpegQuantisers {
    uint8_t tables[2][64];
} JpegQuantisers;

/* Those of libjpeg-turbo for a quality of 1..100. */
JpegQuantisers jpeg_quantisers(int quality);

/* `spec` is one of PORT_JPEG. A restart marker is to follow each `interval` MCUs. Returns the size.
 */
size_t jpeg_write_header(uint8_t to[static JPEG_MAX_HEADER_SIZE], const ImageSpec *spec,
                         const JpegQuantisers *quantisers, int interval);
