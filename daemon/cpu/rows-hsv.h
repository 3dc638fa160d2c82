/* The row loop for a range in HSV. Part of rows.c.
 *
 * Hue and saturation are quotients, and a quotient can be compared with its bounds by multiplying,
 * in 16 bits. OpenCV's rounded reciprocals give another answer only very near a bound, so the few
 * pixels there are marked, and then looked up in the stage's table. */
#pragma once

#include "compiler/hsv.h"
#include "cpu/loop.h"

/* Neither of a mask's two levels. */
#define UNDECIDED 1

/* Makes a hue count from the seam, and so from 0. */
#define HUE_BIAS (HUE_CIRCLE - HUE_SEAM)

typedef struct Interval {
    Sum first, count;
} Interval;

typedef struct Verdict {
    bool inside, near_bound;
} Verdict;

/* Whether numerator / divisor, rounded, is in an interval within 0..255, and whether an error of
 * `margin` in the numerator could change that. Differences below 0 wrap to beyond the interval. */
PIXEL_FN Verdict compare_quotient(Sum numerator, Sum divisor, Sum margin, Interval interval)
{
    Sum from_first = numerator + (divisor >> 1) + margin - interval.first * divisor;
    Sum from_end = from_first - interval.count * divisor;

    return (Verdict){from_first < from_end, sum_min(from_first, from_end) < (Sum)(2 * margin)};
}

/* A reciprocal is off by up to 2^-13, which makes up to 5 spread^2 / 2^13 in the numerator. Below a
 * spread of 28 that changes no hue. */
PIXEL_FN Verdict compare_hue(Hexagon colour, Interval hues)
{
    Sum spread = level_max(colour.spread, 1);
    Sum margin = (Sum)(spread * spread + 500) >> 10;

    return compare_quotient((colour.angle - ANGLE_BIAS + spread) * 30, spread, margin, hues);
}

/* Here it makes up to value^2 / 2^13, and below a value of 14 it changes nothing. */
PIXEL_FN Verdict compare_saturation(Hexagon colour, Interval saturations)
{
    Sum value = level_max(colour.value, 1);

    return compare_quotient(colour.spread * 255, value, (Sum)(value + 18) >> 5, saturations);
}

static Level look_up_hsv(Hexagon colour, const HsvBounds *bounds, Level inverted)
{
    const unsigned short *angles = bounds->angles[colour.spread];
    const unsigned char *spreads = bounds->spreads[colour.value];

    return pixel_not(
        ((sum_above(angles[0], colour.angle) | sum_above(colour.angle, angles[1])) ^ inverted) |
        pixel_outside(colour.spread, spreads[0], spreads[1]));
}

static Interval interval_between(int low, int high)
{
    return (Interval){(Sum)low, (Sum)MAX(high - low + 1, 0)};
}

static void row_hsv_range(const Row *row)
{
    const Level *b = row->input[0][0], *g = row->input[1][0], *r = row->input[2][0];
    const HsvBounds *bounds = (const HsvBounds *)row->tables->planes[0].data;
    Level *out = row->output[0];
    Values values = row_values(row);
    const int *k = values.k;
    Interval hues = interval_between(k[HSV_HUE_LOW] + HUE_BIAS, k[HSV_HUE_HIGH] + HUE_BIAS);
    Interval saturations = interval_between(k[HSV_SATURATION_LOW], k[HSV_SATURATION_HIGH]);
    Level inverted = (Level)k[HSV_HUE_INVERTED];
    ptrdiff_t width = row->width;

    FOR_SAMPLES (x, width) {
        Hexagon colour = pixel_hexagon(b[x], g[x], r[x]);
        Verdict hue = compare_hue(colour, hues);
        Verdict saturation = compare_saturation(colour, saturations);
        Level level = ((hue.inside ? 255 : 0) ^ inverted) & (saturation.inside ? 255 : 0);

        out[x] = (hue.near_bound | saturation.near_bound ? UNDECIDED : level) &
                 pixel_grey_range(colour.value, k + HSV_VALUE_LOW);
    }

    for (Level *next = out; (next = memchr(next, UNDECIDED, (size_t)(out + width - next)));)
        for (ptrdiff_t x = next - out; x < width && out[x] == UNDECIDED; x++)
            out[x] = look_up_hsv(pixel_hexagon(b[x], g[x], r[x]), bounds, inverted);
}
