/* False colours. */
#pragma once

#include "media/image.h"

extern const char *const colormap_names[];

/* Fills three rows, B, G and R, of 256 levels. `map` is an index into the names. */
void colormap_fill(int map, const Plane *plane);
