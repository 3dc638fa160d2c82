/* Where a DecodeJob's frames come from, as raw video in system memory. */
#pragma once

#include <stdio.h>

#include "helper/elements.h"
#include "helper/losses.h"
#include "helper/y4m.h"
#include "video/jobs.h"

/* It must not move while it is open. GStreamer's threads set its fields before the frame or the
 * error that they concern. */
typedef struct Input {
    const DecodeJob *job;
    bool software_only;

    Y4mFile y4m; /* in place of a pipeline */
    Builder builder;
    GstElement *sink, *decodebin;

    bool is_live;    /* frames come at their own pace, and only the newest is kept */
    bool has_clock;  /* their times are those of capture */
    int n_arrived;   /* atomic */
    guint n_damaged; /* atomic; the user takes them away */
    int orientation; /* as EXIF has it */
    int has_video;   /* atomic */
    bool has_rtsp_stream, is_multipart;
    GstElement *decoder; /* or NULL */
    bool decoder_is_hardware;
    Losses losses;             /* only for DECODE_ALL */
    char *undecodable, *other; /* the media types of what is not shown: video, and anything else */
} Input;

/* Builds the pipeline, and touches no camera. On failure, the close is still due. */
int input_open(Input *input, const DecodeJob *job, bool software_only, Error *error);
int input_play(Input *input, Error *error);
void input_close(Input *input);

/* Returns 1 and a frame that comes within the time, or else 0. -ENODATA is the end. */
int input_pull(Input *input, GstClockTime timeout, GstSample **ret, Error *error);

/* In nanoseconds, or 0 where it is not known. */
int64_t input_duration(const Input *input);
