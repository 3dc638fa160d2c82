/* Pixel formats and conversions of colour, on the terms of cpu/avx2.h. */
#pragma once

#include "cpu/avx2.h"

#ifdef __AVX2__
/* Sixteen pixels of three bytes fill three halves of a vector. As 16 leaves 1 when divided by 3, a
 * channel has different places in each of them, so masks merge its bytes and one shuffle sorts
 * them. This takes `a` at the places 0, 3, 6..., `b` at 1, 4, 7... and `c` at the others. */
PIXEL_FN Vector merge_thirds(Vector a, Vector b, Vector c)
{
    Vector first = BOTH_HALVES(-1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1);
    Vector second = BOTH_HALVES(0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0);

    return _mm256_blendv_epi8(_mm256_blendv_epi8(c, b, second), a, first);
}

/* Where sample i of a channel lies after that, and which sample lies at i. */
#define PLACE_OF(i, channel) ((3 * (i) + (channel)) & 15)
#define SAMPLE_AT(i, channel) (11 * ((i) + 16 - (channel)) & 15)
#define ORDER(f, c)                                                                                \
    BOTH_HALVES(f(0, c), f(1, c), f(2, c), f(3, c), f(4, c), f(5, c), f(6, c), f(7, c), f(8, c),   \
                f(9, c), f(10, c), f(11, c), f(12, c), f(13, c), f(14, c), f(15, c))

static bool avx2_unpack3(const Level *packed, Level *const *out, int width)
{
    Level *first = out[0], *second = out[1], *third = out[2];

    if (width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, width, VECTOR_BYTES) {
        const Level *in = packed + 3 * x;
        Vector a = load_halves(in, in + 48), b = load_halves(in + 16, in + 64),
               c = load_halves(in + 32, in + 80);

        prefetch_at(in, PREFETCH_DISTANCE);
        prefetch_at(in, PREFETCH_DISTANCE + 48);
        store(first + x, _mm256_shuffle_epi8(merge_thirds(a, c, b), ORDER(PLACE_OF, 0)));
        store(second + x, _mm256_shuffle_epi8(merge_thirds(b, a, c), ORDER(PLACE_OF, 1)));
        store(third + x, _mm256_shuffle_epi8(merge_thirds(c, b, a), ORDER(PLACE_OF, 2)));
    }
    return true;
}

static bool avx2_pack3(const Level *const *in, Level *packed, int width)
{
    const Level *first = in[0], *second = in[1], *third = in[2];

    if (width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, width, VECTOR_BYTES) {
        Level *out = packed + 3 * x;
        Vector a = _mm256_shuffle_epi8(load(first + x), ORDER(SAMPLE_AT, 0));
        Vector b = _mm256_shuffle_epi8(load(second + x), ORDER(SAMPLE_AT, 1));
        Vector c = _mm256_shuffle_epi8(load(third + x), ORDER(SAMPLE_AT, 2));

        prefetch_at(out, PREFETCH_DISTANCE);
        prefetch_at(out, PREFETCH_DISTANCE + 48);
        store_halves(out, out + 48, merge_thirds(a, b, c));
        store_halves(out + 16, out + 64, merge_thirds(b, c, a));
        store_halves(out + 32, out + 80, merge_thirds(c, a, b));
    }
    return true;
}

#undef PLACE_OF
#undef SAMPLE_AT
#undef ORDER

/* The byte at `offset` in each lane, times a weight of up to 23 bits, less yuv_excess(). The weight
 * is split into its low byte and the rest, which meets 256 times the sample, made signed. */
PIXEL_FN Lanes weigh_sample(Vector pixels, int offset, int weight)
{
    Lanes twice = (Lanes){0, 4, 8, 12, 0, 4, 8, 12} + offset;
    Vector samples = _mm256_shuffle_epi8(pixels, (Vector)(twice << 24 | 0x808000 | twice));

    return (Lanes)_mm256_madd_epi16(samples ^ _mm256_set1_epi32(INT32_MIN),
                                    _mm256_set1_epi32((weight >> 8) * 65536 + (weight & 255)));
}

PIXEL_FN int yuv_excess(int weight)
{
    return 128 * (weight & ~255);
}

