/* From GStreamer's frames, with their own strides, to upright pictures in a format of camchain's.
 */
#pragma once

#include <gst/video/video.h>

#include "helper/input.h"
#include "media/image-buffer.h"

/* Starts zeroed. */
typedef struct Conversion {
    GstCaps *caps;
    int orientation;
    GstVideoInfo from, to;
    GstVideoConverter *converter; /* NULL where the rows are only copied, or YUV becomes BGR */
    void *row;                    /* for the latter */
    ImageBuffer unturned;
    ImageSpec spec; /* of the result */
} Conversion;

/* Prepares for the sample. Returns 1 where it differs from the last, and 0 where not. */
int conversion_follow(Conversion *conversion, const Input *input, GstSample *sample, Error *error);

int conversion_run(Conversion *conversion, GstSample *sample, const Image *result, Error *error);
