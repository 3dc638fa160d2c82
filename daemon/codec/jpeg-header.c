#include "codec/jpeg-header.h"

#include <string.h>

#include "codec/jpeg-tables.h"

/* ITU-T T.81, annex K.1. */
// clang-format off
static const JpegQuantisers at_quality_50 = {{
    {
         16,  11,  12,  14,  12,  10,  16,  14,  13,  14,  18,  17,  16,  19,  24,  40,
         26,  24,  22,  22,  24,  49,  35,  37,  29,  40,  58,  51,  61,  60,  57,  51,
         56,  55,  64,  72,  92,  78,  64,  68,  87,  69,  55,  56,  80, 109,  81,  87,
         95,  98, 103, 104, 103,  62,  77, 113, 121, 112, 100, 120,  92, 101, 103,  99,
    },
    {
         17,  18,  18,  24,  21,  24,  47,  26,  26,  47,  99,  66,  56,  66,  99,  99,
         99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,
         99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,
         99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,  99,
    },
}};
// clang-format on

JpegQuantisers jpeg_quantisers(int quality)
{
    int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    JpegQuantisers scaled;

    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 64; k++) {
            int value = (at_quality_50.tables[i][k] * percent + 50) / 100;

            scaled.tables[i][k] = (uint8_t)CLAMP(value, 1, UINT8_MAX);
        }
    return scaled;
}

#define PUT(to, ...)                                                                               \
    mempcpy(to, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define BIG_ENDIAN_16(value) (uint8_t)((value) >> 8), (uint8_t)(value)
#define SEGMENT(marker, size) 0xff, marker, BIG_ENDIAN_16(2 + (size))

enum {
    SOF0 = 0xc0,
    SOI = 0xd8,
    SOS = 0xda,
    DQT = 0xdb,
    DRI = 0xdd,
    APP0 = 0xe0,
};

size_t jpeg_write_header(uint8_t to[static JPEG_MAX_HEADER_SIZE], const ImageSpec *spec,
                         const JpegQuantisers *quantisers, int interval)
{
    uint8_t n_components = (uint8_t)spec->format->n_planes;
    uint8_t n_tables = n_components > 1 ? 2 : 1;
    uint8_t luma_sampling = spec->format->chroma_shift ? 0x22 : 0x11;
    uint8_t *at = PUT(to, 0xff, SOI);

    /* Version 1.1, with square pixels and no thumbnail. */
    at = PUT(at, SEGMENT(APP0, 14), 'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0);
    for (uint8_t i = 0; i < n_tables; i++)
        at = mempcpy(PUT(at, SEGMENT(DQT, 65), i), quantisers->tables[i], 64);

    at = PUT(at, SEGMENT(SOF0, 6 + 3 * n_components), 8, BIG_ENDIAN_16(spec->height),
             BIG_ENDIAN_16(spec->width), n_components);
    for (uint8_t i = 0; i < n_components; i++)
        at = PUT(at, i + 1, i == 0 ? luma_sampling : 0x11, i > 0);

    at = mempcpy(at, jpeg_standard_tables, sizeof(jpeg_standard_tables));
    at = PUT(at, SEGMENT(DRI, 2), BIG_ENDIAN_16(interval));

    at = PUT(at, SEGMENT(SOS, 4 + 2 * n_components), n_components);
    for (uint8_t i = 0; i < n_components; i++)
        at = PUT(at, i + 1, i == 0 ? 0x00 : 0x11);
    at = PUT(at, 0, 63, 0);
    return (size_t)(at - to);
}
