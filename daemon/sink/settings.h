#pragma once

#include <limits.h>

#include "media/format.h"
#include "video/jobs.h"

typedef enum LoopbackMethod {
    LOOPBACK_AUTO,   /* mapped buffers, which the back end fills where that tears no more frames */
    LOOPBACK_DIRECT, /* the same, whatever that does to slow readers */
    LOOPBACK_WRITE,
} LoopbackMethod;

typedef struct LoopbackSettings {
    char device[PATH_MAX]; /* empty where the camera has no loopback */
    const PixelFormat *format;
    LoopbackMethod method;
} LoopbackSettings;

/* A picture file that is replaced, atomically, with the newest result. */
typedef struct SnapshotSettings {
    char file[PATH_MAX]; /* empty where the camera has no snapshot */
    double interval;     /* seconds */
} SnapshotSettings;

/* MP4 files of the result. */
typedef struct RecordSettings {
    char folder[PATH_MAX]; /* empty where the camera does not record */
    bool continuous;       /* or else only clips */
    double before, after;  /* seconds around a clip's event */
    double max_days;       /* 0 sets no limit */
    double max_gb;         /* 0 goes by the size of the disk */
} RecordSettings;

/* How a camera's views are encoded for viewers, and its result for recordings. */
typedef struct StreamSettings {
    bool served; /* whether the config has an HTTP server */
    int quality;
    int width, height; /* a box that the picture is shrunk to fit; 0 sets no bound */
    int bitrate;       /* of H.264, in kbit/s; 0 goes by the size */
    EncoderKind encoder;
} StreamSettings;