/* Sixteen pixels as words, which are not yet clamped. */
typedef struct Colours {
    Words b, g, r;
} Colours;

PIXEL_FN Words yuv_levels(Lanes even, Lanes odd, Lanes chroma)
{
    Vector high_words =
        _mm256_blend_epi16((Vector)((even + chroma) >> 16), (Vector)(odd + chroma), 0xaa);

    return (Words)_mm256_srai_epi16(high_words, YUV_BITS - 16);
}

/* `at` has the offsets of the first Y, of U and of V. */
PIXEL_FN Colours decode_pixels(Vector pixels, const int *at, const int *k)
{
    Vector lifted = _mm256_max_epu8(pixels, _mm256_set1_epi8((char)k[YUV_BLACK]));
    Lanes even = weigh_sample(lifted, at[0], k[YUV_Y]),
          odd = weigh_sample(lifted, at[0] + 2, k[YUV_Y]);
    int ub = k[YUV_U_BLUE], ug = k[YUV_U_GREEN], vg = k[YUV_V_GREEN], vr = k[YUV_V_RED];
    int luma = yuv_excess(k[YUV_Y]);
    Lanes blue = weigh_sample(pixels, at[1], ub) + (luma + yuv_excess(ub) + yuv_bias(ub, k));
    Lanes red = weigh_sample(pixels, at[2], vr) + (luma + yuv_excess(vr) + yuv_bias(vr, k));
    Lanes green = weigh_sample(pixels, at[1], ug) + weigh_sample(pixels, at[2], vg) +
                  (luma + yuv_excess(ug) + yuv_excess(vg) + yuv_bias(ug + vg, k));

    return (Colours){yuv_levels(even, odd, blue), yuv_levels(even, odd, green),
                     yuv_levels(even, odd, red)};
}

PIXEL_FN void store_colours(Level *const *out, ptrdiff_t x, Colours first, Colours second)
{
    store(out[0] + x, narrow(first.b, second.b));
    store(out[1] + x, narrow(first.g, second.g));
    store(out[2] + x, narrow(first.r, second.r));
}

static bool avx2_decode_packed_yuv(const Row *row)
{
    const PixelFormat *format = row->image->spec.format;
    const Component *yuv = format->components;
    const int at[] = {yuv[0].offset, yuv[1].offset, yuv[2].offset};
    const Level *packed = component_row(row->image, 0, row->y);
    Level *out[] = {row->output[0], row->output[1], row->output[2]};
    Values values = row_values(row);

    if (format->n_planes > 1 || row->width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        const Level *in = packed + 2 * x;

        prefetch_at(in, PREFETCH_DISTANCE);
        store_colours(out, x, decode_pixels(load_halves(in, in + 32), at, values.k),
                      decode_pixels(load_halves(in + 16, in + 48), at, values.k));
    }
    return true;
}

/* `chroma` has U and V in turn. */
static bool avx2_decode_yuv(const Row *row, const void *luma, const void *chroma)
{
    const int at[] = {0, 1, 3};
    Level *out[] = {row->output[0], row->output[1], row->output[2]};
    Values values = row_values(row);

    if (row->width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        Vector y = load((const Level *)luma + x), uv = load((const Level *)chroma + x);

        store_colours(out, x, decode_pixels(zip_part(0, y, uv), at, values.k),
                      decode_pixels(zip_part(1, y, uv), at, values.k));
    }
    return true;
}

/* As pixel_gray(), with blue's weight split as 15 * 256 - 105 to fit signed bytes. */
PIXEL_FN Words gray_part(int part, Vector b, Vector g, Vector r)
{
    Vector blue_green = zip_part(part, b, g), red_one = zip_part(part, r, _mm256_set1_epi8(1));
    Words high = weigh_pairs(blue_green, 15, 75) + weigh_pairs(red_one, 38, 64);
    Words low = weigh_pairs(blue_green, -105, 35) + weigh_pairs(red_one, 70, 0);

    return (high + (Words)_mm256_srai_epi16((Vector)low, 8)) >> 7;
}

