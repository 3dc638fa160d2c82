/* The avx2-*.h files replace the row loops that the vectoriser does badly on x86, since it finds
 * neither the byte shuffles nor the multiplications of pairs. The plain loops remain the reference.
 *
 * AVX2(name(...)) calls avx2_name(), and is true if that has done the work. It is false for a case
 * that the function leaves to the plain loop, such as a row shorter than a vector, and in builds
 * for other instruction sets. */
#pragma once

#include "cpu/loop.h"

#ifndef __AVX2__
#define AVX2(call) false
#else
#define AVX2(call) avx2_##call

#include <immintrin.h>

typedef __m256i Vector;

#define VECTOR_BYTES 32

/* Covers 0..count-1, which is at least one block. The last block overlaps the one before it, so a
 * loop must not read what it writes. */
#define FOR_BLOCKS(x, count, size)                                                                 \
    for (ptrdiff_t x = 0, end_ = (count), last_ = end_ - (size); x != end_;                        \
         x = x == end_ ? x : last_)                                                                \
        for (; x <= last_; x += (size))

/* The same 16 bytes in both halves, as a shuffle needs them. */
#define BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

PIXEL_FN Vector load(const void *from)
{
    return _mm256_loadu_si256(from);
}

PIXEL_FN void store(void *to, Vector vector)
{
    _mm256_storeu_si256(to, vector);
}

PIXEL_FN Vector join_halves(__m128i low, __m128i high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1);
}

PIXEL_FN __m128i load_half(const void *from)
{
    return _mm_loadu_si128(from);
}

PIXEL_FN Vector load_halves(const void *low, const void *high)
{
    return join_halves(load_half(low), load_half(high));
}

PIXEL_FN void store_halves(void *low, void *high, Vector vector)
{
    _mm_storeu_si128(low, _mm256_castsi256_si128(vector));
    _mm_storeu_si128(high, _mm256_extracti128_si256(vector, 1));
}

/* Views of a vector on which C's operators work. */
typedef uint16_t Words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Lanes __attribute__((vector_size(VECTOR_BYTES)));

/* Pairs the bytes of `a` and `b`. Part 0 has bytes 0..7 and 16..23, and part 1 the others, which is
 * the order that narrow() undoes. */
PIXEL_FN Vector zip_part(int part, Vector a, Vector b)
{
    return part ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
}

PIXEL_FN Words widen_part(int part, Vector bytes)
{
    return (Words)zip_part(part, bytes, _mm256_setzero_si256());
}

/* Clamps signed words to 0..255. */
PIXEL_FN Vector narrow(Words first, Words second)
{
    return _mm256_packus_epi16((Vector)first, (Vector)second);
}

/* The weighted sum of each pair of bytes, which must fit a signed word. */
PIXEL_FN Words weigh_pairs(Vector pairs, int8_t first, int8_t second)
{
    return (Words)_mm256_maddubs_epi16(pairs, _mm256_set1_epi16(second * 256 + (uint8_t)first));
}
#endif
