/* Row loops for the primitives that move pixels. Part of rows.c. */
#pragma once

#include "cpu/avx2-sample.h"
#include "cpu/rows-transfer.h"

/* One channel of the buffer that is sampled. */
typedef struct Channel {
    const Level *data;
    ptrdiff_t step, pitch;
} Channel;

static Channel sampled_channel(const Row *row, int channel)
{
    const Component *component = &row->image->spec.format->components[channel];
    const Plane *plane = &row->image->planes[component->plane];

    return (Channel){plane->data + component->offset, component->step, (ptrdiff_t)plane->pitch};
}

static void reverse(const Level *in, Level *out, int width)
{
    const Level *last = in + width - 1;

    FOR_SAMPLES (x, width)
        out[x] = last[-x];
}

static void shift_interleaved(const Row *row)
{
    const int32_t *k = row->stage->values;
    const Level *in =
        component_row(row->image, 0, k[MOVE_YY] * row->y + k[MOVE_Y0]) + 3L * k[MOVE_X0];
    Level *out = row->output[0];
    ptrdiff_t width = row->width;

    if (k[MOVE_XX] > 0)
        memcpy(out, in, (size_t)width);
    else
        for (ptrdiff_t x = 0; x < width; x += 3)
            memcpy(out + x, in - x, 3);
}

static void shift_channels(const Row *row)
{
    const PixelFormat *format = row->image->spec.format;
    const int32_t *k = row->stage->values;
    bool mirrored = k[MOVE_XX] < 0;
    ptrdiff_t left = mirrored ? k[MOVE_X0] - (row->width - 1) : k[MOVE_X0];
    int y = k[MOVE_YY] * row->y + k[MOVE_Y0];

    if (!format_is_planar(format))
        unpack_bgr(row, component_row(row->image, 0, y) + left * format->components[0].step,
                   mirrored ? (Level *const[]){row->scratch[1], row->scratch[2], row->scratch[3]}
                            : row->output);

    for (int c = 0; c < row->n_channels; c++) {
        const Level *in =
            format_is_planar(format) ? component_row(row->image, c, y) + left : row->scratch[1 + c];

        if (mirrored)
            reverse(in, row->output[c], row->width);
        else if (format_is_planar(format))
            memcpy(row->output[c], in, (size_t)row->width);
    }
}

static void row_shift(const Row *row)
{
    (row->interleaved ? shift_interleaved : shift_channels)(row);
}

/* A square of bytes whose rows are in the first-level cache, turned. */
static void turn_square(const Level *in, ptrdiff_t across, ptrdiff_t down, int width, int height,
                        Level *out, ptrdiff_t pitch)
{
    for (int y = 0; y < height; y++, in += down, out += pitch) {
        int x = 0;

        for (; x + 4 <= width; x += 4) {
            const Level *from = in + x * across;
            uint32_t four = from[0] | from[across] << 8 | from[2 * across] << 16 |
                            (uint32_t)from[3 * across] << 24;

            memcpy(out + x, &four, sizeof(four));
        }
        for (; x < width; x++)
            out[x] = in[x * across];
    }
}

/* A row of the result is a column of the source, and would use one pixel of each cache line that it
 * touches. So it makes TILE_ROWS rows at a time. */
static void fill_tile(const Row *row, int top, ptrdiff_t pitch)
{
    const int32_t *k = row->stage->values;
    int height = MIN(TILE_ROWS, row->height - top);

    for (int x = 0; x < row->width; x += TILE_ROWS)
        for (int c = 0; c < row->n_channels; c++) {
            Channel from = sampled_channel(row, c);
            const Level *in = from.data + (k[MOVE_XY] * top + k[MOVE_X0]) * from.step +
                              (k[MOVE_YX] * x + k[MOVE_Y0]) * from.pitch;

            turn_square(in, k[MOVE_YX] * from.pitch, k[MOVE_XY] * from.step,
                        MIN(TILE_ROWS, row->width - x), height,
                        (Level *)row->kept + c * (TILE_ROWS * pitch) + x, pitch);
        }
}

static void row_turn(const Row *row)
{
    ptrdiff_t pitch = (ptrdiff_t)tile_pitch(row->width);
    int in_tile = (row->y - row->first_y) % TILE_ROWS;

    if (in_tile == 0)
        fill_tile(row, row->y, pitch);
    for (int c = 0; c < row->n_channels; c++)
        memcpy(row->output[c], (Level *)row->kept + (c * TILE_ROWS + in_tile) * pitch,
               (size_t)row->width);
}

/* Makes a row from one plane, with pixels of `size` bytes in both. */
typedef void Sampler(const Row *row, const Plane *plane, int size, Level *out);

