/* Planes to the entropy-coded bytes of a baseline JPEG, in one kernel.
 *
 * Each thread transforms and quantises one block, and adds up the lengths of its codes. A prefix
 * sum of those says where its bits go. The thread block then assembles its restart interval in
 * shared memory, a window at a time, stuffs it, and stores it in the host's memory. */
#pragma once

#include "cuda/device/jpeg-encode.h"
#include "cuda/device/jpeg-fdct.cuh"

#define ALL_LANES 0xffffffff
#define ENCODE_WARPS (ENCODE_THREADS / WARP_SIZE)
/* A thread stuffs one unit. A photo's interval fits one window up to a quality of about 90. */
#define WINDOW_BYTES (ENCODE_THREADS * ENCODE_UNIT)
#define WINDOW_WORDS (WINDOW_BYTES / 4)
#define END_OF_BLOCK 0x00
#define SIXTEEN_ZEROS 0xf0

struct Workspace {
    uint4 window[ENCODE_THREADS]; /* each word has its first bit at the top */
    uint4 stuffed[2 * ENCODE_THREADS + 2];
    EncodeTable tables[2];
    short coefficients[64][ENCODE_THREADS]; /* in zigzag order, and by column_of() */
    unsigned bits[ENCODE_THREADS];          /* by place in the scan: a block's length, then start */
    unsigned warp_sums[ENCODE_WARPS];
    unsigned offset;
};

/* Gives each lane of a warp a bank of its own. */
INLINE unsigned column_of(unsigned thread)
{
    return (thread & ~63U) + thread % WARP_SIZE * 2 + thread / WARP_SIZE % 2;
}

/* The sum of the values of the threads before this one. A barrier must lie between two calls. */
INLINE unsigned prefix_sum(Workspace &space, unsigned value, unsigned &total)
{
    unsigned lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE, sum = value;

#pragma unroll
    for (unsigned distance = 1; distance < WARP_SIZE; distance *= 2) {
        unsigned earlier = __shfl_up_sync(ALL_LANES, sum, distance);

        sum += lane >= distance ? earlier : 0;
    }
    if (lane == WARP_SIZE - 1)
        space.warp_sums[warp] = sum;
    __syncthreads();

    total = 0;
#pragma unroll
    for (unsigned i = 0; i < ENCODE_WARPS; i++) {
        sum += i < warp ? space.warp_sums[i] : 0;
        total += space.warp_sums[i];
    }
    return sum - value;
}

/* The threads take all of an interval's luma, then its Cb and its Cr, so that a warp's blocks are
 * alike in cost, and each block's DC is predicted from the thread before. */
struct Place {
    int component;
    bool is_first; /* of its component */
    bool exists;
    unsigned in_scan;
    int x, y; /* in its plane */
};

INLINE Place own_place(const EncodeJob &job)
{
    unsigned luma_blocks = 1U << 2 * job.chroma_shift;
    unsigned n_luma = job.interval_mcus * luma_blocks, index = threadIdx.x;
    Place place;

    place.component = (index >= n_luma) + (index >= n_luma + job.interval_mcus);
    if (place.component > 0)
        index -= n_luma + (place.component - 1) * job.interval_mcus;

    int shift = place.component == 0 ? job.chroma_shift : 0;
    unsigned in_interval = index >> 2 * shift, part = index - (in_interval << 2 * shift);
    unsigned mcu = blockIdx.x * job.interval_mcus + in_interval;

    place.is_first = index == 0;
    place.exists = mcu < job.n_mcus;
    place.in_scan = in_interval * (luma_blocks + job.n_components - 1) +
                    (place.component == 0 ? part : luma_blocks + place.component - 1);
    place.x = 8 * ((mcu % job.mcus_across << shift) + part % 2);
    place.y = 8 * ((mcu / job.mcus_across << shift) + part / 2);
    return place;
}

/* Beyond the plane's edges, its last column and row repeat. */
INLINE void load_block(const EncodeJob &job, const Place &place, int (&block)[64])
{
    const DeviceImage &image = job.image;
    int c = place.component, shift = c == 0 ? 0 : job.chroma_shift;
    int last_x = (job.width >> shift) - 1, last_y = (job.height >> shift) - 1;
    int x = min(place.x, last_x & ~7);
    const unsigned char *data = (c == 0 ? image.data[0] : c == 1 ? image.data[1] : image.data[2]);
    unsigned pitch = c == 0 ? image.pitch[0] : c == 1 ? image.pitch[1] : image.pitch[2];
    unsigned selector = 0x76543210;

    if (place.x + 7 > last_x) {
        unsigned kept = (1U << 4 * max(last_x - place.x, 0)) - 1;

        selector = (selector & kept) | (0x11111111U * (last_x - x) & ~kept);
    }

#pragma unroll
    for (int y = 0; y < 8; y++) {
        uint2 row = __ldg((const uint2 *)(data + min(place.y + y, last_y) * pitch + x));
        unsigned left = permute(row.x, row.y, selector & 0xffff);
        unsigned right = permute(row.x, row.y, selector >> 16);

#pragma unroll
        for (int i = 0; i < 4; i++) {
            block[8 * y + i] = permute(left, 0, 0x4440 + i);
            block[8 * y + 4 + i] = permute(right, 0, 0x4440 + i);
        }
    }
}

