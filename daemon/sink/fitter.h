/* Puts frames into a format and size that readers hold a loopback device to. The picture keeps its
 * shape, between black bars. A stopgap on the CPU, which takes the nearest pixel. */
#pragma once

#include "media/image-buffer.h"

typedef struct Fitter Fitter;

int fitter_new(const ImageSpec *from, const ImageSpec *to, Fitter **ret, Error *error);
void fitter_free(Fitter *fitter);
DEFINE_CLEANUP(Fitter *, fitter_free)

/* The result has tight rows, and lasts until the next call. */
int fitter_run(Fitter *fitter, const Image *image, const ImageBuffer **ret, Error *error);
