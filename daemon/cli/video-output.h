/* A video file that `process` writes: H.264 through a helper process, or Y4M by itself. Each
 * failure's message names the file. */
#pragma once

#include "cli/named-file.h"
#include "media/image-buffer.h"
#include "video/helper.h"
#include "video/jobs.h"

/* Zeroed, it is closed. */
typedef struct VideoOutput {
    const NamedFile *named;
    Container container;
    Helper helper;
    Image picture; /* for the caller to fill, as PORT_VIDEO does */
    char encoder[512];
    Buffer row;
} VideoOutput;

/* By the path's ending; CONTAINER_NONE where that is no video's that camchain writes. */
Container video_output_container(const char *path);

/* Makes `picture`, or checks that it has this spec. */
int video_output_prepare(VideoOutput *output, const ImageSpec *spec, HostMemory *pins,
                         Error *error);

/* `job` needs no size, and its bitrate may be 0. `named` must outlive the output. */
int video_output_start(VideoOutput *output, const NamedFile *named, WriteJob job, Error *error);

/* Adds `picture`, which is the caller's again afterwards. */
int video_output_write(VideoOutput *output, int64_t time, Error *error);

/* Waits until the file is complete. Takes one that has not started too. */
int video_output_finish(VideoOutput *output, Error *error);
void video_output_close(VideoOutput *output);
