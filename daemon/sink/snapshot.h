/* The sink that keeps a picture file up to date. A thread of its own converts, encodes and writes
 * the newest frame once the interval has passed. No interval follows a filler. */
#pragma once

#include "sink/settings.h"
#include "sink/sink.h"

/* `camera` is the name for the log. Freeing the sink waits a little for a picture that is being
 * written, and leaves a write that has stalled to end by itself. */
int snapshot_sink_new(const SnapshotSettings *settings, const char *camera, Sink **ret,
                      Error *error);

/* Whether it was made with these. */
bool snapshot_sink_suits(const Sink *sink, const SnapshotSettings *settings, const char *camera);
