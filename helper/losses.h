/* Finds the frames that a damaged file has lost. Demuxers and decoders do not report them. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Starts zeroed. */
typedef struct Losses {
    uint64_t n_packets; /* that should each give a frame */
    uint64_t n_frames;
    uint64_t n_regular, n_missing; /* intervals of one period, and further periods in the others */
    int64_t last, longest;         /* the last frame's time, and the longest interval */
} Losses;

/* Counts what goes into the decoder. `losses` must outlive that. */
void losses_watch(Losses *losses, GstElement *decoder);

/* The first has the time 0. `period` is that of the stream's nominal rate. */
void losses_add_frame(Losses *losses, int64_t time, int64_t period);

/* After the end of the stream: -EBADMSG and a description if frames seem to be missing. `duration`
 * is the file's, or 0. */
int losses_check(const Losses *losses, int64_t duration, bool has_sound, Error *error);
