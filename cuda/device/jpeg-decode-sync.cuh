/* Part of jpeg-decode.cuh: finds the first place of each piece, and counts its blocks. */
#pragma once

#include "cuda/device/jpeg-decode-bits.cuh"

/* These bound the time for data that never falls into step. A photo takes about 5 rounds, and
 * 3 reads of a piece. */
constexpr unsigned MAX_ROUNDS = 128, MAX_READS = 32 * PIECE_THREADS;

/* The pieces that a round reads, each with its new place. They are packed, so that the late rounds,
 * which have few, occupy one warp. */
struct WorkList {
    uint2 items[2][PIECE_THREADS];
    unsigned lengths[3]; /* one is read, one grows, and one is cleared */

    /* What finds no room is left wrong, which `index` will notice. */
    INLINE void add(unsigned round, unsigned piece, unsigned place)
    {
        unsigned slot = atomicAdd(&lengths[round % 3], 1);

        if (slot < PIECE_THREADS)
            items[round % 2][slot] = make_uint2(piece, place);
    }
};

/* Corrects places until each piece ends at the next one's. `places`, `counts` and the list number
 * the pieces from `first`, and have `count` of them. In a round no two threads have the same piece,
 * and a correction from further left always comes in a later round, so it prevails. */
template <class Word>
INLINE void settle(const DecodeJob &job, const AllLookups &lookups, WorkList &list, Word *places,
                   Word *counts, unsigned first, unsigned count)
{
    for (unsigned round = 0, n_reads = 0; round < MAX_ROUNDS && n_reads < MAX_READS; round++) {
        unsigned length = list.lengths[round % 3];

        if (length == 0)
            break;
        n_reads += length;
        if (threadIdx.x == 0)
            list.lengths[(round + 2) % 3] = 0;

        if (threadIdx.x < length) {
            uint2 item = list.items[round % 2][threadIdx.x];
            unsigned next = item.x + 1, end = (first + next) << job.piece_shift;
            unsigned assumed = places[next];
            Skimmer skimmer(job, item.y);

            while (skimmer.coefficient != 0 || skimmer.reader.bit < end)
                skimmer.step(lookups);

            unsigned place = skimmer.place(job);
            counts[item.x] = skimmer.n_blocks;
            if (!(assumed & PLACE_FIXED) && assumed != place) {
                places[next] = place;
                if (next < count)
                    list.add(round + 1, next, place);
            }
        }
        __syncthreads();
    }
}

/* A flat area repeats one MCU, where a reader that is out of step can stay so. The host knows what
 * that MCU's bits are, which gives the place at once. */
INLINE unsigned guess_place(const DecodeJob &job, const FlatPattern *patterns, unsigned piece)
{
    unsigned bit = piece << job.piece_shift, place = bit << PHASE_BITS;

    if (piece >= job.n_pieces || piece == first_piece(job, find_interval(job, piece)))
        return place | PLACE_FIXED;

    unsigned before = big_endian(__ldg(job.words + bit / 32 - 1));
    unsigned after = big_endian(__ldg(job.words + bit / 32));
    for (unsigned i = 0; i < job.n_flat_patterns; i++)
        if (patterns[i].before == before && patterns[i].after == after)
            place = (place + patterns[i].place) | PLACE_FIXED;
    return place;
}

/* Where a block's lead was too short to fall into step, its first place differs from the exit of
 * the block before. The caller is the last block to finish. */
INLINE void join_blocks(const DecodeJob &job, const AllLookups &lookups, WorkList &list)
{
    volatile unsigned *places = job.places, *counts = job.counts, *exits = job.exits;

    for (unsigned i = threadIdx.x; i + 1 < gridDim.x; i += PIECE_THREADS) {
        unsigned piece = i * OWN_PIECES + PIECE_THREADS, assumed = places[piece], place = exits[i];

        if (!(assumed & PLACE_FIXED) && assumed != place) {
            places[piece] = place;
            list.add(0, piece, place);
        }
    }
    __syncthreads();
    settle(job, lookups, list, places, counts, 0, job.n_pieces);
}

extern "C" __global__ void __launch_bounds__(PIECE_THREADS)
    camchain_jpeg_synchronise(const DecodeJob job)
{
    __shared__ AllLookups lookups;
    __shared__ FlatPattern patterns[MAX_FLAT_PATTERNS];
    __shared__ WorkList list;
    __shared__ unsigned places[PIECE_THREADS + 1], counts[PIECE_THREADS];
    __shared__ bool is_last;
    unsigned own = threadIdx.x, first = blockIdx.x * OWN_PIECES, piece = first + own;
    unsigned count = min(job.n_pieces - first, unsigned(PIECE_THREADS));

    lookups.load(job, 0);
    if (own < job.n_flat_patterns)
        patterns[own] = job.header->tables.flat_patterns[own];
    if (own < 3)
        list.lengths[own] = own == 0 ? count : 0;
    if (own == 0)
        places[PIECE_THREADS] = 0;
    __syncthreads();

    places[own] = guess_place(job, patterns, piece);
    counts[own] = 0;
    list.items[0][own] = make_uint2(own, places[own]);
    __syncthreads();
    settle(job, lookups, list, places, counts, first, count);

    if ((own >= LEAD_PIECES || blockIdx.x == 0) && piece <= job.n_pieces) {
        job.places[piece] = places[own];
        job.counts[piece] = counts[own];
    }
    if (own == 0)
        job.exits[blockIdx.x] = places[PIECE_THREADS];
    __threadfence();
    __syncthreads();

    if (own == 0) {
        is_last = atomicAdd(&job.header->n_synchronised, 1) + 1 == gridDim.x;
        list.lengths[0] = list.lengths[1] = list.lengths[2] = 0;
        __threadfence();
    }
    __syncthreads();
    if (is_last)
        join_blocks(job, lookups, list);
}
