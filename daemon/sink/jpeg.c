#include "sink/jpeg.h"

#include <errno.h>
#include <turbojpeg.h>

static int sampling(const PixelFormat *format)
{
    if (format->model == MODEL_GREY)
        return TJSAMP_GRAY;
    return format->chroma_shift ? TJSAMP_420 : TJSAMP_444;
}

void jpeg_encoder_done(JpegEncoder *encoder)
{
    if (encoder->handle)
        tjDestroy(encoder->handle);
}

int jpeg_encode(JpegEncoder *encoder, const Image *image, int quality, Buffer *jpeg, Error *error)
{
    const ImageSpec *spec = &image->spec;
    const unsigned char *planes[MAX_PLANES];
    int pitches[MAX_PLANES];
    unsigned long size = tjBufSize(spec->width, spec->height, sampling(spec->format));

    if (!encoder->handle && !(encoder->handle = tjInitCompress()))
        return error_oom(error);

    int r = buffer_reserve(jpeg, size, error);
    if (r < 0)
        return r;

    for (int i = 0; i < MAX_PLANES; i++) {
        planes[i] = image->planes[i].data;
        pitches[i] = (int)image->planes[i].pitch;
    }
    if (tjCompressFromYUVPlanes(encoder->handle, planes, spec->width, pitches, spec->height,
                                sampling(spec->format), &jpeg->data, &size, quality,
                                TJFLAG_NOREALLOC) < 0)
        return error_set(error, -EIO, "%s", tjGetErrorStr());

    jpeg->size = size;
    return 0;
}
