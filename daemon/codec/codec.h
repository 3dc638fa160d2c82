/* What codec/file.c needs from each type of picture file. */
#pragma once

#include "base/bytes.h"
#include "media/image-buffer.h"

/* The most bytes that `recognizes` needs. */
#define SIGNATURE_SIZE 8

typedef struct PictureType {
    bool (*recognizes)(const uint8_t *data, size_t size);

    /* Sets the width and height from a file's start, if that tells them. They may be out of range.
     */
    void (*measure)(const Bytes *start, ImageSpec *spec);

    /* Decodes the first picture, upright, into a zeroed frame, which the caller releases even after
     * a failure, and says how many bytes the picture took up. */
    int (*decode)(const Bytes *file, HostMemory *memory, ImageBuffer *frame, size_t *ret_used,
                  Error *error);

    /* Takes GREY or BGR3. Leaves it to the caller to notice a failed write. */
    int (*encode)(const Image *image, FILE *file, Error *error);
} PictureType;

extern const PictureType picture_jpeg, picture_png, picture_pnm;
