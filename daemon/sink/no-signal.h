/* What the sinks show while a camera gives nothing. */
#pragma once

#include "media/image.h"

/* Fills an image of any format and size with dark grey, and the words where they fit. Without
 * `words` it is a backdrop for a camera that only rests. */
int no_signal_draw(const Image *image, bool words, Error *error);
