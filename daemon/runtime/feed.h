/* Keeps a loopback device fed: opens it when it turns up, follows a format that readers hold it to,
 * and knows whether anybody reads. Failures are logged and retried here. */
#pragma once

#include <limits.h>

#include "base/retry.h"
#include "sink/fitter.h"
#include "sink/loopback.h"

/* Zeroed, it feeds nothing. */
typedef struct Feed {
    char path[PATH_MAX];
    ImageSpec spec;
    double fps;

    Loopback *loopback;
    Fitter *fitter; /* while the device is held to another format */
    Retry retry;
    int64_t watched_until;
    bool warned;
    Error misfit; /* why there is a fitter; may be empty */
} Feed;

/* Says where frames go and what they are. An empty path is nowhere. The device is opened anew only
 * where the path or the frames change. */
void feed_configure(Feed *feed, const char *path, const ImageSpec *spec, double fps);

/* Returns whether the device took the frame. */
bool feed_write(Feed *feed, const ImageBuffer *frame);

/* Why the device does not get the frames as they are, or NULL. */
const char *feed_problem(const Feed *feed);

/* Whether somebody reads, did a moment ago, or might without our knowing. */
bool feed_is_watched(const Feed *feed);

/* feed_dispatch() is due when the descriptor, which may be -1, has POLLPRI, and at the deadline.
 * `events` is what poll() gave for it. */
int feed_fd(const Feed *feed);
int64_t feed_deadline(const Feed *feed);
void feed_dispatch(Feed *feed, short events);

void feed_close(Feed *feed);
