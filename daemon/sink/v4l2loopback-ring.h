/* The mapped buffers of a v4l2loopback device. The module neither tells which of them a reader
 * holds nor waits for one, so they are filled in turn, the oldest first, as write() fills them. */
#pragma once

#include "media/image-buffer.h"

typedef struct LoopbackRing LoopbackRing;

/* `fd` has the format of `spec`, and must outlive the result. From 0.14 on it refuses write() after
 * this, even after a failure. */
int loopback_ring_new(int fd, const ImageSpec *spec, LoopbackRing **ret);
void loopback_ring_free(LoopbackRing *ring);
DEFINE_CLEANUP(LoopbackRing *, loopback_ring_free)

/* Pins all buffers or none. `memory` must last until they are unpinned or freed. */
int loopback_ring_pin(LoopbackRing *ring, HostMemory *memory, Error *error);
void loopback_ring_unpin(LoopbackRing *ring);

/* The frame that was last queued; zeroed before the first. */
Image loopback_ring_newest(const LoopbackRing *ring);

/* The buffer for the next frame, for the caller to fill and then queue or abandon. It is zeroed
 * unless another buffer has the newest frame. */
Image loopback_ring_next(const LoopbackRing *ring);

/* Gives that buffer the newest frame again, since a reader that lags can still take it. */
void loopback_ring_abandon(LoopbackRing *ring);

/* Publishes a frame, which is copied unless it lies in that buffer. `time` is as now_nsec(). */
int loopback_ring_queue(LoopbackRing *ring, const Image *image, int64_t time);
