/* The input is a camera's frame, and also a stream of frames. */
#include <fcntl.h>
#include <string.h>

#include "base/hash.h"
#include "codec/exif.h"
#include "codec/jpeg-baseline.h"
#include "codec/jpeg-decode.h"
#include "codec/jpeg-reader.h"
#include "harness.h"

#define MOST_PIXELS 4096
#define PIPE_SIZE 65536

static int walk(const uint8_t *data, size_t size, JpegLayout *layout)
{
    _cleanup_free_ uint8_t *copy = exact_copy(data, size);
    Error error = {0};

    int r = jpeg_walk(copy, size, layout, &error);
    if (r < 0) {
        REQUIRE((r == -ENODATA || r == -EBADMSG) && error.message[0]);
        return r;
    }

    REQUIRE(layout->start < layout->end && layout->end <= size);
    REQUIRE(memcmp(data + layout->start, "\xff\xd8", 2) == 0);
    REQUIRE(!layout->has_end || memcmp(data + layout->end - 2, "\xff\xd9", 2) == 0);
    REQUIRE(!layout->tables_at ||
            (layout->tables_at > layout->start && layout->tables_at < layout->end));
    REQUIRE_OK(image_spec_check(&layout->spec, 0, &error), &error);

    REQUIRE(layout->exif_at + layout->exif_size <= layout->end);
    _cleanup_free_ uint8_t *exif = exact_copy(data + layout->exif_at, layout->exif_size);
    int orientation = exif_orientation(exif, layout->exif_size);
    REQUIRE(orientation >= 1 && orientation <= 8);
    return 0;
}

/* What follows a whole frame is of no account, and a part of it only asks for more. */
static void check_cuts(const uint8_t *data, const JpegLayout *whole)
{
    JpegLayout part;

    REQUIRE(walk(data, whole->end, &part) == 0);
    REQUIRE(part.has_end && part.end == whole->end && part.tables_at == whole->tables_at);

    int r = walk(data, pick(data, whole->end, whole->end), &part);
    REQUIRE(r == -ENODATA || (r == 0 && !part.has_end));
}

/* What is taken apart for the GPU stays within the room that it asks for. */
static void check_unstuffing(const uint8_t *data, const JpegLayout *layout)
{
    const size_t unit = 32;
    JpegBaseline jpeg;

    if (!jpeg_baseline_parse(data, layout, &jpeg))
        return;

    _cleanup_free_ uint8_t *coded = malloc(jpeg_baseline_room(&jpeg, unit));
    _cleanup_free_ uint32_t *ends = calloc(jpeg.n_intervals, sizeof(*ends));
    if (jpeg_baseline_unstuff(&jpeg, unit, coded, ends))
        for (unsigned i = 0; i < jpeg.n_intervals; i++)
            REQUIRE(ends[i] > (i > 0 ? ROUND_UP(ends[i - 1], unit) : 0));
}

/* Skimming finds the damage that decoding does, and the completed frame has the same pixels. */
static void check_decoding(const uint8_t *data, const JpegLayout *layout)
{
    _cleanup_(image_buffer_done) ImageBuffer frame = {0}, twin = {0};
    _cleanup_free_ uint8_t *completed = malloc(layout->end + JPEG_COMPLETION_SIZE);
    size_t size = jpeg_complete(data, layout, completed);
    JpegLayout completed_layout;
    Error error;

    if (layout->spec.width * layout->spec.height > MOST_PIXELS)
        return;

    check_unstuffing(completed, &(JpegLayout){.end = size, .spec = layout->spec});

    int r = jpeg_decode(data, layout, zeroed_memory, &frame, &error);
    if (r == -EBADMSG || r == -ENOMEM)
        return;
    REQUIRE_OK(r, &error);
    REQUIRE_OK(jpeg_verify(data, layout, &error), &error);

    REQUIRE_OK(jpeg_check(completed, size, &(JpegRules){0}, &completed_layout, &error), &error);
    REQUIRE_OK(jpeg_decode(completed, &completed_layout, filled_memory, &twin, &error), &error);
    REQUIRE(same_picture(&frame.image, &twin.image));
    count_deep_input();
}

typedef struct Stream {
    JpegReader reader;
    const uint8_t *rest, *end; /* of the input, after the last frame */
    uint64_t sound_frames;     /* a hash of them */
} Stream;

/* Each frame is a later piece of the input. */
static void take_frames(Stream *stream, int fd)
{
    JpegLayout layout;
    uint8_t *frame;
    size_t size;
    Error error;
    int r;

    while ((r = jpeg_reader_next(&stream->reader, fd, &frame, &size, &error)) > 0) {
        const uint8_t *at = memmem(stream->rest, (size_t)(stream->end - stream->rest), frame, size);

        REQUIRE(size > 0 && at);
        stream->rest = at + size;
        if (walk(frame, size, &layout) == 0 && layout.has_end)
            stream->sound_frames =
                hash_bytes(stream->sound_frames, frame + layout.start, layout.end - layout.start);
    }
    REQUIRE(r == 0 || r == -EAGAIN);
}

/* Sends the input through a pipe in two pieces. Returns a hash of the sound frames. */
static uint64_t read_stream(const uint8_t *data, size_t size, size_t split)
{
    static Buffer kept;
    Stream stream = {.reader.buffer = kept, .rest = data, .end = data + size};
    JpegLayout layout;
    int ends[2];

    jpeg_reader_reset(&stream.reader);
    REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
    REQUIRE(write(ends[1], data, split) == (ssize_t)split);
    take_frames(&stream, ends[0]);
    REQUIRE(write(ends[1], data + split, size - split) == (ssize_t)(size - split));
    take_frames(&stream, ends[0]);

    /* A frame is handed over once it is whole, and waits for no further bytes. */
    if (walk(data, size, &layout) == 0 && layout.has_end)
        REQUIRE(stream.rest > data);

    close(ends[1]);
    take_frames(&stream, ends[0]);
    close(ends[0]);

    kept = stream.reader.buffer;
    return stream.sound_frames;
}

/* Whether the first piece holds a frame, up to its end marker or the next one's start, that only
 * later bytes show to be parts of two. */
static bool is_refuted_later(const uint8_t *data, size_t size, size_t split)
{
    JpegLayout layout;

    /* Like the reader, it searches for every frame but the first. */
    for (size_t at = 0; at < split; at += 1 + jpeg_find_start(data + at + 1, split - at - 1))
        if (walk(data + at, split - at, &layout) == 0 &&
            (layout.has_end || layout.end < split - at) && walk(data + at, size - at, &layout) < 0)
            return true;
    return false;
}

/* The pieces that a stream comes in make no difference. */
static void check_stream(const uint8_t *data, size_t size)
{
    size_t split = pick(data, size, size);

    REQUIRE(read_stream(data, size, split) == read_stream(data, size, size) ||
            is_refuted_later(data, size, split));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JpegLayout layout;
    Error error;

    if (walk(data, size, &layout) == 0 && layout.has_end)
        check_cuts(data, &layout);
    if (jpeg_check(data, size, &(JpegRules){.allow_missing_eoi = true}, &layout, &error) >= 0)
        check_decoding(data, &layout);
    if (size > 0 && size <= PIPE_SIZE / 2)
        check_stream(data, size);
    return 0;
}
