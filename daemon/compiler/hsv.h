/* Hue and saturation, as OpenCV rounds them. */
#pragma once

#include "compiler/scalar.h"
#include "compiler/table.h"

#define HUE_CIRCLE 180
#define HUE_SEAM 150

PIXEL_FN int rounded_ratio(int numerator, int divisor)
{
    return divisor > 1 ? (numerator + divisor / 2) / divisor : numerator;
}

/* OpenCV multiplies by a reciprocal rounded to 12 bits, which differs from dividing. */
PIXEL_FN int hsv_saturation(int spread, int value)
{
    return (spread * rounded_ratio(255 << 12, value) + 2048) >> 12;
}

/* -30..150, where a negative hue stands for 180 more. */
PIXEL_FN int hsv_hue(int angle, int spread)
{
    return ((angle - ANGLE_BIAS) * rounded_ratio(30 << 12, spread) + 2048) >> 12;
}

/* Fills the values of hsv_range from bounds in H, S and V, where hue may wrap. Returns its table.
 */
Table hsv_range_table(const int low[static 3], const int high[static 3],
                      int32_t values[static N_HSV_VALUES]);
