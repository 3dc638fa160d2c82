#include "codec/jpeg-baseline.h"

#include <string.h>

#include "codec/jpeg-markers.h"

#define N_TABLES 4
#define BLOCK_SIDE 8
#define BLOCK_SIZE 64

typedef struct Header {
    const uint8_t *frame; /* the body of its segment */
    const uint8_t *quantisers[N_TABLES];
    const uint8_t *codes[2][N_TABLES]; /* DC and AC */
    unsigned interval_mcus;
} Header;

static size_t count_symbols(const uint8_t *counts)
{
    size_t sum = 0;

    for (int i = 0; i < JPEG_MAX_CODE_BITS; i++)
        sum += counts[i];
    return sum;
}

static bool read_codes(Header *header, const uint8_t *body, size_t size)
{
    while (size > JPEG_MAX_CODE_BITS) {
        size_t n_symbols = count_symbols(body + 1), length = 1 + JPEG_MAX_CODE_BITS + n_symbols;

        if (body[0] >> 4 > 1 || (body[0] & 15) >= N_TABLES || n_symbols > 256 || length > size)
            return false;
        header->codes[body[0] >> 4][body[0] & 15] = body + 1;
        body += length;
        size -= length;
    }
    return size == 0;
}

static bool read_quantisers(Header *header, const uint8_t *body, size_t size)
{
    for (; size > BLOCK_SIZE && body[0] < N_TABLES; body += 1 + BLOCK_SIZE, size -= 1 + BLOCK_SIZE)
        header->quantisers[body[0]] = body + 1;
    return size == 0;
}

static bool read_segment(Header *header, int code, const uint8_t *body, size_t size)
{
    switch (code) {
    case SOF0:
    case SOF1:
        if (header->frame || size < 9 || size != 6 + 3 * (size_t)body[5] || body[0] != 8)
            return false;
        header->frame = body;
        return true;
    case DHT:
        return read_codes(header, body, size);
    case DQT:
        return read_quantisers(header, body, size);
    case DRI:
        header->interval_mcus = size == 2 ? (unsigned)read_16(body) : 0;
        return size == 2;
    case APP14: /* Adobe's may say that the components are RGB. */
        return size < 5 || memcmp(body, "Adobe", 5) != 0;
    default:
        return code == COM || (code >= APP0 && code <= APP15);
    }
}

static bool copy_codes(const Header *header, int selectors, JpegCodes ret[static 2])
{
    for (int kind = 0; kind < 2; kind++) {
        int number = kind ? selectors & 15 : selectors >> 4;
        const uint8_t *codes = number < N_TABLES ? header->codes[kind][number] : NULL;

        if (!codes)
            return false;
        memcpy(&ret[kind], codes, JPEG_MAX_CODE_BITS + count_symbols(codes));
    }
    return true;
}

/* In the frame header a component is its id, its sampling factors and its quantisers. In the scan
 * header it is its id and its codes. */
static bool read_components(const Header *header, const uint8_t *in_scan, JpegBaseline *jpeg)
{
    const uint8_t *in_frame = header->frame + 6;

    for (int i = 0; i < jpeg->n_components; i++, in_frame += 3, in_scan += 2) {
        int across = in_frame[1] >> 4, down = in_frame[1] & 15;

        if (in_scan[0] != in_frame[0] || across < 1 || across > 2 || down < 1 || down > 2 ||
            in_frame[2] >= N_TABLES || !header->quantisers[in_frame[2]])
            return false;

        /* The factors of a lone component mean nothing. */
        if (jpeg->n_components == 1)
            across = down = 1;
        jpeg->components[i] = (JpegComponent){across, down, header->quantisers[in_frame[2]]};
    }
    return true;
}

/* Ids that repeat are matched in a way that differs between versions of the library. */
static bool is_plain_yuv(const uint8_t *in_scan)
{
    int y = in_scan[0], u = in_scan[2], v = in_scan[4];

    return y != u && y != v && u != v && y != 'R' && in_scan[3] == in_scan[5];
}

