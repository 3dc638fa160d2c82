#include "sink/jpeg.h"

#include <errno.h>
#include <turbojpeg.h>

static int sampling(const PixelFormat *format)
{
    if (format->model == MODEL_GREY)
        return TJSAMP_GRAY;
    return format->chroma_shift ? TJSAMP_420 : TJSAMP_444;
}

static void leave_gpu(JpegEncoder *encoder)
{
    device_encoder_free(TAKE_PTR(encoder->device));
    backend_unref(TAKE_PTR(encoder->backend));
}

void jpeg_encoder_done(JpegEncoder *encoder)
{
    leave_gpu(encoder);
    if (encoder->handle)
        tjDestroy(encoder->handle);
}

static int encode_on_gpu(JpegEncoder *encoder, const Frame *frame, int quality, Buffer *jpeg,
                         Error *error)
{
    Backend *backend = CONTAINER_OF(frame_memory(frame), Backend, link_images);

    if (encoder->backend != backend) {
        leave_gpu(encoder);

        int r = backend->new_encoder(backend, &encoder->device, error);
        if (r < 0)
            return r;
        encoder->backend = backend_ref(backend);
    }
    return encoder->device->encode(encoder->device, &frame->image, quality, jpeg, error);
}

static int encode_on_cpu(JpegEncoder *encoder, const Image *image, int quality, Buffer *jpeg,
                         Error *error)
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
                                TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT) < 0)
        return error_set(error, -EIO, "%s", tjGetErrorStr());

    jpeg->size = size;
    return 0;
}

int jpeg_encode(JpegEncoder *encoder, const Frame *frame, int quality, Buffer *jpeg, Error *error)
{
    if (frame->image.place != PLACE_HOST)
        return encode_on_gpu(encoder, frame, quality, jpeg, error);

    /* A filler is on the host whichever back end runs. */
    if (!frame->stamp.filler)
        leave_gpu(encoder);
    return encode_on_cpu(encoder, &frame->image, quality, jpeg, error);
}
