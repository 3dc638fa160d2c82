/* PNG through libpng's full interface: the simplified one applies gamma and blends alpha, whereas
 * a chain's numbers are tuned on the samples as stored. */
#include <errno.h>
#include <png.h>
#include <string.h>

#include "codec/codec.h"
#include "codec/exif.h"

#define FASTEST_COMPRESSION 1
/* A length and a name before the data, and a checksum after. */
#define CHUNK_OVERHEAD 12

typedef struct Reader {
    const Bytes *file;
    size_t used;
} Reader;

static bool recognizes(const uint8_t *data, size_t size)
{
    return size >= SIGNATURE_SIZE && png_sig_cmp(data, 0, SIGNATURE_SIZE) == 0;
}

/* IHDR comes first, and after its length and name come the two sides. */
static void measure(const Bytes *start, ImageSpec *spec)
{
    const uint8_t *name = start->data + SIGNATURE_SIZE + 4;

    if (start->size >= SIGNATURE_SIZE + 16 && memcmp(name, "IHDR", 4) == 0) {
        spec->width = (int)MIN(png_get_uint_32(name + 4), PNG_UINT_31_MAX);
        spec->height = (int)MIN(png_get_uint_32(name + 8), PNG_UINT_31_MAX);
    }
}

static void on_error(png_structp png, const char *message)
{
    error_set(png_get_error_ptr(png), -EBADMSG, "%s", message);
    png_longjmp(png, 1);
}

/* Warnings concern chunks that do not affect the samples. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_read(png_structp png, uint8_t *data, size_t size)
{
    Reader *reader = png_get_io_ptr(png);

    if (size > reader->file->size - reader->used)
        png_error(png, "the file is cut short");
    memcpy(data, reader->file->data + reader->used, size);
    reader->used += size;
}

static void on_write(png_structp png, uint8_t *data, size_t size)
{
    fwrite(data, 1, size, png_get_io_ptr(png));
}

static int read_picture(png_structp png, png_infop info, HostMemory *memory, ImageBuffer *frame,
                        Error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return error_set(error, -EBADMSG, "cannot decode the PNG: %s", error->message);

    /* image_buffer_init() has the better message for a size beyond the limit. */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Only the samples count, and a few megabytes of packed text can unpack to gigabytes. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);

    ImageSpec spec = {
        .format =
            png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? &format_bgr3 : &format_grey,
        .width = (int)png_get_image_width(png, info),
        .height = (int)png_get_image_height(png, info),
    };
    int r = image_buffer_init(frame, memory, &spec, 0, error);
    if (r < 0)
        return r;

    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_bgr(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < spec.height; y++)
            png_read_row(png, plane_row(&frame->image.planes[0], y), NULL);
    png_read_end(png, NULL);
    return 0;
}

/* libpng is told to skip all such chunks. This one may come before or after the samples. */
static int find_orientation(const uint8_t *data, size_t size)
{
    for (size_t at = SIGNATURE_SIZE; size - at >= CHUNK_OVERHEAD;) {
        size_t length = MIN(png_get_uint_32(data + at), size - at - CHUNK_OVERHEAD);

        if (memcmp(data + at + 4, "eXIf", 4) == 0)
            return exif_orientation(data + at + 8, length);
        at += CHUNK_OVERHEAD + length;
    }
    return EXIF_UPRIGHT;
}

static int decode(const Bytes *file, HostMemory *memory, ImageBuffer *frame, size_t *ret_used,
                  Error *error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    Reader reader = {.file = file};

    png_set_read_fn(png, &reader, on_read);
    int r = info ? read_picture(png, info, memory, frame, error) : error_oom(error);
    png_destroy_read_struct(&png, &info, NULL);
    *ret_used = reader.used;
    return r < 0 ? r : exif_turn_upright(frame, find_orientation(file->data, reader.used), error);
}

static int write_picture(png_structp png, png_infop info, const Image *image, Error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return error_set(error, -EIO, "cannot encode the PNG: %s", error->message);

    png_set_IHDR(png, info, (png_uint_32)image->spec.width, (png_uint_32)image->spec.height, 8,
                 image->spec.format == &format_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, FASTEST_COMPRESSION);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_write_info(png, info);
    png_set_bgr(png);

    for (int y = 0; y < image->spec.height; y++)
        png_write_row(png, plane_row(&image->planes[0], y));
    png_write_end(png, NULL);
    return 0;
}

static int encode(const Image *image, FILE *file, Error *error)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);

    png_set_write_fn(png, file, on_write, NULL);
    int r = info ? write_picture(png, info, image, error) : error_oom(error);
    png_destroy_write_struct(&png, &info);
    return r;
}

const PictureType picture_png = {recognizes, measure, decode, encode};
