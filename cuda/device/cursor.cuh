/* Where a thread is in the picture, and how it reaches its neighbours in the warp. */
#pragma once

#include "cuda/device/arguments.h"
#include "cuda/device/forms.cuh"

const unsigned WHOLE_WARP = 0xffffffff;

/* Gives the pixels left and right of the picture the values of its first and last column. */
struct Margins {
    int edge_lane; /* the thread that holds the nearer of those columns */
    unsigned pick_last[WORDS], pick_ends[WORDS];
    unsigned pick_lanes[WORDS], pick_bytes[QUADS]; /* among a thread's own pixels */
    unsigned inside[QUADS];                        /* 255 for each pixel that is in the picture */

    INLINE Margins(int x, int lane, int width)
    {
        int last = (unsigned)(width - 1) % SPAN;
        unsigned end = x < 0 ? 0x54 : 0x76;

        edge_lane = lane + ((x < 0 ? 0 : width - 1 - last) - x) / SPAN;
        FOR (i, WORDS) {
            pick_last[i] = last == i             ? 0x5410
                           : last == i + WORDS   ? 0x7610
                           : last == 0 && i == 1 ? 0x1010
                                                 : 0x3210;
            pick_ends[i] = (x >= 0 && x + i < width ? 0x10 : end) |
                           (x >= 0 && x + i + WORDS < width ? 0x32 : end) << 8;
        }

        FOR (i, WORDS)
            pick_lanes[i] = 0;
        FOR (i, QUADS)
            pick_bytes[i] = inside[i] = 0;
        FOR (i, SPAN) {
            bool is_inside = x >= 0 && x + i < width;
            unsigned nearest = is_inside ? i : x < 0 ? 0 : last;

            pick_lanes[i % WORDS] |= (0x10 + nearest % 2 * 0x44 + nearest / 2 * 0x22)
                                     << i / WORDS * 8;
            pick_bytes[i / 4] |= nearest << i % 4 * 4;
            inside[i / 4] |= is_inside ? 0xffU << i % 4 * 8 : 0;
        }
    }

    /* With `repeats`, a thread beyond the picture holds the nearest span within it. */
    INLINE void replicate(Sum *words, bool repeats) const
    {
        if (repeats && WORDS == 2) {
            Sum first = words[0];

            FOR (i, WORDS)
                words[i] = permute(first, words[1], pick_lanes[i]);
            return;
        }

        /* The first column in its low lane, the last in its high. */
        Sum ends = permute(words[0], words[1], pick_last[1]);

        FOR (i, WORDS - 2)
            ends = permute(ends, words[i + 2], pick_last[i + 2]);
        if (!repeats)
            ends = __shfl_sync(WHOLE_WARP, ends, edge_lane);
        FOR (i, WORDS)
            words[i] = permute(words[i], ends, pick_ends[i]);
    }

    INLINE GreyBytes replicated(GreyBytes row, bool repeats) const
    {
        unsigned quads[QUADS];

        if (!repeats) {
            replicate(row.words[0], false);
            return Grey(row);
        }
        FOR (i, QUADS)
            quads[i] = permute(row.quads[0], row.quads[QUADS - 1], pick_bytes[i]);
        return GreyBytes(quads);
    }
};

/* The first five members are constants wherever a cursor is used, so testing them costs nothing. */
struct Cursor {
    bool at_edge; /* whether the block may leave the picture or its rows to store */
    bool warming_up;
    bool repeats; /* beyond the picture, a stage's input already has the edge's row and span */
    int offset;   /* of y from an even row that the whole batch shares */
    int age;      /* rows since the first that has meaning; negative before it */
    int x, y;     /* x is that of the span's first pixel, which may lie beyond the picture */
    int width, height;
    int begin, end; /* the rows to store */
    int group;      /* the span's index in its row, moved into the picture */
    bool stores;
    Margins margins;

    INLINE Cursor down(int rows) const
    {
        Cursor moved = *this;

        moved.y += rows;
        moved.offset += rows;
        moved.age += rows;
        return moved;
    }

    /* For a stage whose input trails by `lag` rows and takes `warm_up` rows to have meaning. */
    INLINE Cursor behind(int lag, int warm_up, bool repeating) const
    {
        Cursor moved = *this;

        moved.repeats = repeating;
        moved.y -= lag;
        moved.offset -= lag;
        moved.age -= warm_up;
        return moved;
    }

    INLINE int row_to_load() const
    {
        return at_edge ? min(max(y, 0), height - 1) : y;
    }

    INLINE bool should_store() const
    {
        return stores && (!at_edge || y < end);
    }

    /* For a stage before the stores, whose rows may lie above the strip or below it. */
    INLINE bool owns_row() const
    {
        return stores && y >= begin && y < end;
    }
};

/* One channel of a span, with the words that a stencil of side SIZE reads around it. The whole warp
 * must construct it together. */
template <int SIZE>
struct Neighbours {
    static const int BEFORE = SIZE / 2;
    Sum words[WORDS + SIZE - 1]; /* the stencil at pixel i covers words[i] to words[i + SIZE - 1] */

    Neighbours() = default;

    INLINE Neighbours(const Sum *own, const Cursor &at)
    {
        FOR (i, WORDS)
            words[BEFORE + i] = own[i];
        if (at.at_edge)
            at.margins.replicate(words + BEFORE, at.repeats);

        /* A word shares one pixel with the word half a span nearer, and has its other in the same
         * word of the next thread. */
        FOR (i, BEFORE) {
            Sum nearer = words[BEFORE - 1 - i + WORDS];
            words[BEFORE - 1 - i] = permute(__shfl_up_sync(WHOLE_WARP, nearer, 1), nearer, 0x5432);
        }
        FOR (i, SIZE - 1 - BEFORE) {
            Sum nearer = words[BEFORE + i];
            words[BEFORE + WORDS + i] =
                permute(nearer, __shfl_down_sync(WHOLE_WARP, nearer, 1), 0x5432);
        }
    }
};

/* A span's bytes, between the nearest four of each neighbour. The whole warp must construct it
 * together. */
struct ByteNeighbours {
    unsigned quads[QUADS + 2];

    INLINE explicit ByteNeighbours(const unsigned *own)
    {
        quads[0] = __shfl_up_sync(WHOLE_WARP, own[QUADS - 1], 1);
        FOR (i, QUADS)
            quads[1 + i] = own[i];
        quads[QUADS + 1] = __shfl_down_sync(WHOLE_WARP, own[0], 1);
    }

    /* The four pixels from x on, where -4 <= x < SPAN. */
    INLINE unsigned from(int x) const
    {
        int quad = (x + 4) / 4, byte = (x + 4) % 4;

        return byte ? permute(quads[quad], quads[quad + 1], 0x3210 + 0x1111 * byte) : quads[quad];
    }
};
