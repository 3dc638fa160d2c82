/* The worker's side of a camera's streams: which views its plan needs, and which of them a frame is
 * wanted for. */
#pragma once

#include "config/config.h"
#include "sink/stream.h"
#include "source/source.h"

/* Holds a share of each stream. */
typedef struct StreamSet {
    int count;
    Stream *streams[MAX_STREAMS];
} StreamSet;

void stream_set_assign(StreamSet *set, const StreamSet *from);
void stream_set_done(StreamSet *set);

typedef struct Audience {
    StreamSet set;
    bool begun[MAX_STREAMS];
    StreamCounters counters;

    /* Those of the newest frame, for a client that asks between two frames. */
    bool has_results;
    ResultsCopy results;
    FrameStamp stamp;
    const Stream *results_sent_to;
} Audience;

/* Sends the newest results to a stream that wants them and has not had them. */
void audience_set_streams(Audience *audience, const StreamSet *set, const StreamSettings *settings);
void audience_done(Audience *audience);

/* Returns whether viewers miss frames by a fault, and then says which. */
bool audience_has_failed(const Audience *audience, Error *ret);

/* The result is among them whenever there is a server, so that its first viewer does not wait for a
 * compilation. */
Views audience_views(const Audience *audience, const StreamSettings *settings);

/* Whether the view's viewers get a camera's own JPEG, where it sends one. */
bool audience_takes_jpeg(const CameraConfig *config, int view);

/* Hands the source's JPEG, if it has one, to the views that take it. Fills in the images for those
 * of the pipeline's other views that are wanted, and zeroes the rest. */
void audience_begin(Audience *audience, const CameraConfig *config, const Pipeline *pipeline,
                    const Source *source, Image images[static MAX_VIEWS]);
void audience_publish(Audience *audience, const FrameStamp *stamp, const Results *results,
                      const StreamSettings *settings);

/* Shows a filler of this size in every view. */
void audience_fill(Audience *audience, const ImageSpec *spec, bool words, uint64_t sequence,
                   const StreamSettings *settings);
