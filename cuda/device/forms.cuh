/* Other forms in which a stage hands on grey beside its lanes, and the stages that gain by them.
 * The next stage takes the form that suits it, and the compiler drops the rest. */
#pragma once

#include "cuda/device/span.cuh"

const int QUADS = SPAN / 4;

/* As it would lie in memory, four pixels to a word. */
struct GreyBytes : Grey {
    unsigned quads[QUADS];

    GreyBytes() = default;

    INLINE GreyBytes(const Grey &grey) : Grey(grey)
    {
        gather(words[0]);
    }

    INLINE explicit GreyBytes(const unsigned *bytes)
    {
        FOR (i, QUADS)
            quads[i] = bytes[i];
        FOR (i, WORDS)
            words[0][i] = QUADS == 1 ? permute(quads[0], 0, 0x4240 + 0x101 * i)
                          : i % 2    ? sum_shift(halves(i), 8)
                                     : halves(i) & splat(255);
    }

    /* Sets the quads from the low byte of each lane. */
    INLINE void gather(const Sum *lanes)
    {
        Sum pairs[QUADS];

        FOR (i, QUADS)
            pairs[i] = permute(lanes[2 * i], lanes[2 * i + 1], 0x6240);
        FOR (i, QUADS)
            quads[i] =
                QUADS == 1 ? pairs[0] : permute(pairs[0], pairs[QUADS - 1], i ? 0x7632 : 0x5410);
    }

    INLINE Sum halves(int word) const
    {
        return permute(quads[0], quads[QUADS - 1], word < 2 ? 0x5410 : 0x7632);
    }
};

/* As it was before it was cut to 255. The sums are below 2048. */
struct GreySums : Grey {
    Sum sums[WORDS];
};

template <int CHANNELS>
INLINE Span<CHANNELS> binary(const Span<CHANNELS> &in, const int *k)
{
    return map<pixel_binary>(in, k);
}

/* No level is above a threshold of 255, so no sum may be. */
template <int CHANNELS>
INLINE GreyBytes binary(const GreySums &in, const int *k)
{
    Sum above[WORDS];
    GreyBytes out;

    FOR (i, WORDS) {
        above[i] = halves_above(in.sums[i], splat(k[0] < 255 ? k[0] : 2047));
        out.words[0][i] = (above[i] & splat(255)) ^ splat(k[1]);
    }
    out.gather(above);
    FOR (i, QUADS)
        out.quads[i] ^= k[1] * 0x01010101U;
    return out;
}

template <int CHANNELS, class Base>
INLINE Span<CHANNELS> paint(const Grey &mask, const Base &base, const int *k)
{
    return pair<pixel_paint, CHANNELS>(mask, base, k);
}

/* The mask becomes the selector of a permutation, which takes either the high byte of a lane of the
 * tint or the whole lane of the base. */
template <int CHANNELS, class Base>
INLINE Span<CHANNELS> paint(const GreyBytes &mask, const Base &base, const int *k)
{
    unsigned picks[QUADS];
    Span<CHANNELS> out;

    FOR (i, QUADS)
        picks[i] = (mask.quads[i] & 0x05050505) ^ (QUADS == 1 ? 0x76765454
                                                   : i        ? 0x76767676
                                                              : 0x54545454);
    FOR (i, WORDS) {
        unsigned selector = permute(picks[0], picks[QUADS - 1], i | (i + WORDS) << 4);

        FOR (c, CHANNELS)
            out.words[c][i] =
                permute(pixel_tint(base.channel(c)[i], c, k), base.channel(c)[i], selector);
    }
    return out;
}
