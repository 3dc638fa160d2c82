/* The producer's side of a v4l2loopback device, for versions 0.12, 0.13 and 0.14 onwards. */
#pragma once

#include "sink/v4l2loopback-ring.h"

typedef struct Loopback Loopback;

/* Takes the device for frames of one format and size; another takes a new Loopback. Where it is
 * held to another, it is taken in that one: see loopback_spec(). `fps` is what readers are told, 0
 * where unknown. `path` must outlive the result. */
int loopback_open(const char *path, const ImageSpec *spec, double fps, Loopback **ret,
                  Error *error);

void loopback_free(Loopback *loopback);
DEFINE_CLEANUP(Loopback *, loopback_free)

void loopback_set_rate(Loopback *loopback, double fps);

/* What the frames that are written must be. */
const ImageSpec *loopback_spec(const Loopback *loopback);

/* Where that is not what was asked for: when it could be, such as "once its keep_format control is
 * off". Otherwise NULL. */
const char *loopback_release(const Loopback *loopback);

/* A descriptor that has POLLPRI when readers start or stop, or -1 where the module, as before 0.13,
 * does not tell. */
int loopback_readers_fd(const Loopback *loopback);

/* Takes in that news. Where the module does not tell, there is always a reader. */
bool loopback_has_readers(Loopback *loopback);

/* What works less well than it could, or NULL. */
const char *loopback_warning(const Loopback *loopback);

/* Maps its buffers, which last as long as it does. Whether or not that works, loopback_write() then
 * takes a new Loopback. */
int loopback_map(Loopback *loopback, LoopbackRing **ret, Error *error);

/* Publishes a frame with tight rows, which gets the present time. Never waits for readers. */
int loopback_write(Loopback *loopback, const Image *image, Error *error);
