/* A range in HSV, on the terms of cpu/avx2.h and by the method of cpu/hsv-estimate.h. It marks
 * nearly the same pixels as undecided, but keeps more of its work in bytes. */
#pragma once

#include "cpu/avx2.h"
#include "cpu/hsv-estimate.h"

#ifdef __AVX2__
/* Masks. */
typedef struct Verdicts {
    Vector outside, clear_of_bounds;
} Verdicts;

PIXEL_FN Vector shift_bytes(Vector bytes, int bits)
{
    return _mm256_srli_epi16(bytes, bits) & _mm256_set1_epi8((char)(255 >> bits));
}

PIXEL_FN Vector at_least(Vector a, Vector b)
{
    return _mm256_cmpeq_epi8(_mm256_max_epu8(a, b), a);
}

/* What compare_quotient() adds to its numerator. */
PIXEL_FN Vector rounding(Vector divisors, Vector margins)
{
    return _mm256_add_epi8(shift_bytes(divisors, 1), margins);
}

/* As compare_quotient(), for the two parts of numerators that have their rounding(). */
PIXEL_FN Verdicts compare_quotients(const Words *numerators, Vector divisors, Vector margins,
                                    Interval interval)
{
    Vector nearest[2], outside[2];

    for (int part = 0; part < 2; part++) {
        Words divisor = widen_part(part, divisors);
        Words from_first = numerators[part] - divisor * interval.first;
        Words from_end = from_first - divisor * interval.count;

        nearest[part] = _mm256_min_epu16((Vector)from_first, (Vector)from_end);
        outside[part] = _mm256_cmpeq_epi16(nearest[part], (Vector)from_end);
    }
    /* A word above 127 makes a byte of at least 127, whether or not it looks negative. */
    return (Verdicts){
        _mm256_packs_epi16(outside[0], outside[1]),
        at_least(_mm256_packs_epi16(nearest[0], nearest[1]), _mm256_add_epi8(margins, margins))};
}

PIXEL_FN Verdicts compare_hues(Vector b, Vector g, Vector r, Vector value, Vector spread,
                               Interval hues)
{
    Vector is_red = _mm256_cmpeq_epi8(value, r), is_green = _mm256_cmpeq_epi8(value, g);
    Vector rising = _mm256_blendv_epi8(_mm256_blendv_epi8(r, b, is_green), g, is_red);
    /* The channel that is neither that one nor the greatest. */
    Vector falling = rising ^ value ^ b ^ g ^ r;
    /* Counted from green, the hues of red and blue fit a signed byte. */
    Vector primary = _mm256_blendv_epi8(_mm256_andnot_si256(is_green, _mm256_set1_epi8(60)),
                                        _mm256_set1_epi8(-60), is_red);
    Vector divisors = _mm256_max_epu8(spread, _mm256_set1_epi8(1));
    /* 5 spread^2 / 2^13, for the greatest of each 16 spreads. */
    Vector margins =
        _mm256_shuffle_epi8(BOTH_HALVES(0, 1, 2, 3, 4, 6, 8, 10, 13, 16, 19, 23, 27, 31, 35, 40),
                            shift_bytes(spread, 4));
    Words numerators[2];

    for (int part = 0; part < 2; part++)
        numerators[part] =
            weigh_pairs(zip_part(part, rising, falling), 30, -30) +
            (Words)_mm256_maddubs_epi16(zip_part(part, divisors, rounding(divisors, margins)),
                                        zip_part(part, primary, _mm256_set1_epi8(1)));
    hues.first -= HUE_BIAS + 60;
    return compare_quotients(numerators, divisors, margins, hues);
}

PIXEL_FN Verdicts compare_saturations(Vector value, Vector spread, Interval saturations)
{
    Vector divisors = _mm256_max_epu8(value, _mm256_set1_epi8(1));
    Vector margins = shift_bytes(_mm256_avg_epu8(value, _mm256_set1_epi8(17)), 4);
    Words numerators[2];

    for (int part = 0; part < 2; part++)
        numerators[part] =
            (Words)zip_part(part, rounding(divisors, margins), spread) - widen_part(part, spread);
    return compare_quotients(numerators, divisors, margins, saturations);
}

static bool avx2_estimate_hsv(const Row *row, HsvRange range)
{
    const Level *blue = row->input[0][0], *green = row->input[1][0], *red = row->input[2][0];
    Level *out = row->output[0];

    if (row->width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        Vector b = load(blue + x), g = load(green + x), r = load(red + x);
        Vector value = _mm256_max_epu8(_mm256_max_epu8(b, g), r);
        Vector spread = _mm256_sub_epi8(value, _mm256_min_epu8(_mm256_min_epu8(b, g), r));
        Verdicts hue = compare_hues(b, g, r, value, spread, range.hues);
        Verdicts saturation = compare_saturations(value, spread, range.saturations);
        Vector inside = _mm256_andnot_si256(saturation.outside,
                                            hue.outside ^ _mm256_set1_epi8((char)~range.inverted));
        Vector levels = _mm256_blendv_epi8(_mm256_set1_epi8(UNDECIDED), inside,
                                           hue.clear_of_bounds & saturation.clear_of_bounds);

        store(out + x, levels & at_least(value, _mm256_set1_epi8((char)range.least_value)) &
                           at_least(_mm256_set1_epi8((char)range.greatest_value), value));
    }
    return true;
}
#endif
