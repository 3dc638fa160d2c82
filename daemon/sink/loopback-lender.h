/* Lends a loopback device's next buffer to the back end, which then stores the result there.
 *
 * A reader that lags can take a buffer while it is being filled, so the longer that lasts, the more
 * frames it sees torn. A GPU's download is as quick as a copy, but a pass that stores there takes
 * as long as it runs. So it does that only while the chain is quick, or while nobody reads. */
#pragma once

#include "compiler/backend.h"
#include "media/frame.h"
#include "sink/v4l2loopback-ring.h"

typedef struct LoopbackLender {
    LoopbackRing *ring;
    const char *path;

    Frame frame;
    bool is_lent; /* and not yet queued */

    Backend *backend; /* that it last lent to, or NULL */
    bool downloads;   /* whether that is a GPU which copies straight into the buffers */

    int64_t asked;                 /* when the back end began its frame, or 0 */
    unsigned n_copies;             /* that have been timed */
    int64_t chain_nsec, copy_nsec; /* of the last frame, and of the quickest copy */
} LoopbackLender;

/* `ring` and `path` must last until loopback_lender_release(). */
void loopback_lender_init(LoopbackLender *lender, LoopbackRing *ring, const char *path);

/* Lets go of the back end. Takes a zeroed lender too. */
void loopback_lender_release(LoopbackLender *lender);

/* As SinkOps.lend. With `regardless`, torn frames are no concern. */
Frame *loopback_lender_get(LoopbackLender *lender, Backend *backend, bool regardless,
                           bool *ret_hurried);

/* Publishes that frame, or a copy of any other, with the timestamp `time`. */
int loopback_lender_queue(LoopbackLender *lender, const Frame *frame, int64_t time, Error *error);
