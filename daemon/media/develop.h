/* How raw samples become levels: (sample - black) / (white - black), times the channel's gain, to
 * the power of 1 / gamma. It applies to the formats of format_is_raw() alone. */
#pragma once

#include "base/option.h"
#include "media/image.h"

/* Zeroed, it spreads the format's whole range evenly over the levels. */
typedef struct Develop {
    Reals shift;        /* one whole number, in place of the spec's */
    Reals black, white; /* one number, after the shift, and 0..1 for floats; or "auto" */
    Reals gains;        /* of B, G and R, or "auto" */
    double gamma;       /* 0 stands for 1 */
    bool mono;          /* a mosaic is read as grey */

    int black_line, white_line; /* in the config file, or 0 */
} Develop;

bool develop_is_set(const Develop *develop);

/* The bits that are dropped from each sample, and the highest sample that is left. */
int develop_shift(const Develop *develop, const ImageSpec *spec);
int develop_ceiling(const Develop *develop, const ImageSpec *spec);

/* Black and white as samples. For "auto", they are 0 and the ceiling. */
double develop_black(const Develop *develop, const ImageSpec *spec);
double develop_white(const Develop *develop, const ImageSpec *spec);

/* Refuses settings that leave no range in this format, and blames their line. */
int develop_check(const Develop *develop, const ImageSpec *spec, Error *error);
