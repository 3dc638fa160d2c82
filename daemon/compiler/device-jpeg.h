/* JPEG on the GPU, as code that sees no CUDA takes it. One thread at a time uses an encoder or a
 * decoder. Each sleeps until its work is done, and allocates only for a picture of a new spec or
 * for more compressed bytes than ever before. -ENOTRECOVERABLE means that the GPU context is lost.
 */
#pragma once

#include "base/buffer.h"
#include "codec/jpeg-walk.h"

typedef struct DeviceEncoder DeviceEncoder;
struct DeviceEncoder {
    /* Takes a picture of PORT_JPEG in PLACE_PITCHED. Replaces what `jpeg` holds by a file with the
     * pixels that libjpeg-turbo would give it. */
    int (*encode)(DeviceEncoder *encoder, const Image *image, int quality, Buffer *jpeg,
                  Error *error);
    void (*free)(DeviceEncoder *encoder);
};

enum {
    DECODE_REFUSED, /* left to jpeg_decode(): an unusual frame, and any that it might drop */
    DECODE_DONE,
    DECODE_FILLER, /* done, and there was filler before a marker */
};

typedef struct DeviceDecoder DeviceDecoder;
struct DeviceDecoder {
    /* Takes what jpeg_complete() has made of a frame that passed jpeg_check(). `image` is in
     * PLACE_PITCHED and has `layout->spec`. Returns one of the above, and unless it refuses,
     * `image` has libjpeg-turbo's planes. With NULL for that, it only looks for damage. */
    int (*decode)(DeviceDecoder *decoder, const uint8_t *data, const JpegLayout *layout,
                  const Image *image, Error *error);
    void (*free)(DeviceDecoder *decoder);
};

static inline void device_encoder_free(DeviceEncoder *encoder)
{
    if (encoder)
        encoder->free(encoder);
}

static inline void device_decoder_free(DeviceDecoder *decoder)
{
    if (decoder)
        decoder->free(decoder);
}

DEFINE_CLEANUP(DeviceEncoder *, device_encoder_free)
DEFINE_CLEANUP(DeviceDecoder *, device_decoder_free)
