/* The stencils that take fewer instructions on bytes than on lanes. */
#pragma once

#include "cuda/device/stencil.cuh"

/* In place of the edge's copies, which change no result, those beyond
 * the picture get the level that is never picked. */
template <int SIZE, bool BRIGHTEST>
struct MaskMorphology {
    typedef Morphology<SIZE, true, BRIGHTEST> Filter;
    struct Row {
        unsigned quads[QUADS];
    };
    Window<Row, SIZE> window;

    INLINE GreyBytes operator()(const GreyBytes &in, const Cursor &at, const int *k)
    {
        unsigned samples[SIZE], quads[QUADS];
        Row row;

        FOR (i, QUADS)
            row.quads[i] = in.quads[i];
        window.advance(row, at);
        if (at.age < SIZE - 1)
            return {};

        FOR (i, QUADS) {
            unsigned inside = at.at_edge ? at.margins.inside[i] : ~0U;

            FOR (j, SIZE)
                samples[j] = window.rows[j].quads[i];
            quads[i] =
                BRIGHTEST ? Filter::down(samples, k) & inside : Filter::down(samples, k) | ~inside;
        }

        ByteNeighbours columns(quads);
        FOR (i, QUADS) {
            FOR (j, SIZE)
                samples[j] = columns.from(4 * i + j - SIZE / 2);
            quads[i] = Filter::along(samples, k);
        }
        return GreyBytes(quads);
    }
};

template <int SIZE>
struct Sliding<Erode, SIZE, true, 1> : MaskMorphology<SIZE, false> {
};
template <int SIZE>
struct Sliding<Dilate, SIZE, true, 1> : MaskMorphology<SIZE, true> {
};

#if HAS_DOT_PRODUCTS
/* 1 4 6 4 1, from each byte of a word on. Literals would be put in registers anew for each batch.
 */
__constant__ unsigned BINOMIAL_TAPS[4][2] = {
    {0x04060401, 0x00000001},
    {0x06040100, 0x00000104},
    {0x04010000, 0x00010406},
    {0x01000000, 0x01040604},
};

/* Goes along the row first, where the samples are still bytes. Down the column it adds each row to
 * the one before, four times over. */
template <bool MASK, int CHANNELS>
struct Sliding<Binomial, 5, MASK, CHANNELS> {
    Sum earlier[CHANNELS][WORDS][4]; /* what each of those additions last took in */

    static INLINE int weigh(const ByteNeighbours &row, int x)
    {
        const unsigned *quads = row.quads + (x + 2) / 4, *taps = BINOMIAL_TAPS[(x + 2) % 4];

        /* Sixteen of these eights round the result. */
        return dot_bytes(quads[0], taps[0], dot_bytes(quads[1], taps[1], 8));
    }

    static INLINE Level add_row(Sum sum, Sum *before, const Cursor &at)
    {
        bool minds_edges = at.at_edge && !at.repeats;

        if (minds_edges && at.y >= at.height)
            sum = before[0];
        FOR (i, 4) {
            Sum other = minds_edges && at.warming_up && at.y == 0 ? sum : before[i];

            before[i] = sum;
            sum += other;
        }
        return sum_shift(sum, 8);
    }

    INLINE void filter(int channel, const GreyBytes &in, const Cursor &at, Level *out)
    {
        ByteNeighbours row((at.at_edge ? at.margins.replicated(in, at.repeats) : in).quads);

        FOR (i, WORDS)
            out[i] = add_row(permute(weigh(row, i), weigh(row, i + WORDS), 0x5410),
                             earlier[channel][i], at);
    }

    static INLINE GreyBytes plane(const GreyBytes &in, int)
    {
        return in;
    }

    static INLINE GreyBytes plane(const Colour &in, int channel)
    {
        Grey grey;

        FOR (i, WORDS)
            grey.words[0][i] = in.words[channel][i];
        return grey;
    }

    template <class In>
    INLINE Span<CHANNELS> operator()(const In &in, const Cursor &at, const int *)
    {
        Span<CHANNELS> out = {};

        if (at.age >= 0)
            FOR (c, CHANNELS)
                filter(c, plane(in, c), at, out.words[c]);
        return out;
    }
};
#endif
