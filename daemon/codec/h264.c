#include "codec/h264.h"

#include <string.h>

enum {
    NAL_SLICE = 1,
    NAL_IDR_SLICE = 5,
    NAL_SPS = 7,
    NAL_PPS = 8,
};

#define PROFILE_HIGH 100
/* The new VUI and its emulation prevention take less than this. */
#define VUI_ROOM 24

/* Writes each field as it reads it. Neither side has emulation prevention. */
typedef struct BitCopier {
    uint8_t from[H264_MAX_SET_SIZE], to[H264_MAX_SET_SIZE + VUI_ROOM];
    int n_bits, position;
    bool failed;
} BitCopier;

static void put_bits(BitCopier *bits, unsigned value, int count)
{
    for (; count > 0; count--, bits->position++)
        bits->to[bits->position / 8] |= (value >> (count - 1) & 1) << (7 - bits->position % 8);
}

static void put_golomb(BitCopier *bits, unsigned value)
{
    put_bits(bits, value + 1, 2 * (31 - __builtin_clz(value + 1)) + 1);
}

static unsigned copy_bits(BitCopier *bits, int count)
{
    unsigned value = 0;

    bits->failed |= bits->position + count > bits->n_bits;
    for (int i = 0; i < count && !bits->failed; i++) {
        value = value << 1 | (bits->from[bits->position / 8] >> (7 - bits->position % 8) & 1);
        put_bits(bits, value, 1);
    }
    return value;
}

static unsigned copy_golomb(BitCopier *bits)
{
    int n_zeros = 0;

    while (!bits->failed && copy_bits(bits, 1) == 0)
        bits->failed |= ++n_zeros > 30;
    return bits->failed ? 0 : (1U << n_zeros) - 1 + copy_bits(bits, n_zeros);
}

static void copy_golombs(BitCopier *bits, unsigned count)
{
    for (; count > 0 && !bits->failed; count--)
        copy_golomb(bits);
}

/* ITU-T H.264, 7.3.2.1.1, below the high profiles. Returns the number of reference frames. */
static unsigned copy_up_to_vui(BitCopier *bits)
{
    copy_bits(bits, 8); /* the unit's header */
    if (copy_bits(bits, 8) >= PROFILE_HIGH)
        bits->failed = true;
    copy_bits(bits, 16); /* constraints and level */
    copy_golomb(bits);   /* id */
    copy_golomb(bits);   /* the range of frame numbers */
    unsigned order_type = copy_golomb(bits);
    if (order_type == 0) {
        copy_golomb(bits);
    } else if (order_type == 1) {
        copy_bits(bits, 1);
        copy_golombs(bits, 2);
        copy_golombs(bits, copy_golomb(bits));
    }

    unsigned n_references = copy_golomb(bits);
    copy_bits(bits, 1);
    copy_golombs(bits, 2);   /* the size */
    if (!copy_bits(bits, 1)) /* frames only */
        copy_bits(bits, 1);
    copy_bits(bits, 1);
    if (copy_bits(bits, 1)) /* cropping */
        copy_golombs(bits, 4);
    return n_references;
}

/* Annex E.1.1, and the unit's end. */
static void put_vui(BitCopier *bits, unsigned n_references)
{
    enum {
        SQUARE_PIXELS = 1,
        UNSPECIFIED_SOURCE = 5,
        CHROMA_AT_CENTRE = 1,
        LOG2_OF_MOTION = 15
    };

    put_bits(bits, 1, 1);
    put_bits(bits, 1 << 8 | SQUARE_PIXELS, 9);
    put_bits(bits, 0, 1);                                /* nothing on overscan */
    put_bits(bits, 1 << 4 | UNSPECIFIED_SOURCE << 1, 5); /* at limited range */
    put_bits(bits, 1 << 24 | H264_PRIMARIES << 16 | H264_TRANSFER << 8 | H264_MATRIX, 25);
    put_bits(bits, 1, 1);
    put_golomb(bits, CHROMA_AT_CENTRE);
    put_golomb(bits, CHROMA_AT_CENTRE);
    put_bits(bits, 0, 4); /* no timing, buffer models or fields */

    put_bits(bits, 3, 2); /* restrictions follow; motion may point outside the picture */
    put_golomb(bits, 0);
    put_golomb(bits, 0);
    put_golomb(bits, LOG2_OF_MOTION);
    put_golomb(bits, LOG2_OF_MOTION);
    put_golomb(bits, 0); /* frames that are reordered */
    put_golomb(bits, CLAMP(n_references, 1, 16));
    put_bits(bits, 1, 1);
}

