/* Every frame of a video file, for `process`. Each failure's message names the file. */
#pragma once

#include "source/settings.h"
#include "video/decoder.h"

/* Zeroed, it is closed. */
typedef struct VideoInput {
    const char *path;
    VideoDecoder decoder;
    Message frame; /* the last; its time counts from the first */
} VideoInput;

/* Of `settings` it takes the matrix, the range and the decoder. */
int video_input_open(VideoInput *input, const char *path, const SourceSettings *settings,
                     HostMemory *pins, Error *error);
void video_input_close(VideoInput *input);

/* Returns 1 and a picture that lasts until the next call, or 0 at the end. */
int video_input_read(VideoInput *input, Image *ret, Error *error);