/* Packed pixels are sampled whole, so that their channels share the work of finding them. */
PIXEL_FN void sample_planes(const Row *row, Sampler *sampler)
{
    const PixelFormat *format = row->image->spec.format;
    const Plane *planes = row->image->planes;
    Level *packed = row->interleaved ? row->output[0] : row->scratch[1];

    if (format_is_planar(format)) {
        for (int c = 0; c < row->n_channels; c++)
            sampler(row, &planes[format->components[c].plane], 1, row->output[c]);
        return;
    }

    if (format->components[0].step == 3)
        sampler(row, planes, 3, packed);
    else
        sampler(row, planes, 4, packed);
    if (!row->interleaved)
        unpack_bgr(row, packed, row->output);
}

/* Weighs the source rows of a result, for every byte of a plane. */
static void resize_down(const Row *row, const Plane *plane, uint32_t *sums)
{
    const uint16_t *numbers = (const uint16_t *)plane_row(row->tables->planes, 1) + row->y;
    ptrdiff_t run = row->stage->values[1], count = (ptrdiff_t)plane->row_bytes;
    int taps = row->stage->form[1];

    for (int tap = 0; tap < taps; tap += 2) {
        int second = MIN(tap + 1, taps - 1);
        const Level *a = plane_row(plane, numbers[0] + tap),
                    *b = plane_row(plane, numbers[0] + second);
        uint16_t weight_a = numbers[(1 + tap) * run],
                 weight_b = second > tap ? numbers[(1 + second) * run] : 0;
        uint32_t kept = tap ? UINT32_MAX : 0;

        FOR_SAMPLES (x, count)
            sums[x] = (sums[x] & kept) + (uint32_t)a[x] * weight_a + (uint32_t)b[x] * weight_b;
    }
}

PIXEL_FN void resize_along(const Row *row, const uint32_t *sums, int size, int taps, Level *out)
{
    const uint16_t *numbers = (const uint16_t *)plane_row(row->tables->planes, 0);
    ptrdiff_t run = row->stage->values[0], width = row_pixels(row);

    for (ptrdiff_t x = 0; x < width; x++) {
        const uint32_t *first = sums + (ptrdiff_t)numbers[x] * size;
        uint32_t totals[4] = {0};

        for (ptrdiff_t tap = 0; tap < taps; tap++)
            for (int c = 0; c < size; c++)
                totals[c] += first[tap * size + c] * numbers[(1 + tap) * run + x];
        for (int c = 0; c < size; c++)
            out[x * size + c] = (Level)resize_round(totals[c]);
    }
}

PIXEL_FN void resize_weighted(const Row *row, const Plane *plane, int size, Level *out)
{
    int taps = row->stage->form[0];
    uint32_t *sums = row->scratch[0];

    if (AVX2(resize(row, plane, size, out)))
        return;

    resize_down(row, plane, sums);
    if (taps == 2)
        resize_along(row, sums, size, 2, out);
    else
        resize_along(row, sums, size, taps, out);
}

PIXEL_FN void resize_nearest(const Row *row, const Plane *plane, int size, Level *out)
{
    const uint16_t *columns = (const uint16_t *)plane_row(row->tables->planes, 0);
    const uint16_t *rows = (const uint16_t *)plane_row(row->tables->planes, 1);
    const Level *in = plane_row(plane, rows[row->y]),
                *next = plane_row(plane, rows[MIN(row->y + 1, row->height - 1)]);
    ptrdiff_t width = row_pixels(row), x = 0;

    for (; x + 8 <= width; x += 8) {
        prefetch(next + (ptrdiff_t)columns[x] * size);
        for (int i = 0; i < 8; i++)
            memcpy(out + (x + i) * size, in + (ptrdiff_t)columns[x + i] * size, (size_t)size);
    }
    for (; x < width; x++)
        memcpy(out + x * size, in + (ptrdiff_t)columns[x] * size, (size_t)size);
}

static void row_resize(const Row *row)
{
    if (row->stage->form[0] == 1 && row->stage->form[1] == 1)
        sample_planes(row, resize_nearest);
    else
        sample_planes(row, resize_weighted);
}

PIXEL_FN void remap(const Row *row, const Plane *plane, int size, Level *out)
{
    const Tap *taps = (const Tap *)plane_row(row->tables->planes, row->y);
    const Level *data = plane->data;
    ptrdiff_t width = row_pixels(row), pitch = (ptrdiff_t)plane->pitch;
    ptrdiff_t right = (ptrdiff_t)row->stage->values[0] * size, down = row->stage->values[1] * pitch;

    if (AVX2(remap(row, plane, size, out)))
        return;

    for (ptrdiff_t x = 0; x < width; x++) {
        Tap tap = taps[x];
        const Level *in = data + tap.y * pitch + (ptrdiff_t)tap.x * size;

        for (int c = 0; c < size; c++, in++)
            *out++ = (Level)remap_blend(tap, in[0], in[right], in[down], in[down + right]);
    }
}

static void row_remap(const Row *row)
{
    sample_planes(row, remap);
}

static void row_halve(const Row *row)
{
    for (int c = 0; row->y % 2 && c < row->n_channels; c++)
        halve_channel(row, c, component_row(row->image, c, row->y / 2));
}
