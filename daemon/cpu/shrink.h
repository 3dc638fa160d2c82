/* Makes pictures smaller for viewers. */
#pragma once

#include "media/image.h"

/* Each sample of `to` becomes the mean of the area that it covers in `from`. The two have one
 * format, with one sample to a byte in each plane, and `to` is nowhere larger. */
void image_shrink(const Image *from, const Image *to);
