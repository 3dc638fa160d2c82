#include "codec/file.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "codec/codec.h"

/* In bytes. A plain-text PPM needs the most. */
#define ROOM_FOR_METADATA ((size_t)32 << 20)
#define ROOM_FOR_A_PIXEL 32
#define MAX_FILE_SIZE ((size_t)1 << 30)

struct ImageCodec {
    const char *ending;
    const PictureType *type;
    const PixelFormat *only_format;
};

static const ImageCodec codecs[] = {
    {".jpg", &picture_jpeg, NULL},        {".jpeg", &picture_jpeg, NULL},
    {".png", &picture_png, NULL},         {".pnm", &picture_pnm, NULL},
    {".pgm", &picture_pnm, &format_grey}, {".ppm", &picture_pnm, &format_bgr3},
};

const ImageCodec *image_codec_for_path(const char *path)
{
    const char *ending = strrchr(path, '.');

    for (size_t i = 0; ending && i < ELEMENTSOF(codecs); i++)
        if (strcasecmp(codecs[i].ending, ending) == 0)
            return &codecs[i];
    return NULL;
}

const PixelFormat *image_codec_format(const ImageCodec *codec, bool colour)
{
    if (codec->only_format)
        return codec->only_format;
    return colour ? &format_bgr3 : &format_grey;
}

int image_write(const ImageCodec *codec, const Image *image, FILE *file, Error *error)
{
    const PixelFormat *format = image->spec.format;

    if (format != image_codec_format(codec, format != &format_grey))
        return error_set(error, -EINVAL, "a %s file cannot hold %s", codec->ending, format->name);

    int r = codec->type->encode(image, file, error);
    if (r < 0)
        return r;
    if (fflush(file) != 0 || ferror(file))
        return error_set_errno(error, errno > 0 ? -errno : -EIO, "cannot write");
    return 0;
}

static const PictureType *recognize(const Bytes *bytes)
{
    for (size_t i = 0; i < ELEMENTSOF(codecs); i++)
        if (codecs[i].type->recognizes(bytes->data, bytes->size))
            return codecs[i].type;
    return NULL;
}

static int read_until(Bytes *bytes, FILE *file, size_t limit, Error *error)
{
    int r = bytes_read(bytes, file, limit);

    return r < 0 ? error_set_errno(error, r, "cannot read") : 0;
}

/* The signature comes first, so that endless raw video is refused at once. */
static int read_signature(FILE *file, Bytes *bytes, Error *error)
{
    int r = read_until(bytes, file, SIGNATURE_SIZE, error);
    if (r < 0)
        return r;
    if (bytes->size == 0)
        return error_set(error, -ENODATA, "it is empty (0 bytes)");
    if (!recognize(bytes))
        return error_set(error, -EMEDIUMTYPE, "not a JPEG, PNG or PNM picture");
    return 0;
}

/* Reads no more than a picture of its size can take up, since a pipe may never end. */
static int read_rest(FILE *file, const PictureType *type, Bytes *bytes, Error *error)
{
    ImageSpec spec = {.format = &format_grey};

    int r = read_until(bytes, file, ROOM_FOR_METADATA, error);
    if (r < 0 || feof(file))
        return r;

    type->measure(bytes, &spec);
    if (!spec.width)
        return 0;
    r = image_spec_check(&spec, 0, error);
    if (r < 0)
        return r;

    size_t limit = ROOM_FOR_METADATA + ROOM_FOR_A_PIXEL * image_size(&spec, 0);
    return read_until(bytes, file, MIN(limit, MAX_FILE_SIZE), error);
}

int image_read(FILE *file, HostMemory *memory, ImageBuffer *ret, Error *error)
{
    _cleanup_(bytes_done) Bytes bytes = {0};
    ImageBuffer frame = {0};
    size_t used;

    int r = read_signature(file, &bytes, error);
    if (r < 0)
        return r;

    const PictureType *type = recognize(&bytes);
    r = read_rest(file, type, &bytes, error);
    if (r < 0)
        return r;

    r = type->decode(&bytes, memory, &frame, &used, error);
    if (r < 0) {
        image_buffer_done(&frame);
        return feof(file)
                   ? r
                   : error_set(error, r, "%s; only the first %zu MiB of so large a file are read",
                               error->message, bytes.size >> 20);
    }

    if (type->recognizes(bytes.data + used, bytes.size - used))
        log_warning("the file holds several pictures; only the first is read");
    *ret = frame;
    return 0;
}
