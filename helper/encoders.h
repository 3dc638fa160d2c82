/* The H.264 encoders, and the choice among them. All make the constrained baseline profile, which
 * has no B-frames and which every browser takes, over WebRTC too. */
#pragma once

#include "helper/elements.h"
#include "video/jobs.h"

typedef struct Encoder Encoder;

/* The first of the job's kind that encodes a few frames of its size. An Orin Nano lists the
 * Jetson's without having the hardware, so only that tells. `ret_name` says why others were passed
 * over. */
int encoder_choose(const EncodeJob *job, const Encoder **ret, char **ret_name, Error *error);

/* From NV12 in system memory to access units with start codes. */
void builder_append_encoder(Builder *builder, const Encoder *encoder, const EncodeJob *job,
                            int key_frame_interval);

/* For the next buffer that leaves a source pad before the encoder. */
void encoder_request_key_frame(GstPad *pad);

/* Caps for the job's frames. */
GstCaps *encoder_input_caps(const EncodeJob *job);
