/* Row loops for the primitives that know their place in the picture, or use tables. Part of rows.c.
 */
#pragma once

#include "compiler/hsv.h"
#include "cpu/loop.h"

static void row_hsv_range(const Row *row)
{
    const Level *b = row->input[0][0], *g = row->input[1][0], *r = row->input[2][0];
    Level *out = row->output[0];
    Values values = row_values(row);
    const int *k = values.k;
    int width = row->width, bias = HUE_CIRCLE - HUE_SEAM;

    FOR_SAMPLES (x, width) {
        Hexagon colour = pixel_hexagon(b[x], g[x], r[x]);
        Level hue = (Level)(hsv_hue(colour.angle, colour.spread) + bias);
        Level saturation = (Level)hsv_saturation(colour.spread, colour.value);

        out[x] =
            pixel_not((pixel_outside(hue, k[HSV_HUE_LOW] + bias, k[HSV_HUE_HIGH] + bias) ^
                       k[HSV_HUE_INVERTED]) |
                      pixel_outside(saturation, k[HSV_SATURATION_LOW], k[HSV_SATURATION_HIGH]) |
                      pixel_outside(colour.value, k[HSV_VALUE_LOW], k[HSV_VALUE_HIGH]));
    }
}

static void row_lookup(const Row *row)
{
    int width = row->width;

    for (int channel = 0; channel < stage_channels(row->stage); channel++) {
        const Level *table = plane_row(row->tables->planes, channel), *in = row->input[channel][0];
        Level *out = row->output[channel];

        for (int x = 0; x < width; x++)
            out[x] = table[in[x]];
    }
}

/* Copies the row, and returns the column at which the stamp ends in it; 0 where it has none. */
static int begin_stamp(const Row *row)
{
    const int32_t *k = row->stage->values;

    for (int channel = 0; channel < stage_channels(row->stage); channel++)
        memcpy(row->output[channel], row->input[channel][0], (size_t)row->width);
    return row->y >= k[STAMP_TOP] && row->y < k[STAMP_BOTTOM] ? MIN(k[STAMP_RIGHT], row->width) : 0;
}

static void row_fill(const Row *row)
{
    const int32_t *k = row->stage->values;
    int count = begin_stamp(row) - k[STAMP_LEFT];

    for (int channel = 0; count > 0 && channel < stage_channels(row->stage); channel++)
        memset(row->output[channel] + k[STAMP_LEFT], k[STAMP_COLOUR + channel], (size_t)count);
}

static void row_polygon(const Row *row)
{
    const Level *covered = plane_row(row->tables->planes, row->y);
    int width = row->width;

    for (int channel = 0; channel < stage_channels(row->stage); channel++) {
        Level paint = (Level)row->stage->values[STAMP_COLOUR + channel];
        const Level *in = row->input[channel][0];
        Level *out = row->output[channel];

        FOR_SAMPLES (x, width)
            out[x] = pixel_select(covered[x], paint, in[x]);
    }
}

static void row_text(const Row *row)
{
    const int32_t *k = row->stage->values;
    int end = begin_stamp(row), scale = k[STAMP_SCALE];

    for (int channel = 0; end > 0 && channel < stage_channels(row->stage); channel++) {
        const uint8_t *dot = plane_row(row->tables->planes, (row->y - k[STAMP_TOP]) / scale);

        for (int x = k[STAMP_LEFT]; x < end; x += scale, dot++)
            if (*dot != DOT_CLEAR)
                memset(row->output[channel] + x, text_level(*dot, 0, k[STAMP_COLOUR + channel]),
                       (size_t)MIN(scale, end - x));
    }
}

static void row_motion(const Row *row)
{
    const Sum *before = (const Sum *)plane_row(row->tables[0].planes, row->y);
    Sum *after = row->owned ? (Sum *)plane_row(row->tables[1].planes, row->y) : row->scratch[0];
    const Level *in = row->input[0][0];
    Level *out = row->output[0];
    Values values = row_values(row);
    int width = row->width;

    FOR_SAMPLES (x, width) {
        int background = motion_background(in[x], before[x]);

        out[x] = (Level)motion_mask(in[x], background, values.k);
        after[x] = (Sum)motion_follow(in[x], background, values.k);
    }
}
