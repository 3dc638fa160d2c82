/* The forward DCT of an 8x8 block in one thread's registers. It gives the numbers of
 * libjpeg-turbo's accurate integer DCT, whose products are multiplied out here, since a GPU
 * multiplies as fast as it adds. */
#pragma once

#include "cuda/device/intrinsics.cuh"

/* The weights have 13 bits of fraction, and the rows keep 2 for the columns. */
template <bool ROWS>
INLINE void fdct_line(int *d)
{
    constexpr int STEP = ROWS ? 1 : 8, SHIFT = ROWS ? 13 - 2 : 13 + 2, HALF = 1 << (SHIFT - 1);
    int sum0 = d[0] + d[7 * STEP], odd0 = d[0] - d[7 * STEP];
    int sum1 = d[STEP] + d[6 * STEP], odd1 = d[STEP] - d[6 * STEP];
    int sum2 = d[2 * STEP] + d[5 * STEP], odd2 = d[2 * STEP] - d[5 * STEP];
    int sum3 = d[3 * STEP] + d[4 * STEP], odd3 = d[3 * STEP] - d[4 * STEP];
    int outer = sum0 + sum3, even0 = sum0 - sum3;
    int inner = sum1 + sum2, even1 = sum1 - sum2;

    d[0] = ROWS ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    d[4 * STEP] = ROWS ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    d[2 * STEP] = (HALF + 10703 * even0 + 4433 * even1) >> SHIFT;
    d[6 * STEP] = (HALF + 4433 * even0 - 10704 * even1) >> SHIFT;
    d[STEP] = (HALF + 11363 * odd0 + 9633 * odd1 + 6437 * odd2 + 2260 * odd3) >> SHIFT;
    d[3 * STEP] = (HALF + 9633 * odd0 - 2259 * odd1 - 11362 * odd2 - 6436 * odd3) >> SHIFT;
    d[5 * STEP] = (HALF + 6437 * odd0 - 11362 * odd1 + 2261 * odd2 + 9633 * odd3) >> SHIFT;
    d[7 * STEP] = (HALF + 2260 * odd0 - 6436 * odd1 + 9633 * odd2 - 11363 * odd3) >> SHIFT;
}

/* Takes samples of 0..255, and leaves 8 times their coefficients. */
INLINE void fdct(int (&block)[64])
{
#pragma unroll
    for (int y = 0; y < 8; y++)
        fdct_line<true>(block + 8 * y);
#pragma unroll
    for (int x = 0; x < 8; x++)
        fdct_line<false>(block + x);
    block[0] -= 64 * 128;
}

/* Rounds to the nearest, and a half away from zero, since the reciprocal is slightly too large. */
INLINE int quantise(int coefficient, int reciprocal)
{
    return int(((long long)coefficient * reciprocal + (1LL << 31)) >> 32);
}
