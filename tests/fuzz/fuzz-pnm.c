/* The input is a PNM file. */
#include <string.h>

#include "codec/codec.h"
#include "codec/file.h"
#include "harness.h"

static int decode(const uint8_t *data, size_t size, HostMemory *memory, ImageBuffer *frame,
                  size_t *used, Error *error)
{
    _cleanup_(bytes_done) Bytes file = {exact_copy(data, size), size};

    if (!picture_pnm.recognizes(file.data, size))
        return error_set(error, -EMEDIUMTYPE, "no PNM");
    return picture_pnm.decode(&file, memory, frame, used, error);
}

static void check_written(const uint8_t *data, size_t size, const Image *picture)
{
    _cleanup_(image_buffer_done) ImageBuffer again = {0};
    _cleanup_free_ char *written = NULL;
    size_t length, raster_size = image_size(&picture->spec, 0);
    Error error;

    _cleanup_fclose_ FILE *out = open_memstream(&written, &length);
    REQUIRE_OK(image_write(image_codec_for_path("a.pnm"), picture, out, &error), &error);

    _cleanup_fclose_ FILE *in = fmemopen(written, length, "r");
    REQUIRE_OK(image_read(in, filled_memory, &again, &error), &error);
    REQUIRE(same_picture(picture, &again.image));

    /* A file with the header that we write has the very samples that we write. */
    if (memcmp(data, written, MIN(size, length - raster_size)) == 0)
        REQUIRE(size >= length && memcmp(data, written, length) == 0);
}

/* A cut is refused, or took nothing but the end of the last number or what follows the samples. */
static void check_cut(const uint8_t *data, size_t size, const Image *picture)
{
    _cleanup_(image_buffer_done) ImageBuffer frame = {0};
    bool is_binary = data[1] >= '4', could_be_crlf = memmem(data, size, "\r\n", 2);
    size_t used;
    Error error;

    if (decode(data, size, filled_memory, &frame, &used, &error) < 0)
        return;
    REQUIRE(image_spec_equal(&frame.image.spec, &picture->spec));
    if (is_binary && !could_be_crlf)
        REQUIRE(same_picture(&frame.image, picture));
}

int LLVMFuzzerInitialize(_unused_ int *argc, _unused_ char ***argv)
{
    silence_log();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    _cleanup_(image_buffer_done) ImageBuffer frame = {0}, alone = {0};
    size_t used = 0, used_alone = 0;
    Error error = {0};

    if (decode(data, size, zeroed_memory, &frame, &used, &error) < 0) {
        REQUIRE(error.message[0]);
        return 0;
    }

    ImageSpec measured = {.format = frame.image.spec.format};
    picture_pnm.measure(&(Bytes){(uint8_t *)data, size}, &measured);
    REQUIRE(image_spec_equal(&measured, &frame.image.spec));

    REQUIRE(used <= size);
    REQUIRE_OK(decode(data, used, filled_memory, &alone, &used_alone, &error), &error);
    REQUIRE(used_alone == used && same_picture(&frame.image, &alone.image));

    check_written(data, size, &frame.image);
    check_cut(data, pick(data, size, used), &frame.image);
    count_deep_input();
    return 0;
}
