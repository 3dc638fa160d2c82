/* Stencils, on the terms of cpu/avx2.h. */
#pragma once

#include "cpu/avx2.h"

#ifdef __AVX2__
/* Each sum has 8 added, which the weights along the row make into the 128 that rounds. */
PIXEL_FN Words binomial5_down(int part, Vector a, Vector b, Vector c, Vector d, Vector e)
{
    return weigh_pairs(zip_part(part, a, b), 1, 4) + weigh_pairs(zip_part(part, d, e), 4, 1) +
           weigh_pairs(zip_part(part, c, _mm256_set1_epi8(1)), 6, 8);
}

PIXEL_FN Words binomial5_along(const Sum *s, ptrdiff_t step)
{
    Words centre = (Words)load(s), near = (Words)load(s - step) + (Words)load(s + step) + centre;

    return (((near + near + centre) << 1) + (Words)load(s - 2 * step) +
            (Words)load(s + 2 * step)) >>
           8;
}

static bool avx2_binomial5(const Row *row, const Level *const *in, Level *out)
{
    const Level *a = in[0], *b = in[1], *c = in[2], *d = in[3], *e = in[4];
    Sum *s = row->scratch[0];
    ptrdiff_t width = row->width, step = row->step;

    if (width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, width, VECTOR_BYTES) {
        Vector v[] = {load(a + x), load(b + x), load(c + x), load(d + x), load(e + x)};

        prefetch_at(e + x, PREFETCH_DISTANCE);
        store_halves(s + x, s + x + 16, (Vector)binomial5_down(0, v[0], v[1], v[2], v[3], v[4]));
        store_halves(s + x + 8, s + x + 24,
                     (Vector)binomial5_down(1, v[0], v[1], v[2], v[3], v[4]));
    }
    replicate_sums(row, s, 2);
    FOR_BLOCKS (x, width, VECTOR_BYTES) {
        Vector levels = narrow(binomial5_along(s + x, step), binomial5_along(s + x + 16, step));

        store(out + x, _mm256_permute4x64_epi64(levels, _MM_SHUFFLE(3, 1, 2, 0)));
    }
    return true;
}

PIXEL_FN Words difference(int part, const Level *a, const Level *b)
{
    return weigh_pairs(zip_part(part, load(a), load(b)), 1, -1);
}

/* |across| + |down| is the greater of |across + down| and |across - down|. Those have fewer terms,
 * all with a weight of 2, which is left out here. */
PIXEL_FN Words half_sobel(int part, const Level *a, const Level *b, const Level *c)
{
    Words across = difference(part, b + 2, b), down = difference(part, c + 1, a + 1);
    Words falling = difference(part, c + 2, a) + across + down;
    Words rising = difference(part, a + 2, c) + across - down;

    return (Words)_mm256_max_epi16(_mm256_abs_epi16((Vector)falling),
                                   _mm256_abs_epi16((Vector)rising));
}

/* Makes out[1..count]. */
static bool avx2_sobel(const Level *a, const Level *b, const Level *c, Level *out, int count)
{
    if (count < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, count, VECTOR_BYTES) {
        Vector half =
            narrow(half_sobel(0, a + x, b + x, c + x), half_sobel(1, a + x, b + x, c + x));

        store(out + x + 1, _mm256_adds_epu8(half, half));
    }
    return true;
}
#endif
