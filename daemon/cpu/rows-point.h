/* Row loops for the primitives that look at one pixel. Part of rows.c. */
#pragma once

#include "cpu/avx2-transfer.h"

PIXEL_FN void map_row(const Row *row, Level (*pixel)(Level, const int *))
{
    Values values = row_values(row);
    int width = row->width;

    for (int channel = 0; channel < row->n_channels; channel++) {
        const Level *in = row->input[channel][0];
        Level *out = row->output[channel];

        FOR_SAMPLES (x, width)
            out[x] = pixel(in[x], values.k);
    }
}

PIXEL_FN void reduce_row(const Row *row, Level (*pixel)(Level, Level, Level, const int *))
{
    const Level *b = row->input[0][0], *g = row->input[1][0], *r = row->input[2][0];
    Values values = row_values(row);
    int width = row->width;

    for (ptrdiff_t channel = 0; channel < row->n_channels; channel++) {
        Level *out = row->output[channel];

        if (pixel == pixel_gray && AVX2(gray(b, g, r, out, width)))
            continue;
        FOR_SAMPLES (x, width)
            out[x] = pixel(b[x], g[x], r[x], values.k + channel * N_WEIGH_VALUES);
    }
}

PIXEL_FN void pair_row(const Row *row, Level (*pixel)(Level, Level, int, const int *))
{
    Values values = row_values(row);
    int width = row->width;

    for (int channel = 0; channel < row->n_channels; channel++) {
        const Level *in = row->input[channel][0], *base = row->base[channel];
        Level *out = row->output[channel];

        /* Opaque paint is one level, which spares the loop its 16-bit products. */
        if (pixel == pixel_paint && values.k[0] == 0) {
            Level paint = pixel_paint(255, 0, channel, values.k);

            FOR_SAMPLES (x, width)
                out[x] = pixel_select(in[x], paint, base[x]);
        } else {
            FOR_SAMPLES (x, width)
                out[x] = pixel(in[x], base[x], channel, values.k);
        }
    }
}

#define MAP_LOOP map_row
#define REDUCE_LOOP reduce_row
#define PAIR_LOOP pair_row
#define DEFINE_ROW(id, name, shape)                                                                \
    static void row_##name(const Row *row)                                                         \
    {                                                                                              \
        shape##_LOOP(row, pixel_##name);                                                           \
    }

PIXEL_PRIMITIVES(DEFINE_ROW)
