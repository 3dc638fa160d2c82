#pragma once

#include <gst/video/video.h>

#include "media/image-buffer.h"

/* The size of the row that yuv_to_bgr() works in. */
size_t yuv_row_size(const GstVideoInfo *layout);

/* Converts any YUV format by the colorimetry of `layout`. GStreamer's own converter is several
 * levels too dark. */
void yuv_to_bgr(const GstVideoFrame *frame, const GstVideoInfo *layout, void *row, const Plane *to);
