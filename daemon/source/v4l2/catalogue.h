/* The formats, sizes and rates that a camera's driver lists. Asking changes nothing. */
#pragma once

#include "base/video-node.h"
#include "media/format.h"

typedef struct Catalogue {
    int fd;
    enum v4l2_buf_type type; /* single- or multi-planar capture */
} Catalogue;

typedef struct v4l2_frmsize_discrete FrameSize;

typedef struct FourccText {
    char text[sizeof("ABCD_BE")];
} FourccText;

FourccText fourcc_text(uint32_t fourcc);

/* What camchain reads a driver's fourcc as, or NULL. */
const PixelFormat *fourcc_format(uint32_t fourcc);

/* For a node with these capabilities. */
Catalogue catalogue_of(int fd, uint32_t capabilities);

/* Each gives the entry at `index`, or false beyond the last. Emulated formats are left out. */
bool catalogue_format(const Catalogue *catalogue, uint32_t index, uint32_t *ret);
bool catalogue_size(const Catalogue *catalogue, uint32_t fourcc, uint32_t index,
                    struct v4l2_frmsizeenum *ret);
bool catalogue_rate(const Catalogue *catalogue, uint32_t fourcc, FrameSize size, uint32_t index,
                    struct v4l2_frmivalenum *ret);

/* Whether it lists formats, but none that camchain reads. */
bool catalogue_is_exotic(const Catalogue *catalogue);

/* The listed size that differs from `wanted` in the fewest pixels; `wanted` if none is listed. */
FrameSize catalogue_nearest_size(const Catalogue *catalogue, uint32_t fourcc, FrameSize wanted);

/* 0 if no rate is listed. */
double catalogue_top_rate(const Catalogue *catalogue, uint32_t fourcc, FrameSize size);

/* An entry's one size, or the nearest to `wanted` in its range. */
FrameSize frame_size_within(const struct v4l2_frmsizeenum *entry, FrameSize wanted);

static inline bool frame_size_equal(FrameSize a, FrameSize b)
{
    return a.width == b.width && a.height == b.height;
}

/* The pixels that both have. */
double frame_size_overlap(FrameSize a, FrameSize b);
