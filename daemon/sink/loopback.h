/* The sink for a v4l2loopback device. It opens the device when that turns up, asks for pictures in
 * a format that readers hold it to, and knows whether anybody reads. */
#pragma once

#include <stdio.h>

#include "base/histogram.h"
#include "sink/settings.h"
#include "sink/sink.h"

/* Fillers do not count. */
typedef struct LoopbackCounters {
    uint64_t written;
    Histogram writing;
} LoopbackCounters;

/* `counters` must outlive it. Returns NULL when out of memory. */
Sink *loopback_sink_new(const char *path, LoopbackCounters *counters);

const char *loopback_sink_path(const Sink *sink);

/* Says what the chain's result is. The device is opened anew only where that changes, or the
 * method does to or from write(). */
void loopback_sink_configure(Sink *sink, const ImageSpec *result, double fps,
                             LoopbackMethod method);

/* A copy of the frame that it last lent and was given, or NULL. */
Frame *loopback_sink_copy_lent(const Sink *sink);

/* Whether the device is open, but does not tell when it is read. */
bool loopback_sink_hides_readers(const Sink *sink);

void loopback_sink_describe(const Sink *sink, FILE *file);
