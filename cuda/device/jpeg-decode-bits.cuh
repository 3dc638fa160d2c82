/* Part of jpeg-decode.cuh: reading Huffman codes. Any bits are safe to read, since each step takes
 * from 1 to 31 of them and advances by a coefficient at least. */
#pragma once

#include "cuda/device/intrinsics.cuh"
#include "cuda/device/jpeg-decode.h"

constexpr unsigned LOOKUP_SIZE = 1 << LOOKUP_BITS, CHROMA_LOOKUPS = N_LOOKUPS * LOOKUP_SIZE;

INLINE unsigned big_endian(unsigned word)
{
    return permute(word, 0, 0x0123);
}

struct BitReader {
    const unsigned *word; /* of `high` */
    unsigned bit, high, low;
    unsigned ahead; /* loaded a word early, so that no step waits for memory */

    INLINE BitReader(const DecodeJob &job, unsigned first)
        : word(job.words + first / 32), bit(first)
    {
        high = big_endian(__ldg(word));
        low = big_endian(__ldg(word + 1));
        ahead = __ldg(word + 2);
    }

    /* The next 32 bits. */
    INLINE unsigned peek() const
    {
        return __funnelshift_l(low, high, bit);
    }

    INLINE void skip(unsigned count)
    {
        unsigned before = bit;

        bit += count;
        if ((bit ^ before) & 32) {
            high = low;
            low = big_endian(ahead);
            ahead = __ldg(++word + 2);
        }
    }
};

struct Step {
    unsigned fields;

    INLINE unsigned length() const
    {
        return fields & 31;
    }

    INLINE unsigned size() const
    {
        return fields >> STEP_SIZE_SHIFT & 15;
    }

    INLINE unsigned advance() const
    {
        return fields >> STEP_ADVANCE_SHIFT;
    }

    /* Of a single code that `bits` start with. */
    INLINE int value(unsigned bits) const
    {
        unsigned rest = bits << (length() - size());
        int raw = rest >> 1 >> (31 - size());

        return int(rest) < 0 ? raw : raw + 1 - (1 << size());
    }
};

/* Some of DecodeTables, in shared memory. */
template <int COUNT>
struct alignas(16) Lookups {
    unsigned short steps[COUNT * LOOKUP_SIZE];
    unsigned short long_codes[MAX_LONG_TABLES << LONG_BITS];

    INLINE static void copy(unsigned short *to, const unsigned short *from, unsigned count)
    {
#pragma unroll 4
        for (unsigned i = threadIdx.x; i < count / 8; i += blockDim.x)
            ((uint4 *)to)[i] = __ldg((const uint4 *)from + i);
    }

    /* All threads call it. A barrier is then due. */
    INLINE void load(const DecodeJob &job, unsigned first)
    {
        const DecodeTables &tables = job.header->tables;

        copy(steps, (const unsigned short *)tables.lookups + first, COUNT * LOOKUP_SIZE);
        copy(long_codes, tables.long_codes[0], job.n_long_tables << LONG_BITS);
    }

    INLINE Step find(unsigned lookup, unsigned bits) const
    {
        Step step = {steps[lookup + (bits >> (32 - LOOKUP_BITS))]};

        if (step.length() == 0)
            step.fields = long_codes[(step.fields << (LONG_BITS - STEP_SIZE_SHIFT)) +
                                     (bits >> 16) % (1 << LONG_BITS)];
        return step;
    }
};

typedef Lookups<2 * N_LOOKUPS> AllLookups;

/* Goes from block to block by runs. It has no loop for a block, in which lanes would wait for the
 * one with the longest. */
struct Skimmer {
    BitReader reader;
    unsigned first_phase, n_blocks, coefficient;
    /* A ring of RING_BITS that turns with each block. The bit at CHROMA_LOOKUPS says whether this
     * one is chroma. */
    unsigned chroma;

    INLINE Skimmer(const DecodeJob &job, unsigned place)
        : reader(job, (place & ~PLACE_FIXED) >> PHASE_BITS), first_phase(place % (1 << PHASE_BITS)),
          n_blocks(0), coefficient(0), chroma(turn(job.chroma_ring, first_phase))
    {
    }

    INLINE static unsigned turn(unsigned ring, unsigned count)
    {
        return __funnelshift_l(ring << (32 - RING_BITS), ring, count);
    }

    INLINE unsigned place(const DecodeJob &job) const
    {
        return reader.bit << PHASE_BITS | (first_phase + n_blocks) % job.n_phases;
    }

    INLINE unsigned own_lookups() const
    {
        return chroma & CHROMA_LOOKUPS;
    }

    /* Gives the lookup for DC, for a run, or for a single code, without a comparison. */
    INLINE static constexpr unsigned lookup_at(unsigned coefficient)
    {
        return (coefficient * 22 + LOOKUP_SIZE - 22) & 3 * LOOKUP_SIZE;
    }

    INLINE Step step(const AllLookups &lookups)
    {
        Step step = lookups.find(own_lookups() | lookup_at(coefficient), reader.peek());

        reader.skip(step.length());
        coefficient += step.advance();
        if (coefficient >= 64) {
            coefficient = 0;
            chroma = turn(chroma, 1);
            n_blocks++;
        }
        return step;
    }
};

static_assert(Skimmer::lookup_at(0) == LOOKUP_DC_RUN * LOOKUP_SIZE &&
                  Skimmer::lookup_at(1) == LOOKUP_AC_RUN * LOOKUP_SIZE &&
                  Skimmer::lookup_at(RUN_LIMIT - 1) == LOOKUP_AC_RUN * LOOKUP_SIZE &&
                  Skimmer::lookup_at(RUN_LIMIT) == LOOKUP_AC * LOOKUP_SIZE &&
                  Skimmer::lookup_at(63) == LOOKUP_AC * LOOKUP_SIZE,
              "its factor must suit the sizes");
static_assert(CHROMA_LOOKUPS == 1 << RING_START, "the ring must give the offset");

INLINE unsigned first_piece(const DecodeJob &job, unsigned interval)
{
    return interval ? ((__ldg(job.interval_ends + interval - 1) * 8 - 1) >> job.piece_shift) + 1
                    : 0;
}

INLINE unsigned find_interval(const DecodeJob &job, unsigned piece)
{
    unsigned byte = piece << job.piece_shift >> 3, low = 0, high = job.n_intervals - 1;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (__ldg(job.interval_ends + middle) > byte)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
