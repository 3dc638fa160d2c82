/* Part of jpeg-decode.cuh: lists the blocks, and proves the places right. An interval's first place
 * is known, and each piece checks the next one's, so nothing rests on `synchronise` having
 * finished. */
#pragma once

#include "cuda/device/jpeg-decode-bits.cuh"

/* libjpeg-turbo reads so far ahead, and may overlook less. Some webcams always pad by a byte. */
constexpr unsigned MIN_FILLER_BYTES = 8;

struct Sums {
    unsigned before, total;
};

/* Over the block's threads, which all call it. Each call needs its own `scratch`. */
INLINE Sums sum_threads(unsigned value, unsigned *scratch)
{
    unsigned lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE, running = value;

#pragma unroll
    for (unsigned distance = 1; distance < WARP_SIZE; distance *= 2) {
        unsigned other = __shfl_up_sync(0xffffffff, running, distance);

        running += lane >= distance ? other : 0;
    }
    if (lane == WARP_SIZE - 1)
        scratch[warp] = running;
    __syncthreads();

    Sums sums = {running - value, 0};
#pragma unroll
    for (unsigned i = 0; i < PIECE_THREADS / WARP_SIZE; i++) {
        sums.before += i < warp ? scratch[i] : 0;
        sums.total += scratch[i];
    }
    return sums;
}

/* The blocks of the thread's interval before its piece. `start` is the interval's first piece. */
INLINE unsigned count_before(const DecodeJob &job, unsigned start, unsigned count)
{
    __shared__ unsigned scratch[2][PIECE_THREADS / WARP_SIZE], before[PIECE_THREADS], first_start;
    unsigned first = blockIdx.x * PIECE_THREADS, earlier = 0;

    if (threadIdx.x == 0)
        first_start = start;
    before[threadIdx.x] = sum_threads(count, scratch[0]).before;

#pragma unroll 8
    for (unsigned i = first_start + threadIdx.x; i < first; i += PIECE_THREADS)
        earlier += __ldg(job.counts + i);
    earlier = sum_threads(earlier, scratch[1]).total;
    return before[threadIdx.x] + (start < first ? earlier : -before[start - first]);
}

/* Lists the blocks of a piece, from `block`, and adds their DC differences to `dc`. Returns whether
 * all is as it should be. What follows an interval's last block is padding or filler. */
INLINE bool list_blocks(const DecodeJob &job, const AllLookups &lookups, unsigned piece,
                        unsigned interval, unsigned n_before, unsigned (&dc)[3])
{
    unsigned first_mcu = interval * job.interval_mcus;
    unsigned n_due = min(job.interval_mcus, job.n_mcus - first_mcu) * job.n_phases;

    if (n_before >= n_due)
        return true;

    uint2 *entries = (uint2 *)job.blocks + first_mcu * job.n_phases + n_before;
    unsigned n_left = n_due - n_before, end = (piece + 1) << job.piece_shift, longest = 0;
    unsigned interval_end = __ldg(job.interval_ends + interval) * 8;
    unsigned count = __ldg(job.counts + piece), next = __ldg(job.places + piece + 1);
    Skimmer skimmer(job, __ldg(job.places + piece));
    unsigned phase = skimmer.first_phase;

    while (skimmer.coefficient != 0 || (skimmer.reader.bit < end && skimmer.n_blocks < n_left)) {
        if (skimmer.coefficient == 0) {
            unsigned bits = skimmer.reader.peek();
            Step step = lookups.find(skimmer.own_lookups() + LOOKUP_DC * LOOKUP_SIZE, bits);
            bool is_y = phase < job.first_u, is_v = phase >= job.first_v;
            unsigned sum = (is_y ? dc[0] : is_v ? dc[2] : dc[1]) + step.value(bits);

            dc[0] = is_y ? sum : dc[0];
            dc[1] = is_y || is_v ? dc[1] : sum;
            dc[2] = is_v ? sum : dc[2];
            entries[skimmer.n_blocks] = make_uint2(skimmer.reader.bit, sum << 5 | step.length());
            phase = phase + 1 == job.n_phases ? 0 : phase + 1;
        }
        longest = max(longest, skimmer.step(lookups).advance());
    }

    if (longest == ADVANCE_INVALID || skimmer.reader.bit > interval_end)
        return false;
    if (skimmer.n_blocks < n_left)
        return end < interval_end && skimmer.n_blocks == count &&
               skimmer.place(job) == (next & ~PLACE_FIXED);

    if (interval_end - skimmer.reader.bit >= MIN_FILLER_BYTES * 8)
        job.verdict->has_filler = 1;
    return count >= n_left;
}

extern "C" __global__ void __launch_bounds__(PIECE_THREADS) camchain_jpeg_index(const DecodeJob job)
{
    __shared__ AllLookups lookups;
    __shared__ unsigned scratch[3][PIECE_THREADS / WARP_SIZE];
    __shared__ unsigned refused;
    unsigned piece = blockIdx.x * PIECE_THREADS + threadIdx.x, dc[3] = {0, 0, 0};
    bool exists = piece < job.n_pieces;

    lookups.load(job, 0);
    if (threadIdx.x == 0)
        refused = 0;

    unsigned interval = find_interval(job, piece);
    unsigned n_before =
        count_before(job, first_piece(job, interval), exists ? __ldg(job.counts + piece) : 0);
    if (exists && !list_blocks(job, lookups, piece, interval, n_before, dc))
        atomicOr(&refused, 1);

#pragma unroll
    for (unsigned i = 0; i < 3; i++) {
        Sums sums = sum_threads(dc[i], scratch[i]);

        if (exists)
            job.piece_sums[piece * 3 + i] = sums.before;
        for (unsigned later = blockIdx.x + 1 + threadIdx.x; later < gridDim.x;
             later += PIECE_THREADS)
            atomicAdd(job.group_sums + later * 3 + i, sums.total);
    }
    if (threadIdx.x == 0 && refused)
        job.verdict->refused = job.header->refused = 1;
}
