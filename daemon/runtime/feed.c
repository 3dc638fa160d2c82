#include "runtime/feed.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define RETRY_MSEC 500
/* Only opening the device again shows whether its readers have let go of their format. */
#define REFIT_INTERVAL (2 * NSEC_PER_SEC)
/* Readers stop and start again when they change a setting, which should not stop the camera. */
#define LINGER (2 * NSEC_PER_SEC)

void feed_close(Feed *feed)
{
    loopback_free(TAKE_PTR(feed->loopback));
    fitter_free(TAKE_PTR(feed->fitter));
    feed->watched_until = 0;
}

static void fail(Feed *feed, int code, const Error *error)
{
    feed_close(feed);
    retry_device_failed(&feed->retry, code, error, RETRY_MSEC);
}

static void count_readers(Feed *feed)
{
    if (loopback_has_readers(feed->loopback))
        feed->watched_until = NEVER;
    else if (feed->watched_until == NEVER)
        feed->watched_until = now_nsec() + LINGER;
}

static void report_fit(Feed *feed)
{
    const ImageSpec *held = loopback_spec(feed->loopback), *spec = &feed->spec;
    bool was_fitted = feed->misfit.message[0];

    feed->misfit.message[0] = '\0';
    if (feed->fitter)
        error_set(&feed->misfit, -EBUSY,
                  "%s is pinned to %s %dx%d, so the picture is scaled to that; it gets %s %dx%d %s",
                  feed->path, held->format->name, held->width, held->height, spec->format->name,
                  spec->width, spec->height, loopback_release(feed->loopback));

    if (feed->fitter && !was_fitted)
        log_warning("%s", feed->misfit.message);
    else if (!feed->fitter && was_fitted)
        log_info("%s now gets %s %dx%d", feed->path, spec->format->name, spec->width, spec->height);
}

static void reopen(Feed *feed)
{
    Error error;

    feed_close(feed);
    int r = loopback_open(feed->path, &feed->spec, feed->fps, &feed->loopback, &error);
    if (r >= 0 && !image_spec_equal(loopback_spec(feed->loopback), &feed->spec))
        r = fitter_new(&feed->spec, loopback_spec(feed->loopback), &feed->fitter, &error);
    if (r < 0) {
        fail(feed, r, &error);
        return;
    }

    const char *warning = loopback_warning(feed->loopback);
    if (warning && !feed->warned)
        log_warning("%s %s", feed->path, warning);
    feed->warned = warning != NULL;

    feed->retry.due = now_nsec() + REFIT_INTERVAL;
    report_fit(feed);
    count_readers(feed);
}

void feed_configure(Feed *feed, const char *path, const ImageSpec *spec, double fps)
{
    bool same_device = strcmp(feed->path, path) == 0;

    if (feed->loopback && fps != feed->fps)
        loopback_set_rate(feed->loopback, fps);
    feed->fps = fps;
    if (same_device && feed->spec.format && image_spec_equal(&feed->spec, spec))
        return;

    feed_close(feed);
    if (!same_device)
        *feed = (Feed){.fps = fps};
    snprintf(feed->path, sizeof(feed->path), "%s", path);
    feed->spec = *spec;
    if (path[0])
        reopen(feed);
}

bool feed_write(Feed *feed, const ImageBuffer *frame)
{
    Error error;

    if (!feed->loopback)
        return false;

    int r = feed->fitter ? fitter_run(feed->fitter, &frame->image, &frame, &error) : 0;
    if (r >= 0)
        r = loopback_write(feed->loopback, frame, &error);
    if (r < 0) {
        fail(feed, r, &error);
        return false;
    }

    if (retry_succeeded(&feed->retry))
        log_info("now writing to %s", feed->path);
    return true;
}

const char *feed_problem(const Feed *feed)
{
    return retry_problem(&feed->retry) ?: feed->fitter ? feed->misfit.message : NULL;
}

bool feed_is_watched(const Feed *feed)
{
    return now_nsec() < feed->watched_until;
}

int feed_fd(const Feed *feed)
{
    return feed->loopback ? loopback_readers_fd(feed->loopback) : -1;
}

static bool wants_reopening(const Feed *feed)
{
    bool known_readers = feed_fd(feed) >= 0 && feed->watched_until == NEVER;

    return feed->path[0] && (!feed->loopback || (feed->fitter && !known_readers));
}

int64_t feed_deadline(const Feed *feed)
{
    return MIN(wants_reopening(feed) ? feed->retry.due : NEVER,
               feed_is_watched(feed) ? feed->watched_until : NEVER);
}

void feed_dispatch(Feed *feed, short events)
{
    Error error;

    /* A removed device has POLLPRI for good, along with this. */
    if (feed->loopback && (events & POLLHUP)) {
        int r = error_set(&error, -ENODEV, "the loopback device %s has been removed", feed->path);
        fail(feed, r, &error);
    }
    if (feed->loopback && events)
        count_readers(feed);
    if (wants_reopening(feed) && retry_is_due(&feed->retry))
        reopen(feed);
}
