/* The formats, sizes and rates that a camera offers. */
#pragma once

#include <stdio.h>

#include "media/image.h"
#include "source/v4l2/catalogue.h"

#define LINE_WIDTH 96

/* Zero where the camera does not say. */
typedef struct Mode {
    ImageSpec spec;
    double fps;
} Mode;

/* A good mode to start with: colour, fluid, and as large as possible up to Full HD. With
 * `converted`, it is one that libv4l2 makes. */
Mode modes_choose(const Catalogue *camera, bool converted);

/* Formats with the same sizes and rates share an entry. */
int modes_print(const Catalogue *camera, FILE *file);
