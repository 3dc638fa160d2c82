/* The pixels that one thread holds of a row, and the stages that need nothing else. */
#pragma once

#include "cuda/device/lanes.cuh"

/* Pixels in a span, set by the generated code. */
const int WORDS = SPAN / 2;

/* Loops over registers have to be unrolled, or their arrays go to memory. */
#define FOR(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* Word i holds pixel i and pixel i + WORDS, so the word beside it holds both their neighbours. */
template <int CHANNELS>
struct Span {
    Level words[CHANNELS][WORDS];

    /* Grey stands in for every channel. */
    INLINE const Level *channel(int index) const
    {
        return words[CHANNELS == 1 ? 0 : index];
    }

    /* For work that takes a pixel at a time. */
    INLINE int level(int index, int x) const
    {
        return x < WORDS ? low_lane(channel(index)[x]) : high_lane(channel(index)[x - WORDS]);
    }

    INLINE void set(int index, const int *levels)
    {
        FOR (i, WORDS)
            words[index][i] = join_lanes(levels[i], levels[i + WORDS]);
    }
};

typedef Span<1> Grey;
typedef Span<3> Colour;

template <Level PIXEL(Level, const int *), int CHANNELS>
INLINE Span<CHANNELS> map(const Span<CHANNELS> &in, const int *k)
{
    Span<CHANNELS> out;

    FOR (c, CHANNELS)
        FOR (i, WORDS)
            out.words[c][i] = PIXEL(in.words[c][i], k);
    return out;
}

template <Level PIXEL(Level, Level, Level, const int *), int CHANNELS>
INLINE Span<CHANNELS> reduce(const Colour &in, const int *k)
{
    Span<CHANNELS> out;

    FOR (c, CHANNELS)
        FOR (i, WORDS)
            out.words[c][i] =
                PIXEL(in.words[0][i], in.words[1][i], in.words[2][i], k + c * N_WEIGH_VALUES);
    return out;
}

template <Level PIXEL(Level, Level, int, const int *), int CHANNELS, class In, class Base>
INLINE Span<CHANNELS> pair(const In &in, const Base &base, const int *k)
{
    Span<CHANNELS> out;

    FOR (c, CHANNELS)
        FOR (i, WORDS)
            out.words[c][i] = PIXEL(in.channel(c)[i], base.channel(c)[i], c, k);
    return out;
}

/* The last rows of something, oldest first. In an unrolled loop, shifting only renames registers.
 */
template <class Row, int COUNT>
struct History {
    Row rows[COUNT];

    INLINE void push(Row row)
    {
        FOR (i, COUNT - 1)
            rows[i] = rows[i + 1];
        rows[COUNT - 1] = row;
    }

    INLINE const Row &ago(int age) const
    {
        return rows[COUNT - 1 - age];
    }
};
