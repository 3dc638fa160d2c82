/* The last few frames of one camera in one format, for other cameras' steps. Those know it by name
 * alone, so either side may come and go. Any thread may call these, and the one lock behind them is
 * never held while a frame is copied or read. */
#pragma once

#include <sys/queue.h>

#include "compiler/backend.h"

typedef struct Tap Tap;

typedef struct TapFrame {
    ImageBuffer frame;
    Backend *backend; /* whose memory it is in */
    int64_t captured; /* 0 while it holds no picture */
    bool flushed;
    int n_holders;
} TapFrame;

/* For a camera that sleeps in poll(): its eventfd is written when demand for it begins or ends. */
typedef struct TapListener {
    const char *camera;
    int fd;
    LIST_ENTRY(TapListener) link;
} TapListener;

void tap_listen(TapListener *listener);
void tap_stop_listening(TapListener *listener);

/* The reader's side. */

/* Returns NULL when out of memory. The second takes NULL too. */
Tap *tap_subscribe(const char *camera, const PixelFormat *format);
void tap_unsubscribe(Tap *tap);

bool tap_is_of(const Tap *tap, const char *camera, const PixelFormat *format);

/* The frame that was captured nearest to `time`, within the tolerance, or NULL. Where a nearer one
 * is about to come, it waits for that until the deadline. The frame stays until tap_let_go(). */
TapFrame *tap_hold_nearest(Tap *tap, int64_t time, int64_t tolerance, int64_t deadline);
void tap_let_go(TapFrame *frame);

/* The camera's side. */

/* In that format, or in any for NULL. */
bool tap_is_wanted(const char *camera, const PixelFormat *format);

/* Returns NULL where there is no such tap. The second takes NULL too. */
Tap *tap_open(const char *camera, const PixelFormat *format);
void tap_close(Tap *tap);

/* Makes its frames unavailable. A reader that holds one keeps it. */
void tap_flush(Tap *tap);

/* The oldest frame that no reader holds, or NULL. It is the caller's to allocate and fill until
 * tap_publish(), for which a `captured` of 0 means that this has failed. */
TapFrame *tap_claim(Tap *tap);
void tap_publish(Tap *tap, TapFrame *frame, int64_t captured);
