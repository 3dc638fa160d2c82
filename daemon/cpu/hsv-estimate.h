/* Tests a colour against a range in HSV without dividing.
 *
 * Hue and saturation are quotients, and a quotient can be compared with its bounds by multiplying,
 * in 16 bits. OpenCV's rounded reciprocals give another answer only very near a bound, so the few
 * pixels there are left undecided, to be looked up in the stage's table. */
#pragma once

#include "compiler/hsv.h"

/* Neither of a mask's two levels. */
#define UNDECIDED 1

/* Makes a hue count from the seam, and so from 0. */
#define HUE_BIAS (HUE_CIRCLE - HUE_SEAM)

typedef struct Interval {
    Sum first, count;
} Interval;

typedef struct HsvRange {
    Interval hues, saturations;
    Level inverted, least_value, greatest_value;
} HsvRange;

static inline Interval interval_between(int low, int high)
{
    return (Interval){(Sum)low, (Sum)MAX(high - low + 1, 0)};
}

/* `k` has the values of hsv_range. */
static inline HsvRange hsv_range(const int32_t *k)
{
    return (HsvRange){
        .hues = interval_between(k[HSV_HUE_LOW] + HUE_BIAS, k[HSV_HUE_HIGH] + HUE_BIAS),
        .saturations = interval_between(k[HSV_SATURATION_LOW], k[HSV_SATURATION_HIGH]),
        .inverted = (Level)k[HSV_HUE_INVERTED],
        .least_value = (Level)k[HSV_VALUE_LOW],
        .greatest_value = (Level)k[HSV_VALUE_HIGH],
    };
}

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

/* 255 inside the range, 0 outside it, or UNDECIDED. */
PIXEL_FN Level estimate_hsv(Hexagon colour, HsvRange range)
{
    Verdict hue = compare_hue(colour, range.hues);
    Verdict saturation = compare_saturation(colour, range.saturations);
    Level level = ((hue.inside ? 255 : 0) ^ range.inverted) & (saturation.inside ? 255 : 0);

    return ((hue.near_bound | saturation.near_bound) ? UNDECIDED : level) &
           pixel_not(pixel_outside(colour.value, range.least_value, range.greatest_value));
}
