#include <errno.h>
#include <turbojpeg.h>

#include "codec/codec.h"
#include "codec/exif.h"
#include "codec/jpeg-decode.h"

#define QUALITY 90

DEFINE_CLEANUP(tjhandle, tjDestroy)
DEFINE_CLEANUP(unsigned char *, tjFree)

static bool recognizes(const uint8_t *data, size_t size)
{
    return size >= 3 && jpeg_find_start(data, 3) == 0;
}

static void measure(const Bytes *start, ImageSpec *spec)
{
    JpegLayout layout;
    Error ignored;

    jpeg_walk(start->data, start->size, &layout, &ignored);
    spec->width = layout.spec.width;
    spec->height = layout.spec.height;
}

static int decode(const Bytes *file, HostMemory *memory, ImageBuffer *frame, size_t *ret_used,
                  Error *error)
{
    JpegLayout layout;

    int r = jpeg_check(file->data, file->size, &(JpegRules){0}, &layout, error);
    if (r < 0)
        return r;

    if (layout.spec.format != &format_grey)
        layout.spec = (ImageSpec){
            .format = &format_bgr3, .width = layout.spec.width, .height = layout.spec.height};
    *ret_used = layout.end;
    r = jpeg_decode(file->data, &layout, memory, frame, error);
    if (r < 0)
        return r;
    return exif_turn_upright(frame, exif_orientation(file->data + layout.exif_at, layout.exif_size),
                             error);
}

static int encode(const Image *image, FILE *file, Error *error)
{
    _cleanup_(tjDestroyp) tjhandle handle = tjInitCompress();
    _cleanup_(tjFreep) unsigned char *jpeg = NULL;
    const Plane *plane = &image->planes[0];
    bool grey = image->spec.format == &format_grey;
    unsigned long size = 0;

    if (!handle)
        return error_oom(error);
    if (tjCompress2(handle, plane->data, image->spec.width, (int)plane->pitch, image->spec.height,
                    grey ? TJPF_GRAY : TJPF_BGR, &jpeg, &size, grey ? TJSAMP_GRAY : TJSAMP_444,
                    QUALITY, TJFLAG_ACCURATEDCT) < 0)
        return error_set(error, -EIO, "cannot encode the JPEG: %s", tjGetErrorStr());

    fwrite(jpeg, 1, size, file);
    return 0;
}

const PictureType picture_jpeg = {recognizes, measure, decode, encode};