/* A block, as the entropy coder takes it. */
struct Symbols {
    const EncodeTable *table;
    const short *column; /* its coefficients lie ENCODE_THREADS apart */
    unsigned nonzero[2]; /* a bit for each AC coefficient, from the top */
    int dc_difference;
};

/* The loops follow the diagonals, and unroll to constant indices. */
INLINE void store_quantised(const int (&block)[64], short *column, Symbols &symbols)
{
    int4 four = {};
    int k = 0;

    symbols.nonzero[0] = symbols.nonzero[1] = 0;
#pragma unroll
    for (int diagonal = 0; diagonal < 15; diagonal++)
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int y = diagonal % 2 ? i : diagonal - i, x = diagonal - y;

            if (x < 0 || x > 7 || y < 0 || y > 7)
                continue;

            if (k % 4 == 0)
                four = ((const int4 *)symbols.table->reciprocals)[k / 4];

            int reciprocal = k % 4 == 0   ? four.x
                             : k % 4 == 1 ? four.y
                             : k % 4 == 2 ? four.z
                                          : four.w;
            int value = quantise(block[8 * y + x], reciprocal);
            column[k * ENCODE_THREADS] = short(value);
            if (k > 0 && (value & 0xffff))
                symbols.nonzero[k / 32] |= 0x80000000U >> k % 32;
            k++;
        }
}

/* `codes` goes by size. */
template <class Coder>
INLINE void code_value(Coder &coder, const unsigned *codes, int value)
{
    int size = 32 - __clz(abs(value));

    coder.put(codes[size], (value + (value >> 31)) & ((1U << size) - 1));
}

template <class Coder>
INLINE void code_block(Coder &coder, const Symbols &symbols)
{
    const unsigned *ac = symbols.table->ac;
    int next = 1;

    code_value(coder, symbols.table->dc, symbols.dc_difference);
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll 1
        for (unsigned left = symbols.nonzero[half]; left;) {
            int bit = __clz(left), k = 32 * half + bit, run = k - next;

#pragma unroll 1
            for (; run >= 16; run -= 16)
                coder.put(ac[SIXTEEN_ZEROS], 0);
            code_value(coder, ac + 16 * run, symbols.column[k * ENCODE_THREADS]);
            left ^= 0x80000000U >> bit;
            next = k + 1;
        }
    if (next < 64)
        coder.put(ac[END_OF_BLOCK], 0);
}

struct BitCounter {
    unsigned n_bits;

    INLINE void put(unsigned code, unsigned)
    {
        n_bits += code % (1U << CODE_LENGTH_BITS);
    }
};

/* Drops the words that lie outside the window. */
struct BitWriter {
    unsigned *window;
    int word;
    unsigned n_pending;
    unsigned long long pending;

    /* `start` counts bits from the window's first, and may be negative. */
    INLINE BitWriter(Workspace &space, int start)
        : window((unsigned *)space.window), word(start >> 5), n_pending(start & 31), pending(0)
    {
    }

    INLINE void store(unsigned bits)
    {
        if (unsigned(word) < WINDOW_WORDS)
            atomicOr(window + word, bits);
        word++;
    }

    INLINE void put(unsigned code, unsigned value)
    {
        unsigned length = code % (1U << CODE_LENGTH_BITS);

        pending = pending << length | code >> CODE_LENGTH_BITS | value;
        n_pending += length;
        if (n_pending >= 32) {
            n_pending -= 32;
            store(unsigned(pending >> n_pending));
        }
    }

    INLINE void flush()
    {
        store(unsigned(pending << (32 - n_pending)));
    }
};

