/* Encodes the pictures of PORT_JPEG where they lie: on the GPU, or with libjpeg-turbo. Both ways
 * give the same pixels. */
#pragma once

#include "compiler/backend.h"
#include "media/frame.h"

/* Starts zeroed. One thread at a time uses it. */
typedef struct JpegEncoder {
    void *handle;
    Backend *backend; /* of `device` */
    DeviceEncoder *device;
} JpegEncoder;

void jpeg_encoder_done(JpegEncoder *encoder);

/* Replaces what `jpeg` holds. A frame on the GPU is from a pool of a back end's `link_images`. */
int jpeg_encode(JpegEncoder *encoder, const Frame *frame, int quality, Buffer *jpeg, Error *error);
