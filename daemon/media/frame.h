/* Frames that are counted, so that any number of threads can hold one without a copy. */
#pragma once

#include <stdatomic.h>

#include "media/image-buffer.h"
#include "media/results.h"

typedef struct FrameStamp {
    int64_t captured; /* as now_nsec() */
    uint64_t sequence;
    uint64_t patches; /* identifies the privacy patches that it has; 0 for none */
    bool filler;      /* it stands in for a camera that gives nothing */

    /* Only where it has been encoded for viewers. */
    uint64_t serial; /* counts a stream's frames, from 1 */
    double time;     /* `captured`, in Unix seconds */
} FrameStamp;

typedef struct Frame Frame;

/* Only its maker writes to it, and only until it is handed on. It is complete by then, so a frame
 * in GPU memory needs no fence. */
struct Frame {
    Image image; /* has no planes where nobody needs the pixels */
    FrameStamp stamp;
    Buffer bytes;         /* its JPEG or its results line; empty for most */
    ResultsCopy *results; /* or NULL */

    atomic_int n_refs;
    /* Called by the last frame_unref(), on that thread: it returns the frame to a pool or driver.
     */
    void (*release)(Frame *frame);
};

/* Both take NULL. */
Frame *frame_ref(Frame *frame);
void frame_unref(Frame *frame);
DEFINE_CLEANUP(Frame *, frame_unref)

/* Frames that are used again, so that none is allocated once enough exist. Any thread may call
 * these. */
typedef struct FramePool FramePool;

/* Returns NULL when out of memory. */
FramePool *frame_pool_new(void);

/* Frames that are still held stay valid. Takes NULL. */
void frame_pool_free(FramePool *pool);
DEFINE_CLEANUP(FramePool *, frame_pool_free)

/* Gives a frame with one reference, a zeroed stamp, empty `bytes` and undefined pixels, in tight
 * rows if those are on the host. Without a `spec` it has no image. It keeps `memory` alive. */
int frame_pool_get(FramePool *pool, ImageMemory *memory, const ImageSpec *spec, Frame **ret,
                   Error *error);

/* What the image of a pool's frame came from. */
ImageMemory *frame_memory(const Frame *frame);

/* Gives a frame of a pool a copy of the results. */
int frame_set_results(Frame *frame, const Results *results, Error *error);
