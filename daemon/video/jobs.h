/* What the helper can be asked to do. Each job has a name, and a struct for MESSAGE_JOB. */
#pragma once

#include <limits.h>

#include "media/image.h"

/* In the order in which ENCODER_AUTO tries them. */
#define ALL_ENCODERS(X)                                                                            \
    X(JETSON, "jetson") X(NVENC, "nvenc") X(VA, "va") X(X264, "x264") X(OPENH264, "openh264")

#define ENCODER_CONSTANT(id, name) ENCODER_##id,
#define ENCODER_NAME(id, name) name,

typedef enum EncoderKind {
    ENCODER_AUTO,
    ALL_ENCODERS(ENCODER_CONSTANT)
} EncoderKind;

/* For an array that goes by EncoderKind. */
#define ENCODER_NAMES "auto", ALL_ENCODERS(ENCODER_NAME)

/* Takes frames of PORT_VIDEO, and gives a packet for each, in order and with its frame's time. */
#define JOB_ENCODE "encode"

typedef struct EncodeJob {
    int width, height;
    int millifps; /* the expected rate, in frames per 1000 s */
    int bitrate;  /* the most, in kbit/s */
    EncoderKind kind;
} EncodeJob;

/* Says MESSAGE_READY once GStreamer has loaded, and MESSAGE_FORMAT at its first frame. After
 * MESSAGE_START it lends frames, in the layout of media/shared-image.h. No message has a password.
 */
#define JOB_DECODE "decode"

/* A picture's id, modulo this, is its place. A new one there replaces one that has been released.
 */
#define DECODER_PICTURES 4

typedef enum InputKind {
    INPUT_FILE,
    INPUT_URL,
    INPUT_CSI,
    INPUT_PIPELINE,
} InputKind;

typedef enum DecodeMode {
    DECODE_LIVE,  /* as a camera, with times as now_nsec(); a file plays in a loop */
    DECODE_ALL,   /* every frame, with times from 0, and then MESSAGE_END */
    DECODE_CHECK, /* only MESSAGE_END, or the failure that can be found without a camera */
} DecodeMode;

/* Zero leaves a value to the stream. */
typedef struct DecodeJob {
    InputKind kind;
    DecodeMode mode;
    char location[PATH_MAX];    /* the path, URL or pipeline */
    char credentials[PATH_MAX]; /* the path of a file with USER:PASSWORD */
    int sensor, width, height;  /* of INPUT_CSI */
    double fps;                 /* of that, or of a file */
    ColorMatrix matrix;
    ColorRange range;
    bool software_only;
} DecodeJob;

typedef struct VideoFormat {
    uint32_t fourcc;
    int width, height;
    ColorMatrix matrix;
    ColorRange range;
    double fps;       /* or 0 */
    int64_t duration; /* of a file, in nanoseconds, or 0 */
    char decoder[48]; /* the element's name; may be empty */
} VideoFormat;

/* Writes H.264 to the file that comes with MESSAGE_START. It answers that with MESSAGE_READY, each
 * frame of PORT_VIDEO with MESSAGE_RELEASE, and MESSAGE_END with the same once the file is whole.
 */
#define JOB_WRITE "write"

typedef enum Container {
    CONTAINER_NONE,
    CONTAINER_MP4,
    CONTAINER_MKV,
    CONTAINER_AVI,
    CONTAINER_Y4M, /* needs no helper */
} Container;

typedef struct WriteJob {
    EncodeJob video;
    Container container;
} WriteJob;
