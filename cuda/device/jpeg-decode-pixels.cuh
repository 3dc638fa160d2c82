/* Part of jpeg-decode.cuh: a thread decodes a block and transforms it.
 *
 * The transform has the constants and the rounding of libjpeg's JDCT_ISLOW. That library's C code
 * wraps a level outside -512..511, where its SIMD code saturates, and the latter keeps some sums in
 * 16 bits. Within that range no such sum overflows, so all agree, and any other block is refused.
 * No encoder makes one from a picture. */
#pragma once

#include "cuda/device/jpeg-decode-bits.cuh"

/* The squares of the coefficients add up to those of the levels. Up to the square of this, which
 * every block in range meets, no result below overflows. */
constexpr unsigned MAX_NORM = 8 * 512;

/* Sums may wrap on the way, so they are unsigned. The results have 13 more bits, and `bias` added.
 */
template <int STRIDE>
INLINE void transform(unsigned *v, unsigned bias)
{
    unsigned x0 = v[0], x1 = v[STRIDE], x2 = v[2 * STRIDE], x3 = v[3 * STRIDE];
    unsigned x4 = v[4 * STRIDE], x5 = v[5 * STRIDE], x6 = v[6 * STRIDE], x7 = v[7 * STRIDE];

    unsigned sum = (x0 + x4) * 8192 + bias, difference = (x0 - x4) * 8192 + bias;
    unsigned outer = x2 * 10703 + x6 * 4433, inner = x2 * 4433 - x6 * 10704;
    unsigned even[] = {sum + outer, difference + inner, difference - inner, sum - outer};

    /* The library's factors, multiplied out: a multiplication with an addition is one instruction.
     */
    unsigned odd[] = {x1 * 11363 + x3 * 9633 + x5 * 6437 + x7 * 2260,
                      x1 * 9633 - x3 * 2259 - x5 * 11362 - x7 * 6436,
                      x1 * 6437 - x3 * 11362 + x5 * 2261 + x7 * 9633,
                      x1 * 2260 - x3 * 6436 + x5 * 9633 - x7 * 11363};

#pragma unroll
    for (int i = 0; i < 4; i++) {
        v[i * STRIDE] = even[i] + odd[i];
        v[(7 - i) * STRIDE] = even[i] - odd[i];
    }
}

/* Of four levels that have 512 added, above 18 bits of fraction. */
INLINE unsigned pack_levels(const unsigned *v)
{
    unsigned clamped[4];

#pragma unroll
    for (int i = 0; i < 4; i++)
        clamped[i] = min(max(v[i] >> 18, 512U - 128), 512U + 127);
    return permute(permute(clamped[0], clamped[1], 0x40), permute(clamped[2], clamped[3], 0x40),
                   0x5410) ^
           0x80808080;
}

/* Threads lie side by side in shared memory, so whole rows move without bank conflicts. */
union CoefficientRow {
    uint4 words;
    short values[8];
};

typedef CoefficientRow Coefficients[8][PIXEL_THREADS];

/* Returns whether all levels are in range. */
INLINE bool store_block(const Coefficients &coefficients, unsigned char *to, unsigned pitch,
                        unsigned n_rows)
{
    unsigned v[64], all = 0;

#pragma unroll
    for (int y = 0; y < 8; y++) {
        uint4 row = coefficients[y][threadIdx.x].words;
        unsigned pairs[] = {row.x, row.y, row.z, row.w};

#pragma unroll
        for (int x = 0; x < 8; x++)
            v[y * 8 + x] = permute(pairs[x / 2], 0, x % 2 ? 0xbb32 : 0x9910);
    }

#pragma unroll
    for (int x = 0; x < 8; x++)
        transform<8>(v + x, 1 << 10);
#pragma unroll
    for (int i = 0; i < 64; i++)
        v[i] = int(v[i]) >> 11;

#pragma unroll
    for (unsigned y = 0; y < 8; y++) {
        unsigned *row = v + y * 8;

        transform<1>(row, (512 << 18) + (1 << 17));
        all |= row[0] | row[1] | row[2] | row[3] | row[4] | row[5] | row[6] | row[7];

        uint2 levels = make_uint2(pack_levels(row), pack_levels(row + 4));
        if (y < n_rows)
            *(uint2 *)(to + y * pitch) = levels;
    }
    return all < 1024U << 18;
}

/* Returns its square, or enough of that to refuse the block. */
INLINE unsigned put_coefficient(Coefficients &coefficients, unsigned position, int value)
{
    int product = value * int(position >> 8);
    unsigned size = min(unsigned(abs(product)), MAX_NORM + 1);

    coefficients[position >> 3 & 7][threadIdx.x].values[position & 7] = short(product);
    return size * size;
}

INLINE unsigned sum_before(const DecodeJob &job, unsigned piece, unsigned component)
{
    return __ldg(job.piece_sums + piece * 3 + component) +
           __ldg(job.group_sums + piece / PIECE_THREADS * 3 + component);
}

extern "C" __global__ void __launch_bounds__(PIXEL_THREADS)
    camchain_jpeg_pixels(const DecodeJob job)
{
    __shared__ Lookups<1> lookups;
    __shared__ Coefficients coefficients;
    __shared__ unsigned short positions[N_POSITIONS];
    unsigned component = (blockIdx.x >= job.first_u_group) + (blockIdx.x >= job.first_v_group);
    unsigned first = component == 0 ? 0 : component == 1 ? job.first_u_group : job.first_v_group;
    const DecodePlane plane = job.header->planes[component];

    /* The list of blocks may have gaps. */
    if (job.header->refused)
        return;

    lookups.load(job, (component ? CHROMA_LOOKUPS : 0) + LOOKUP_AC * LOOKUP_SIZE);
    if (threadIdx.x < N_POSITIONS)
        positions[threadIdx.x] = job.header->positions[component][threadIdx.x];
#pragma unroll
    for (int y = 0; y < 8; y++)
        coefficients[y][threadIdx.x].words = make_uint4(0, 0, 0, 0);
    __syncthreads();

    unsigned index = (blockIdx.x - first) * PIXEL_THREADS + threadIdx.x;
    unsigned x = index % plane.columns, y = index / plane.columns;
    if (y * 8 >= plane.rows)
        return;

    unsigned mcu = (y >> plane.tall) * job.mcu_columns + (x >> plane.wide);
    unsigned phase = plane.first_phase + ((y & plane.tall) << plane.wide) + (x & plane.wide);
    uint2 entry = __ldg((const uint2 *)job.blocks + mcu * job.n_phases + phase);
    unsigned dc = (entry.y >> 5) + sum_before(job, entry.x >> job.piece_shift, component) -
                  sum_before(job, first_piece(job, mcu / job.interval_mcus), component);
    BitReader reader(job, entry.x + (entry.y & 31));

    /* The library keeps 16 bits of it too. */
    unsigned energy = put_coefficient(coefficients, positions[0], short(dc));
    for (unsigned next = 1; next < 64;) {
        unsigned bits = reader.peek();
        Step step = lookups.find(0, bits);

        reader.skip(step.length());
        next += step.advance();
        if (step.size())
            energy += put_coefficient(coefficients, positions[next - 1], step.value(bits));
    }

    unsigned char *to = plane.data + size_t(y * 8) * plane.pitch + x * 8;
    if (energy > MAX_NORM * MAX_NORM ||
        !store_block(coefficients, to, plane.pitch, plane.rows - y * 8))
        job.verdict->refused = 1;
}
