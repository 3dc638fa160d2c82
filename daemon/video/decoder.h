/* Frames from a helper process that does JOB_DECODE. One thread uses it. After a failure it is only
 * good for stopping. */
#pragma once

#include "media/image-buffer.h"
#include "video/helper.h"
#include "video/jobs.h"

/* For messages. */
#define VIDEO_ENDINGS ".mp4, .mkv, .avi or .y4m"

/* GStreamer's first start reads every plug-in. */
#define GSTREAMER_START_SEC 60

/* Zeroed, it is not running. */
typedef struct VideoDecoder {
    Helper helper;
    HostMemory *pins;
    bool has_loaded; /* GStreamer */

    /* Of the frames to come. The spec has no format until that is known. */
    ImageSpec spec;
    VideoFormat format;

    Image pictures[DECODER_PICTURES];
    uint64_t ids[DECODER_PICTURES];
} VideoDecoder;

/* Whether the path ends as the name of a video file does. */
bool video_file_is_named(const char *path);

/* Pictures are page-locked where `pins` can do that, which may be NULL and must outlive it. */
int video_decoder_start(VideoDecoder *decoder, const DecodeJob *job, HostMemory *pins,
                        Error *error);
void video_decoder_stop(VideoDecoder *decoder, int grace_msec);

/* Lets frames come, once `spec` is known. */
int video_decoder_play(VideoDecoder *decoder, Error *error);

/* Takes a message that comes within the time, and returns 1, or else 0. The picture of a
 * MESSAGE_FRAME is the caller's until it releases it. */
int video_decoder_receive(VideoDecoder *decoder, int timeout_msec, Message *ret, Error *error);

static inline const Image *video_decoder_picture(const VideoDecoder *decoder, uint64_t id)
{
    return &decoder->pictures[id % DECODER_PICTURES];
}

/* A failure shows at the next message. */
void video_decoder_release(VideoDecoder *decoder, uint64_t id);

/* Does the job as DECODE_CHECK, and waits for the answer. */
int video_decoder_check(const DecodeJob *job, Error *error);