INLINE unsigned count_ff(unsigned word)
{
    return __popc(((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080);
}

/* Appends the window's `size` bytes to the `kept` of `stuffed`, with a zero after each 0xff.
 * Returns how many it adds. The rest of the window is zero. */
INLINE unsigned stuff_window(Workspace &space, unsigned size, unsigned kept)
{
    uint4 unit = space.window[threadIdx.x];
    unsigned words[] = {unit.x, unit.y, unit.z, unit.w}, n_zeros;
    unsigned own = count_ff(unit.x) + count_ff(unit.y) + count_ff(unit.z) + count_ff(unit.w);
    unsigned char *to = (unsigned char *)space.stuffed + kept + threadIdx.x * ENCODE_UNIT +
                        prefix_sum(space, own, n_zeros);

    if (threadIdx.x * ENCODE_UNIT < size)
#pragma unroll
        for (int i = 0; i < ENCODE_UNIT; i++) {
            unsigned byte = words[i / 4] >> (24 - i % 4 * 8) & 0xff;

            *to++ = byte;
            if (byte == 0xff)
                *to++ = 0;
        }
    return size + n_zeros;
}

/* This thread's bits are begin..end-1 of the interval's `n_bits`. */
INLINE void store_interval(const EncodeJob &job, Workspace &space, const Symbols &symbols,
                           int begin, int end, int n_bits)
{
    unsigned n_bytes = (n_bits + 7) / 8, size = 0, offset = 0;
    unsigned room = (2 * n_bytes + ENCODE_UNIT - 1) / ENCODE_UNIT * ENCODE_UNIT;

    if (threadIdx.x == 0)
        offset = atomicAdd(job.taken, room);

    for (unsigned done = 0; done < n_bytes; done += WINDOW_BYTES) {
        int first = 8 * done;

        if (begin < end && end > first && begin < first + 8 * WINDOW_BYTES) {
            BitWriter writer(space, begin - first);

            code_block(writer, symbols);
            if (end == n_bits) {
                unsigned n_ones = -n_bits & 7;

                writer.put(n_ones, (1U << n_ones) - 1);
            }
            writer.flush();
        }
        if (threadIdx.x == 0 && done == 0)
            space.offset = offset;
        __syncthreads();

        offset = space.offset;
        if (offset + room > job.room)
            break;

        /* The bytes of an unfinished unit stay at the start of `stuffed`, and are stored again. */
        unsigned kept = size % ENCODE_UNIT;
        uint4 *to = (uint4 *)(job.bytes + offset + size - kept);
        unsigned added = stuff_window(space, min(n_bytes - done, unsigned(WINDOW_BYTES)), kept);

        size += added;
        __syncthreads();
        for (unsigned i = threadIdx.x; i * ENCODE_UNIT < kept + added; i += ENCODE_THREADS)
            to[i] = space.stuffed[i];
        if (done + WINDOW_BYTES >= n_bytes)
            break;

        if (threadIdx.x == 0)
            space.stuffed[0] = space.stuffed[(kept + added) / ENCODE_UNIT];
        space.window[threadIdx.x] = make_uint4(0, 0, 0, 0);
        __syncthreads();
    }

    if (threadIdx.x == 0)
        *(uint2 *)&job.intervals[blockIdx.x] = make_uint2(size ? offset : offset + room, size);
}

extern "C" __global__ void __launch_bounds__(ENCODE_THREADS) camchain_encode(const EncodeJob job)
{
    __shared__ Workspace space;
    Place place = own_place(job);
    short *column = &space.coefficients[0][column_of(threadIdx.x)];
    Symbols symbols;
    int block[64];

    load_block(job, place, block);
    if (threadIdx.x < sizeof(space.tables) / sizeof(uint4))
        ((uint4 *)space.tables)[threadIdx.x] = __ldg((const uint4 *)job.tables + threadIdx.x);
    if (threadIdx.x == 0 && blockIdx.x == 0)
        *job.next_taken = 0;
    space.window[threadIdx.x] = make_uint4(0, 0, 0, 0);
    fdct(block);
    __syncthreads();

    symbols.table = &space.tables[place.component > 0];
    symbols.column = column;
    store_quantised(block, column, symbols);
    __syncthreads();

    BitCounter counter = {0};
    symbols.dc_difference =
        column[0] - (place.is_first ? 0 : space.coefficients[0][column_of(threadIdx.x - 1)]);
    if (place.exists)
        code_block(counter, symbols);
    space.bits[place.in_scan] = counter.n_bits;
    __syncthreads();

    unsigned n_bits;
    space.bits[threadIdx.x] = prefix_sum(space, space.bits[threadIdx.x], n_bits);
    __syncthreads();

    unsigned begin = space.bits[place.in_scan];
    store_interval(job, space, symbols, begin, begin + counter.n_bits, n_bits);
}

static_assert(sizeof(Workspace::tables) <= ENCODE_THREADS * sizeof(uint4), "one load for each");
