/* Another camera's picture as a source. Its frames are shared with other readers, so nobody may
 * write to them, and any thread may hold one. */
#pragma once

#include "media/link.h"
#include "source/source.h"

/* The frames that a reader may fall behind by, and still get every one. */
#define CAMERA_SOURCE_FRAMES 3

/* `subscription` is pollable, and must outlive the source. Its `spec` is left to the caller, since
 * the feeder may not know it yet. */
int camera_source_open(Subscription *subscription, SourceCounters *counters, Source **ret,
                       Error *error);

/* Fails while the feeder has no signal. */
int camera_source_check(const Subscription *subscription, Error *error);