static bool read_scan_header(const Header *header, const ImageSpec *spec, const uint8_t *body,
                             size_t size, JpegBaseline *jpeg)
{
    const uint8_t *frame = header->frame, *in_scan = body + 1;
    int count = jpeg->n_components = spec->format->n_planes;

    if (!frame || frame[5] != count || read_16(frame + 1) != spec->height ||
        read_16(frame + 3) != spec->width || size != 4 + 2 * (size_t)count || body[0] != count ||
        (count > 1 && !is_plain_yuv(in_scan)) || !read_components(header, in_scan, jpeg) ||
        !copy_codes(header, in_scan[1], jpeg->codes[0]) ||
        !copy_codes(header, in_scan[2 * count - 1], jpeg->codes[1]))
        return false;

    const JpegComponent *luma = &jpeg->components[0];
    jpeg->mcu_columns = (unsigned)DIV_ROUND_UP(spec->width, luma->across * BLOCK_SIDE);
    jpeg->n_mcus =
        jpeg->mcu_columns * (unsigned)DIV_ROUND_UP(spec->height, luma->down * BLOCK_SIDE);
    jpeg->interval_mcus = header->interval_mcus ?: jpeg->n_mcus;
    jpeg->n_intervals = DIV_ROUND_UP(jpeg->n_mcus, jpeg->interval_mcus);
    return true;
}

bool jpeg_baseline_parse(const uint8_t *data, const JpegLayout *layout, JpegBaseline *ret)
{
    const uint8_t *at = data + layout->start + 2, *end = data + layout->end;
    Header header = {0};

    *ret = (JpegBaseline){0};
    while (jpeg_baseline_may_give(&layout->spec) && end - at >= 4 && at[0] == MARKER) {
        int code = at[1], length = read_16(at + 2);
        const uint8_t *body = at + 4;

        if (code == MARKER) {
            at++;
            continue;
        }
        if (length < 2 || length > end - at - 2)
            return false;

        at += 2 + length;
        if (code == SOS) {
            ret->scan = at;
            ret->scan_size = (size_t)(end - at);
            return read_scan_header(&header, &layout->spec, body, (size_t)length - 2, ret);
        }
        if (!read_segment(&header, code, body, (size_t)length - 2))
            return false;
    }
    return false;
}

size_t jpeg_baseline_room(const JpegBaseline *jpeg, size_t unit)
{
    return jpeg->scan_size + jpeg->n_intervals * unit;
}

/* Copies up to the next marker, and returns its code, or 0 where there is none. */
static int copy_interval(const uint8_t **from, const uint8_t *end, uint8_t **to)
{
    const uint8_t *in = *from;
    uint8_t *out = *to;

    for (;; in++) {
        uint8_t *after = memccpy(out, in, MARKER, (size_t)(end - in));

        if (!after)
            return 0;
        in += after - out;
        out = after;
        if (in == end || *in != 0)
            break;
    }

    while (in < end && *in == MARKER)
        in++;
    if (in == end)
        return 0;

    *from = in + 1;
    *to = out - 1;
    return *in;
}

bool jpeg_baseline_unstuff(const JpegBaseline *jpeg, size_t unit, uint8_t *to, uint32_t *ends)
{
    const uint8_t *in = jpeg->scan, *end = in + jpeg->scan_size;
    size_t start = 0;

    for (unsigned i = 0; i < jpeg->n_intervals; i++) {
        uint8_t *out = to + start;
        int code = copy_interval(&in, end, &out);
        bool restarts = code == RST0 + (int)(i % 8), is_last = i + 1 == jpeg->n_intervals;

        /* Some cameras end the last interval with a restart marker too. */
        if (out == to + start || !(is_last ? code == EOI || (restarts && end - in == 2) : restarts))
            return false;
        ends[i] = (uint32_t)(out - to);
        start = (ends[i] + unit - 1) & ~(unit - 1);
    }
    return true;
}