static bool rewrite_sps(const uint8_t *nal, size_t size, ParameterSet *sps)
{
    BitCopier bits = {0};

    for (size_t i = 0; i < MIN(size, H264_MAX_SET_SIZE); i++)
        if (i < 2 || nal[i] != 3 || nal[i - 1] != 0 || nal[i - 2] != 0) {
            bits.from[bits.n_bits / 8] = nal[i];
            bits.n_bits += 8;
        }
    put_vui(&bits, copy_up_to_vui(&bits));

    *sps = (ParameterSet){0};
    for (int i = 0, n_zeros = 0; i < DIV_ROUND_UP(bits.position, 8); i++) {
        if (sps->size + 2 > H264_MAX_SET_SIZE)
            return false;
        if (n_zeros == 2 && bits.to[i] <= 3) {
            sps->data[sps->size++] = 3;
            n_zeros = 0;
        }
        sps->data[sps->size++] = bits.to[i];
        n_zeros = bits.to[i] ? 0 : n_zeros + 1;
    }
    return !bits.failed;
}

static bool keep_pps(const uint8_t *nal, size_t size, ParameterSet *pps)
{
    if (size > H264_MAX_SET_SIZE)
        return false;

    *pps = (ParameterSet){.size = (int)size};
    memcpy(pps->data, nal, size);
    return true;
}

static uint8_t *put_nal(uint8_t *to, const uint8_t *nal, size_t size)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        *to++ = (uint8_t)(size >> shift);
    return mempcpy(to, nal, size);
}

/* The start of the first NAL unit from `at` on, or `end`. */
static const uint8_t *find_nal(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *code = memmem(at, (size_t)(end - at), "\0\0\1", 3);

    return code ? code + 3 : end;
}

int h264_make_sample(const uint8_t *unit, size_t size, H264Format *format, uint8_t *sample,
                     size_t *ret_size, Error *error)
{
    const uint8_t *end = unit + size;
    uint8_t *to = sample;
    bool is_key = false;

    for (const uint8_t *nal = find_nal(unit, end), *next; nal < end; nal = next) {
        int type = nal[0] & 31;

        next = find_nal(nal + 1, end);
        size_t length = (size_t)(next - nal) - (next < end ? 3 : 0);
        while (length > 1 && nal[length - 1] == 0)
            length--;

        if ((type == NAL_SPS && !rewrite_sps(nal, length, &format->sps)) ||
            (type == NAL_PPS && !keep_pps(nal, length, &format->pps)) ||
            (type == NAL_IDR_SLICE && (!format->sps.size || !format->pps.size)))
            return error_set(error, -EBADMSG, "the encoder has given no usable parameter sets");

        if (type == NAL_IDR_SLICE && to == sample) {
            to = put_nal(to, format->sps.data, (size_t)format->sps.size);
            to = put_nal(to, format->pps.data, (size_t)format->pps.size);
            is_key = true;
        }
        if (type == NAL_SLICE || type == NAL_IDR_SLICE)
            to = put_nal(to, nal, length);
    }
    *ret_size = (size_t)(to - sample);
    return is_key;
}

bool h264_format_equal(const H264Format *a, const H264Format *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}
