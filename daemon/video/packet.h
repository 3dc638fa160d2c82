/* An encoded frame. It is counted and never changes, so any number of threads can hold it. */
#pragma once

#include "codec/h264.h"
#include "media/frame.h"

typedef struct Packet {
    atomic_int n_refs;
    FrameStamp stamp; /* of its frame, with `time` */
    int64_t time;     /* `stamp.captured`, moved on where that is no later than the last packet's */
    int64_t interval; /* that is expected until the next */
    bool is_key;
    H264Format format;
    size_t size;
    uint8_t data[]; /* an MP4 sample */
} Packet;

/* Both take NULL. */
static inline Packet *packet_ref(Packet *packet)
{
    if (packet)
        atomic_fetch_add(&packet->n_refs, 1);
    return packet;
}

static inline void packet_unref(Packet *packet)
{
    if (packet && atomic_fetch_sub(&packet->n_refs, 1) == 1)
        free(packet);
}

DEFINE_CLEANUP(Packet *, packet_unref)
