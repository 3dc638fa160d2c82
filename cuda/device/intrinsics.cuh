/* The instructions that have no spelling in plain C++. */
#pragma once

#define INLINE __device__ __forceinline__

/* Each nibble of `selector` picks a byte of the result from the eight of `a` and `b`. With the
 * nibble's top bit set, the byte is filled with its sign. */
INLINE unsigned permute(unsigned a, unsigned b, unsigned selector)
{
    unsigned result;

    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(selector));
    return result;
}

/* The next take the halves of a word as 16-bit floats. Positive floats are ordered as their bits
 * are, and those with bits below 2048 are evenly spaced, so they add up exactly as integers would.
 * Every GPU has these for two lanes at once, unlike the integer ones. */

/* All ones in a lane where a > b. */
INLINE unsigned halves_above(unsigned a, unsigned b)
{
    unsigned result;

    asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
    return result;
}

INLINE unsigned halves_subtract(unsigned a, unsigned b)
{
    asm("sub.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

/* a + 2 b + c */
INLINE unsigned halves_binomial(unsigned a, unsigned b, unsigned c)
{
    const unsigned TWOS = 0x40004000;

    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(a) : "r"(b), "r"(TWOS));
    asm("add.f16x2 %0, %0, %1;" : "+r"(a) : "r"(c));
    return a;
}

/* |a| + |b| */
INLINE unsigned halves_lengths(unsigned a, unsigned b)
{
    asm("{ .reg .b32 x, y; abs.f16x2 x, %0; abs.f16x2 y, %1; add.f16x2 %0, x, y; }"
        : "+r"(a)
        : "r"(b));
    return a;
}

#if __CUDA_ARCH__ >= 900
#define halves_min __vminu2
#define halves_max __vmaxu2
#elif __CUDA_ARCH__ >= 800
INLINE unsigned halves_min(unsigned a, unsigned b)
{
    asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

INLINE unsigned halves_max(unsigned a, unsigned b)
{
    asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}
#else
INLINE unsigned halves_min(unsigned a, unsigned b)
{
    return a ^ ((a ^ b) & halves_above(a, b));
}

INLINE unsigned halves_max(unsigned a, unsigned b)
{
    return b ^ ((a ^ b) & halves_above(a, b));
}
#endif

/* What each lane has above `low`, up to `most`. */
INLINE unsigned halves_excess(unsigned a, unsigned low, unsigned most)
{
#if __CUDA_ARCH__ >= 900
    return __viaddmin_s16x2_relu(a, (-low & 0xffff) * 0x10001, most * 0x10001);
#else
    return halves_min(halves_max(a, low * 0x10001), (low + most) * 0x10001) - low * 0x10001;
#endif
}

/* These two multiply in the unit that logic and permutations leave idle. */
#if __CUDA_ARCH__ >= 610
#define HAS_DOT_PRODUCTS 1

/* c, plus each byte of a times that of b. */
INLINE unsigned dot_bytes(unsigned a, unsigned b, unsigned c)
{
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

/* One half of a word, times a factor below 256. The product fits 16 bits. */
INLINE unsigned scale_half(unsigned a, int half, unsigned factor)
{
    asm("dp2a.lo.u32.u32 %0, %0, %1, 0;" : "+r"(a) : "r"(factor << 8 * half));
    return a;
}
#else
#define HAS_DOT_PRODUCTS 0

INLINE unsigned scale_half(unsigned a, int half, unsigned factor)
{
    return permute(a * factor, 0, half ? 0x4432 : 0x4410);
}
#endif

/* The rest keep the compiler from regrouping a sum, or making a branch, at the cost of more
 * instructions. */

INLINE unsigned add3(unsigned a, unsigned b, unsigned c)
{
    unsigned result;

    asm("{ .reg .u32 t; add.u32 t, %1, %2; add.u32 %0, t, %3; }"
        : "=r"(result)
        : "r"(a), "r"(b), "r"(c));
    return result;
}

INLINE unsigned multiply_add(unsigned a, unsigned b, unsigned c)
{
    unsigned result;

    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
}

/* base + index * size */
INLINE unsigned char *element(const unsigned char *base, int index, int size)
{
    unsigned char *result;

    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(result) : "r"(index), "r"(size), "l"(base));
    return result;
}

#define STORE_IF(instruction)                                                                      \
    "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global." instruction "; }"

/* Stores the first 2, 4, 8 or 16 bytes of `w`. No kernel reads what it has stored. */
template <int BYTES>
INLINE void store_if(unsigned wanted, unsigned char *to, const unsigned *w)
{
    if (BYTES == 2)
        asm volatile(STORE_IF("u16 [%1], %2")::"r"(wanted), "l"(to), "r"(w[0]));
    else if (BYTES == 4)
        asm volatile(STORE_IF("u32 [%1], %2")::"r"(wanted), "l"(to), "r"(w[0]));
    else if (BYTES == 8)
        asm volatile(STORE_IF("v2.u32 [%1], {%2, %3}")::"r"(wanted), "l"(to), "r"(w[0]), "r"(w[1]));
    else
        asm volatile(STORE_IF("v4.u32 [%1], {%2, %3, %4, %5}")::"r"(wanted), "l"(to), "r"(w[0]),
                     "r"(w[1]), "r"(w[2]), "r"(w[3]));
}
