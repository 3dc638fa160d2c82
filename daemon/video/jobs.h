/* What the helper can be asked to do. Each job has a name, and a struct for MESSAGE_JOB. */
#pragma once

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
