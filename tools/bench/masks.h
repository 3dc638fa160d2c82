/* The masks on which the blobs step is timed. */
#pragma once

#include "media/image.h"

/* Draws the mask that a name such as "blobs-spiral" stands for. Returns false for other names. */
bool mask_draw(const char *name, const Image *image);
