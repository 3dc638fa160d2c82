/* Encodes a plan's views, whose planes libjpeg-turbo takes as they are. */
#pragma once

#include "media/image-buffer.h"
#include "sink/settings.h"

/* Starts zeroed. One thread at a time uses it. */
typedef struct JpegEncoder {
    void *handle;
    ImageBuffer shrunk;
} JpegEncoder;

void jpeg_encoder_done(JpegEncoder *encoder);

/* The most bytes that a view can take. */
size_t jpeg_capacity(const ImageSpec *spec);

/* `data` has room for jpeg_capacity(). */
int jpeg_encode(JpegEncoder *encoder, const Image *view, const StreamSettings *settings,
                uint8_t *data, size_t *ret_size, Error *error);
