/* Reads YUV4MPEG2. GStreamer's own reader knows neither its range nor its grey and deep formats. */
#pragma once

#include <gst/video/video.h>

#include "base/error.h"

/* Zeroed, it is closed. */
typedef struct Y4mFile {
    FILE *file;
    GstVideoInfo layout;
    GstCaps *caps;
    int64_t duration; /* or 0 */
} Y4mFile;

int y4m_open(Y4mFile *y4m, const char *path, Error *error);
void y4m_close(Y4mFile *y4m);

/* Returns 1 and a frame without a time. -ENODATA is the end. */
int y4m_read(Y4mFile *y4m, GstSample **ret, Error *error);
