#include "runtime/tap.h"

#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

/* One is being filled, and the rest serve a reader whose own frames are slower to arrive. */
#define N_FRAMES 5
/* A camera that is more frames behind than this is gone, and not worth waiting for. */
#define MAX_FRAMES_BEHIND 3

struct Tap {
    LIST_ENTRY(Tap) link;
    char camera[NAME_SIZE];
    const PixelFormat *format;
    int n_users, n_readers; /* the first counts the second too */
    pthread_cond_t published;
    int64_t newest, interval; /* of the captures; 0 until known */
    TapFrame frames[N_FRAMES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Tap) taps;
static LIST_HEAD(, TapListener) listeners;

void tap_listen(TapListener *listener)
{
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&listeners, listener, link);
    pthread_mutex_unlock(&lock);
}

void tap_stop_listening(TapListener *listener)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(listener, link);
    pthread_mutex_unlock(&lock);
}

static void add_readers(Tap *tap, int count)
{
    const TapListener *listener;

    tap->n_readers += count;
    LIST_FOREACH (listener, &listeners, link)
        if (strcmp(listener->camera, tap->camera) == 0)
            eventfd_write(listener->fd, 1);
}

bool tap_is_of(const Tap *tap, const char *camera, const PixelFormat *format)
{
    return tap->format == format && strcmp(tap->camera, camera) == 0;
}

static Tap *use(const char *camera, const PixelFormat *format)
{
    Tap *tap;

    LIST_FOREACH (tap, &taps, link)
        if (tap_is_of(tap, camera, format)) {
            tap->n_users++;
            return tap;
        }
    return NULL;
}

static Tap *add(const char *camera, const PixelFormat *format)
{
    pthread_condattr_t attributes;

    Tap *tap = malloc(sizeof(*tap));
    if (!tap)
        return NULL;

    *tap = (Tap){.format = format, .n_users = 1};
    snprintf(tap->camera, sizeof(tap->camera), "%s", camera);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&tap->published, &attributes);
    pthread_condattr_destroy(&attributes);
    LIST_INSERT_HEAD(&taps, tap, link);
    return tap;
}

Tap *tap_subscribe(const char *camera, const PixelFormat *format)
{
    pthread_mutex_lock(&lock);
    Tap *tap = use(camera, format) ?: add(camera, format);
    if (tap)
        add_readers(tap, 1);
    pthread_mutex_unlock(&lock);
    return tap;
}

void tap_unsubscribe(Tap *tap)
{
    if (!tap)
        return;

    pthread_mutex_lock(&lock);
    add_readers(tap, -1);
    pthread_mutex_unlock(&lock);
    tap_close(tap);
}

/* By the camera's pace so far. */
static bool expects_nearer(const Tap *tap, int64_t time, int64_t tolerance)
{
    int64_t behind = time - tap->newest;

    return behind > tap->interval / 2 && tap->interval - behind <= tolerance &&
           behind < tolerance + MAX_FRAMES_BEHIND * tap->interval;
}

TapFrame *tap_hold_nearest(Tap *tap, int64_t time, int64_t tolerance, int64_t deadline)
{
    struct timespec until = {deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC};
    TapFrame *nearest = NULL;

    pthread_mutex_lock(&lock);
    while (tap->interval && expects_nearer(tap, time, tolerance))
        if (pthread_cond_timedwait(&tap->published, &lock, &until) != 0)
            break;

    for (TapFrame *frame = tap->frames; frame < tap->frames + N_FRAMES; frame++)
        if (frame->captured && !frame->flushed && llabs(frame->captured - time) <= tolerance) {
            nearest = frame;
            tolerance = llabs(frame->captured - time);
        }
    if (nearest)
        nearest->n_holders++;
    pthread_mutex_unlock(&lock);
    return nearest;
}

void tap_let_go(TapFrame *frame)
{
    pthread_mutex_lock(&lock);
    frame->n_holders--;
    pthread_mutex_unlock(&lock);
}

bool tap_is_wanted(const char *camera, const PixelFormat *format)
{
    bool wanted = false;
    const Tap *tap;

    pthread_mutex_lock(&lock);
    LIST_FOREACH (tap, &taps, link)
        wanted |= tap->n_readers > 0 && tap_is_of(tap, camera, format ?: tap->format);
    pthread_mutex_unlock(&lock);
    return wanted;
}

Tap *tap_open(const char *camera, const PixelFormat *format)
{
    pthread_mutex_lock(&lock);
    Tap *tap = use(camera, format);
    pthread_mutex_unlock(&lock);
    return tap;
}

void tap_close(Tap *tap)
{
    if (!tap)
        return;

    pthread_mutex_lock(&lock);
    bool last = --tap->n_users == 0;
    if (last)
        LIST_REMOVE(tap, link);
    pthread_mutex_unlock(&lock);
    if (!last)
        return;

    for (int i = 0; i < N_FRAMES; i++) {
        image_buffer_done(&tap->frames[i].frame);
        backend_unref(tap->frames[i].backend);
    }
    pthread_cond_destroy(&tap->published);
    free(tap);
}

void tap_flush(Tap *tap)
{
    pthread_mutex_lock(&lock);
    for (TapFrame *frame = tap->frames; frame < tap->frames + N_FRAMES; frame++)
        frame->flushed = true;
    pthread_mutex_unlock(&lock);
}

TapFrame *tap_claim(Tap *tap)
{
    TapFrame *oldest = NULL;

    pthread_mutex_lock(&lock);
    for (TapFrame *frame = tap->frames; frame < tap->frames + N_FRAMES; frame++)
        if (frame->n_holders == 0 && (!oldest || frame->captured < oldest->captured))
            oldest = frame;
    if (oldest) {
        oldest->captured = 0;
        oldest->n_holders = 1;
    }
    pthread_mutex_unlock(&lock);
    return oldest;
}

void tap_publish(Tap *tap, TapFrame *frame, int64_t captured)
{
    pthread_mutex_lock(&lock);
    frame->captured = captured;
    frame->flushed = false;
    frame->n_holders = 0;
    if (captured) {
        tap->interval = tap->newest ? MAX(captured - tap->newest, 0) : 0;
        tap->newest = captured;
    }
    pthread_cond_broadcast(&tap->published);
    pthread_mutex_unlock(&lock);
}
