/* JPEG, PNG and PNM pictures, as GREY or BGR3 frames. */
#pragma once

#include "media/image-buffer.h"

/* For messages. .jpeg and .pnm work too. */
#define IMAGE_ENDINGS ".jpg, .png, .pgm or .ppm"

typedef struct ImageCodec ImageCodec;

/* The codec that a path's ending asks for, in any letter case, or NULL. */
const ImageCodec *image_codec_for_path(const char *path);

/* The format that the codec must be given for a picture that is grey or colour: .pgm holds only
 * grey and .ppm only colour. */
const PixelFormat *image_codec_format(const ImageCodec *codec, bool colour);

/* Writes a GREY or BGR3 image, as image_codec_format() says. */
int image_write(const ImageCodec *codec, const Image *image, FILE *file, Error *error);

/* Reads one picture, whose type is told by its content, from a file or pipe, and turns it upright
 * as its EXIF orientation says. Fails with -EMEDIUMTYPE where the content is no picture at all. The
 * message does not name the file. */
int image_read(FILE *file, HostMemory *memory, ImageBuffer *ret, Error *error);
