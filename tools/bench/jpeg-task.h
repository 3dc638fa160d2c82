/* Encoding or decoding a clip, and the one way in which each side's work is checked and timed.
 * These functions end the program where they fail. */
#pragma once

#include "base/bytes.h"
#include "compiler/backend.h"

#define JPEG_TASK_QUALITY 80
#define JPEG_TASK_MAX_FRAMES 8

typedef struct TaskFrame {
    Bytes jpeg;           /* in ordinary memory; a decoder's input */
    Image device;         /* an encoder's input, or a decoder's output */
    ImageBuffer expected; /* the pixels of the result, where libjpeg-turbo does the work */
    size_t expected_size; /* of that JPEG */
} TaskFrame;

/* Its user sets the first three, and zeroes the rest. */
typedef struct JpegTask {
    Backend *backend;
    DeviceStream *stream;
    bool encodes;
    Bytes file;
    int n_frames;
    TaskFrame frames[JPEG_TASK_MAX_FRAMES];
} JpegTask;

/* Does one frame to its end, or returns false. An encoder gives its file in host memory, which
 * lasts until the next call. */
typedef bool Coder(void *context, const TaskFrame *frame, Bytes *ret);

typedef struct Trial {
    bool works; /* or else the rest is zero */
    double usec, processor_usec;
    bool exact;       /* it gives libjpeg-turbo's pixels */
    double agreement; /* the share of samples near those; 0 for a JPEG of a very different size */
    size_t jpeg_size;
} Trial;

/* The file holds JPEGs of one size and sampling. An encoder gets their pixels. */
void jpeg_task_load(JpegTask *task, const char *path);
void jpeg_task_done(JpegTask *task);

/* Checks the result for each frame, and then times the frames in turn. */
Trial jpeg_task_try(const JpegTask *task, Coder *coder, void *context);

/* Prints its times, as "NAME" and "NAME processor". */
void trial_print(const Trial *trial, const char *name);
