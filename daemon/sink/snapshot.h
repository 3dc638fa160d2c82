/* Keeps a picture file up to date. A thread of its own converts, encodes and writes, and logs a
 * run of failures once. After a failure it soon asks for another picture. */
#pragma once

#include "media/image-buffer.h"
#include "sink/settings.h"

typedef struct Snapshot Snapshot;

/* `camera` is the name for the log. */
int snapshot_new(const SnapshotSettings *settings, const char *camera, const ImageSpec *spec,
                 Snapshot **ret, Error *error);

/* Finishes the picture that was last put. */
void snapshot_free(Snapshot *snapshot);
DEFINE_CLEANUP(Snapshot *, snapshot_free)

/* Readable once the last picture is written and the interval has passed. */
int snapshot_fd(const Snapshot *snapshot);

/* Copies the image if the descriptor is readable, and says whether it did. Never waits. No
 * interval follows a `filler`, so that the camera's next picture replaces it at once. */
bool snapshot_put(Snapshot *snapshot, const Image *image, bool filler);

/* Once this returns, the picture that was last put no longer reaches the file. The next one is
 * wanted at once. */
void snapshot_discard(Snapshot *snapshot);

/* Returns whether the file is not being kept up to date, and then says why. */
bool snapshot_has_failed(Snapshot *snapshot, Error *ret);
