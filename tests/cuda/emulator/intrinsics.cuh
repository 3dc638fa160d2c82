/* Takes the place of cuda/device/intrinsics.cuh, whose instructions only a GPU has. */
#pragma once

#define INLINE inline

inline unsigned permute(unsigned a, unsigned b, unsigned selector)
{
    unsigned long long bytes = (unsigned long long)b << 32 | a;
    unsigned result = 0;

    for (int i = 0; i < 4; i++, selector >>= 4) {
        unsigned byte = bytes >> 8 * (selector & 7) & 255;

        result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
    return result;
}

/* Up to `limit`, a float behaves as its bits would, taken as a sign and a size. */
inline int half_lane(unsigned lanes, int shift, int limit)
{
    int size = lanes >> shift & 0x7fff;

    size = size < limit ? size : limit / 3;
    return lanes >> shift & 0x8000 ? -size : size;
}

inline unsigned halves_above(unsigned a, unsigned b)
{
    return (half_lane(a, 0, 0x7c00) > half_lane(b, 0, 0x7c00) ? 0xffff : 0) |
           (half_lane(a, 16, 0x7c00) > half_lane(b, 16, 0x7c00) ? 0xffff0000 : 0);
}

inline unsigned halves_add(unsigned a, unsigned b)
{
    unsigned result = 0;

    for (int shift = 0; shift < 32; shift += 16) {
        int sum = half_lane(a, shift, 2048) + half_lane(b, shift, 2048);

        result |= (half_lane(__builtin_abs(sum), 0, 2048) | (sum < 0 ? 0x8000U : 0)) << shift;
    }
    return result;
}

inline unsigned halves_subtract(unsigned a, unsigned b)
{
    return halves_add(a, b ^ 0x80008000);
}

inline unsigned halves_binomial(unsigned a, unsigned b, unsigned c)
{
    return halves_add(halves_add(a, halves_add(b, b)), c);
}

inline unsigned halves_lengths(unsigned a, unsigned b)
{
    return halves_add(a & 0x7fff7fff, b & 0x7fff7fff);
}

#define halves_min __vminu2
#define halves_max __vmaxu2

inline unsigned halves_excess(unsigned a, unsigned low, unsigned most)
{
    return halves_min(halves_max(a, low * 0x10001), (low + most) * 0x10001) - low * 0x10001;
}

#define HAS_DOT_PRODUCTS (EMULATED_ARCHITECTURE >= 61)

inline unsigned dot_bytes(unsigned a, unsigned b, unsigned c)
{
    for (int shift = 0; shift < 32; shift += 8)
        c += (a >> shift & 255) * (b >> shift & 255);
    return c;
}

inline unsigned scale_half(unsigned a, int half, unsigned factor)
{
    return (a >> 16 * half & 0xffff) * factor;
}

inline unsigned add3(unsigned a, unsigned b, unsigned c)
{
    return a + b + c;
}

inline unsigned multiply_add(unsigned a, unsigned b, unsigned c)
{
    return a * b + c;
}

inline unsigned char *element(const unsigned char *base, int index, int size)
{
    return (unsigned char *)base + (long long)index * size;
}

template <int BYTES>
inline void store_if(unsigned wanted, unsigned char *to, const unsigned *words)
{
    if (wanted && (unsigned long long)to % BYTES != 0)
        __builtin_trap();
    if (wanted)
        __builtin_memcpy(to, words, BYTES);
}
