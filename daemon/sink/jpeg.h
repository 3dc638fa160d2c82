/* Encodes the pictures of PORT_JPEG, whose planes libjpeg-turbo takes as they are. */
#pragma once

#include "base/buffer.h"
#include "media/image.h"

/* Starts zeroed. One thread at a time uses it. */
typedef struct JpegEncoder {
    void *handle;
} JpegEncoder;

void jpeg_encoder_done(JpegEncoder *encoder);

/* Replaces what `jpeg` holds. */
int jpeg_encode(JpegEncoder *encoder, const Image *image, int quality, Buffer *jpeg, Error *error);
