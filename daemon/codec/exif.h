/* The orientation that a camera notes in a picture file. */
#pragma once

#include "media/image-buffer.h"

#define EXIF_UPRIGHT 1

/* EXIF's number for it, 1..8, from a block that starts with its TIFF header. Takes any bytes, and
 * gives EXIF_UPRIGHT where they do not tell. */
int exif_orientation(const uint8_t *data, size_t size);

ImageSpec exif_upright_spec(const ImageSpec *spec, int orientation);

/* Copies a grey, BGR or YU12 picture to one of that spec. */
void exif_turn(const Image *from, const Image *to, int orientation);

/* Replaces a GREY or BGR3 frame by the upright one. A failure leaves it as it was. */
int exif_turn_upright(ImageBuffer *frame, int orientation, Error *error);
