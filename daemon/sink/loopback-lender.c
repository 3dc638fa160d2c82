#include "sink/loopback-lender.h"

#include "base/clock.h"
#include "base/log.h"

/* The quickest of fewer copies may have been held up too. */
#define MIN_COPIES 16

/* A frame that was not queued may be half written, or lack a new privacy patch. */
static void take_back(Frame *frame)
{
    LoopbackLender *lender = CONTAINER_OF(frame, LoopbackLender, frame);

    if (lender->is_lent)
        loopback_ring_abandon(lender->ring);
    lender->is_lent = false;
}

void loopback_lender_init(LoopbackLender *lender, LoopbackRing *ring, const char *path)
{
    *lender = (LoopbackLender){.ring = ring,
                               .path = path,
                               .frame.release = take_back,
                               .chain_nsec = NEVER,
                               .copy_nsec = NEVER};
}

void loopback_lender_release(LoopbackLender *lender)
{
    if (lender->backend)
        loopback_ring_unpin(lender->ring);
    backend_unref(TAKE_PTR(lender->backend));
}

static void adopt_backend(LoopbackLender *lender, Backend *backend)
{
    HostMemory *memory = backend->output_memory;
    Error error;

    loopback_lender_release(lender);
    lender->backend = backend_ref(backend);

    /* A Jetson Nano or TX downloads into ordinary memory in any case. */
    lender->downloads = backend->new_stream && !memory->pinned;
    if (!memory->pin)
        return;

    lender->downloads = loopback_ring_pin(lender->ring, memory, &error) >= 0;
    if (!lender->downloads)
        log_info("the GPU cannot register the buffers of %s, which costs a copy of each frame: %s",
                 lender->path, error.message);
}

Frame *loopback_lender_get(LoopbackLender *lender, Backend *backend, bool regardless,
                           bool *ret_hurried)
{
    if (backend != lender->backend)
        adopt_backend(lender, backend);

    Image next = loopback_ring_next(lender->ring);
    bool is_quick = lender->n_copies == MIN_COPIES && lender->chain_nsec <= lender->copy_nsec;
    bool stores = !backend->output_memory->pinned && (regardless || is_quick);

    lender->asked = now_nsec();
    if (!image_exists(&next) || !(lender->downloads || stores))
        return NULL;

    /* A GPU's time may include a download, which storing in place would spare. */
    *ret_hurried = !regardless && lender->chain_nsec / 2 > lender->copy_nsec;
    lender->frame.image = next;
    lender->is_lent = true;
    return frame_ref(&lender->frame);
}

int loopback_lender_queue(LoopbackLender *lender, const Frame *frame, int64_t time, Error *error)
{
    int64_t began = now_nsec();

    if (lender->asked)
        lender->chain_nsec = began - lender->asked;
    lender->asked = 0;
    lender->is_lent = false;

    int r = loopback_ring_queue(lender->ring, &frame->image, time);
    if (r < 0)
        return error_set_errno(error, r, "cannot queue a frame on %s", lender->path);

    if (frame != &lender->frame) {
        int64_t took = now_nsec() - began;

        lender->copy_nsec = MIN(took, lender->copy_nsec);
        lender->n_copies += lender->n_copies < MIN_COPIES;
    }
    return 0;
}
