/* Single samples of a raw format in host memory, which need not be aligned. */
#pragma once

#include <string.h>

#include "media/format.h"

/* Sample x of a row, as an integer. */
PIXEL_FN unsigned raw_read(const uint8_t *row, ptrdiff_t x, SampleType type)
{
    uint32_t real;
    uint16_t word;

    if (type == SAMPLE_BYTE)
        return row[x];
    if (type == SAMPLE_FLOAT) {
        memcpy(&real, row + 4 * x, sizeof(real));
        return sample_decode(real, type);
    }
    memcpy(&word, row + 2 * x, sizeof(word));
    return sample_decode(word, type);
}

/* The channel of a component at this place, which only in a mosaic is not the component's own. */
PIXEL_FN int raw_channel(const PixelFormat *format, int component, int x, int y)
{
    if (format->model != MODEL_BAYER)
        return component;
    return mosaic_channel(x - format->red_x, y - format->red_y);
}
