#include "sink/jpeg.h"

#include <errno.h>
#include <math.h>
#include <turbojpeg.h>

#include "cpu/shrink.h"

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
    image_buffer_done(&encoder->shrunk);
}

size_t jpeg_capacity(const ImageSpec *spec)
{
    return tjBufSize(spec->width, spec->height, sampling(spec->format));
}

static ImageSpec fit(const ImageSpec *spec, const StreamSettings *settings)
{
    double across = settings->width ? (double)settings->width / spec->width : 1;
    double down = settings->height ? (double)settings->height / spec->height : 1;
    double scale = MIN(1, MIN(across, down));
    int unit = 1 << spec->format->chroma_shift;
    ImageSpec fitted = *spec;

    fitted.width = MAX((int)lround(spec->width * scale) / unit, 1) * unit;
    fitted.height = MAX((int)lround(spec->height * scale) / unit, 1) * unit;
    return fitted;
}

/* Points `image` at a smaller copy, if the settings ask for one. */
static int shrink(JpegEncoder *encoder, const Image **image, const StreamSettings *settings,
                  Error *error)
{
    ImageSpec spec = fit(&(*image)->spec, settings);

    if (image_spec_equal(&spec, &(*image)->spec))
        return 0;

    int r = image_buffer_ensure(&encoder->shrunk, &heap_memory, &spec, error);
    if (r < 0)
        return r;

    image_shrink(*image, &encoder->shrunk.image);
    *image = &encoder->shrunk.image;
    return 0;
}

int jpeg_encode(JpegEncoder *encoder, const Image *view, const StreamSettings *settings,
                uint8_t *data, size_t *ret_size, Error *error)
{
    const unsigned char *planes[MAX_PLANES];
    int pitches[MAX_PLANES];
    unsigned long size = jpeg_capacity(&view->spec);

    if (!encoder->handle && !(encoder->handle = tjInitCompress()))
        return error_oom(error);

    int r = shrink(encoder, &view, settings, error);
    if (r < 0)
        return r;

    for (int i = 0; i < MAX_PLANES; i++) {
        planes[i] = view->planes[i].data;
        pitches[i] = (int)view->planes[i].pitch;
    }
    if (tjCompressFromYUVPlanes(encoder->handle, planes, view->spec.width, pitches,
                                view->spec.height, sampling(view->spec.format), &data, &size,
                                settings->quality, TJFLAG_NOREALLOC) < 0)
        return error_set(error, -EIO, "%s", tjGetErrorStr());

    *ret_size = size;
    return 0;
}
