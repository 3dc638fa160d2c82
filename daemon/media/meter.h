/* A light meter for raw frames. It reads a fixed grid of a few thousand places on the processor,
 * so its cost does not grow with the frame, and both back ends get the same reading. */
#pragma once

#include "media/develop.h"

/* In samples, after the shift. */
typedef struct Metering {
    double means[3]; /* of B, G and R where none is clipped, and at least black; equal for grey */
    double mean;     /* of all samples */
    int low, high;   /* a thousandth of the samples lie beyond each */
    double clipped;  /* the share of samples at the ceiling, 0..1 */
    bool overflows;  /* some sample is above the ceiling, so the shift is too small */
    bool truncates;  /* the shift drops bits that are neither zeros nor copies of the top ones */
} Metering;

/* For an image of a raw format, in host memory. */
Metering meter_read(const Image *image, const Develop *develop);

/* The shift at which the samples lie in their words. It is the present one unless the image
 * contradicts that, and -1 if the image contradicts every shift. */
int meter_find_shift(const Image *image, const Develop *develop);