static bool avx2_gray(const Level *blue, const Level *green, const Level *red, Level *out,
                      int width)
{
    if (width < VECTOR_BYTES)
        return false;

    FOR_BLOCKS (x, width, VECTOR_BYTES) {
        Vector b = load(blue + x), g = load(green + x), r = load(red + x);

        store(out + x, narrow(gray_part(0, b, g, r), gray_part(1, b, g, r)));
    }
    return true;
}

/* As pixel_y(), with green's weight shared out so that each pair's sum fits. */
PIXEL_FN Words encode_luma_part(int part, Vector b, Vector g, Vector r)
{
    return (weigh_pairs(zip_part(part, b, g), 25, 103) + weigh_pairs(zip_part(part, r, g), 66, 26) +
            (16 * 256 + 128)) >>
           8;
}

PIXEL_FN Words pair_means(Vector levels)
{
    return (Words)_mm256_avg_epu16((Vector)weigh_pairs(levels, 1, 1), _mm256_setzero_si256());
}

/* As pixel_u() and pixel_v(), in the low and the high byte. */
PIXEL_FN Vector encode_chroma_pairs(Words b, Words g, Words r)
{
    Vector blue_green = (Vector)(b | g << 8);
    Words u =
        weigh_pairs(blue_green, 112, -74) + weigh_pairs((Vector)r, -38, 0) + (b >> 1) - (g >> 1);
    Words v = weigh_pairs(blue_green, -18, -94) + weigh_pairs((Vector)r, 112, 0) + (r >> 1) -
              (g >> 2) - (b >> 2);

    return (Vector)((u + (128 * 256 + 128)) >> 8 | ((v + (128 * 256 + 128)) & 0xff00));
}

static void encode_packed_yuv(const Row *row)
{
    const PixelFormat *format = row->image->spec.format;
    const Level *blue = row->input[0][0], *green = row->input[1][0], *red = row->input[2][0];
    Level *packed = component_row(row->image, 0, row->y);
    bool luma_first = format->components[0].offset == 0;

    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        Vector b = load(blue + x), g = load(green + x), r = load(red + x);
        Vector luma = narrow(encode_luma_part(0, b, g, r), encode_luma_part(1, b, g, r));
        Vector chroma = encode_chroma_pairs(pair_means(b), pair_means(g), pair_means(r));
        Vector first = luma_first ? luma : chroma, second = luma_first ? chroma : luma;
        Level *out = packed + 2 * x;

        prefetch_at(out, PREFETCH_DISTANCE);
        store_halves(out, out + 32, zip_part(0, first, second));
        store_halves(out + 16, out + 48, zip_part(1, first, second));
    }
}

PIXEL_FN Words square_means(const Level *const *rows, ptrdiff_t x)
{
    return (weigh_pairs(load(rows[0] + x), 1, 1) + weigh_pairs(load(rows[1] + x), 1, 1) + 2) >> 2;
}

static void encode_nv12(const Row *row)
{
    const Level *blue = row->input[0][0], *green = row->input[1][0], *red = row->input[2][0];
    Level *luma = component_row(row->image, 0, row->y);

    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        Vector b = load(blue + x), g = load(green + x), r = load(red + x);

        prefetch_at(luma + x, PREFETCH_DISTANCE);
        store(luma + x, narrow(encode_luma_part(0, b, g, r), encode_luma_part(1, b, g, r)));
    }
    if (row->y % 2 == 0)
        return;

    Level *chroma = component_row(row->image, 1, row->y);
    FOR_BLOCKS (x, row->width, VECTOR_BYTES) {
        prefetch_at(chroma + x, PREFETCH_DISTANCE);
        store(chroma + x,
              encode_chroma_pairs(square_means(row->input[0], x), square_means(row->input[1], x),
                                  square_means(row->input[2], x)));
    }
}

/* By the standard weights. */
static bool avx2_encode_yuv(const Row *row)
{
    const PixelFormat *format = row->image->spec.format;

    if (row->n_channels == 1 || row->width < VECTOR_BYTES)
        return false;

    if (format == &format_nv12)
        encode_nv12(row);
    else if (format->n_planes == 1 && !has_v_first(format))
        encode_packed_yuv(row);
    else
        return false;
    return true;
}
#endif
