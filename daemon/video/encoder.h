/* An H.264 encoder in a helper process, for frames of one size. One thread uses it. After a failure
 * it is only good for stopping. */
#pragma once

#include "video/helper.h"
#include "video/jobs.h"
#include "video/packet.h"

/* More would only add delay where the encoder is too slow. */
#define MAX_LENT_FRAMES 3
/* An encoder may trail by a few frames, or drop some to keep its rate. */
#define MAX_AWAITED_PACKETS 32

typedef struct AwaitedPacket {
    FrameStamp stamp;
    int64_t time;
} AwaitedPacket;

/* Zeroed, it is not running. */
typedef struct VideoEncoder {
    Helper helper;
    EncodeJob job;
    char name[512]; /* for people; empty until it is ready */
    int64_t heard;  /* when it last gave something, or had nothing to do */
    int64_t first_time, last_time;
    H264Format format;

    Frame *lent[MAX_LENT_FRAMES];
    int n_lent;
    AwaitedPacket awaited[MAX_AWAITED_PACKETS];
    int n_awaited;
} VideoEncoder;

int video_encoder_start(VideoEncoder *encoder, const EncodeJob *job, Error *error);
void video_encoder_stop(VideoEncoder *encoder);

static inline bool video_encoder_has_room(const VideoEncoder *encoder)
{
    return encoder->name[0] && encoder->n_lent < MAX_LENT_FRAMES;
}

/* The frame's image is one of media/shared-image.h. Its packet gets `stamp`. */
int video_encoder_put(VideoEncoder *encoder, Frame *frame, const FrameStamp *stamp, bool as_key,
                      Error *error);

/* When it counts as hung, unless its helper's descriptor becomes readable. */
int64_t video_encoder_deadline(const VideoEncoder *encoder);

/* Takes one message, if `readable`. `ret` may get a packet, and is otherwise left alone. */
int video_encoder_dispatch(VideoEncoder *encoder, bool readable, Packet **ret, Error *error);
