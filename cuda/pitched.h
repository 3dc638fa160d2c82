/* Pictures in GPU memory. They are Image views too, with addresses that only the GPU can follow. */
#pragma once

#include "cuda/device/arguments.h"
#include "cuda/driver.h"
#include "media/image.h"

/* Fresh memory tends to be zero, which would hide a pixel that no kernel wrote. */
#define POISON 0xa5
/* Of a kernel, in bytes. */
#define WIDEST_ACCESS 16

/* Gives each plane its own allocation and pitch. On failure, pitched_free() is still due. */
int pitched_allocate(Image *image, const ImageSpec *spec, CUstream stream, Error *error);

/* Takes a zeroed or half-allocated image too. */
void pitched_free(Image *image);

/* Queue a copy of the picture's rows begin..end-1, with the pitch of each side. Where two rows
 * share their chroma, both bounds are even. Either takes a source's frame that is on the GPU as
 * the first image. */
int pitched_upload(const Image *host, const Image *device, int begin, int end, CUstream stream,
                   Error *error);
int pitched_download(const Image *device, const Image *host, int begin, int end, CUstream stream,
                     Error *error);

/* As a kernel takes it. */
DeviceImage device_image(const Image *image);
