/* One view of a camera on its way to viewers. The camera's worker puts frames in, a thread of the
 * stream's own encodes them, and the server takes the newest part out. None waits for another. */
#pragma once

#include "base/buffer.h"
#include "base/histogram.h"
#include "compiler/backend.h"
#include "media/frame.h"
#include "sink/settings.h"

/* Besides a plan's views: no picture, but the results line of each frame. */
#define VIEW_EVENTS (VIEW_SOURCE - 1)
#define MAX_VIEWS 7
#define MAX_STREAMS (MAX_VIEWS + 1)

typedef struct Views {
    int count;
    int list[MAX_VIEWS];
} Views;

typedef struct Stream Stream;

/* A JPEG, or a results line. */
typedef struct Part {
    FrameStamp stamp;
    double time;     /* of the capture, in Unix seconds */
    uint64_t serial; /* counts the stream's parts, from 1 */
    uint8_t *data;
    size_t size;
} Part;

typedef struct StreamCounters {
    Histogram encoding;
    uint64_t unencoded; /* frames that gave way to a newer one before the encoder got to them */
    uint64_t sent, unsent;
} StreamCounters;

int stream_new(const char *camera, int view, Stream **ret, Error *error);

/* Each share, like the stream as it was made, is given up with stream_free(). */
Stream *stream_share(Stream *stream);
void stream_free(Stream *stream);
DEFINE_CLEANUP(Stream *, stream_free)

int stream_view(const Stream *stream);

/* For the worker. */

/* Whether any viewer wants a frame that was captured then. */
bool stream_wants(const Stream *stream, int64_t captured);

/* Gives an image to overwrite, in the back end's memory; without a back end, on the heap. */
int stream_begin(Stream *stream, Backend *backend, const ImageSpec *spec, Image *ret, Error *error);

/* In place of stream_begin(): copies a JPEG that viewers get as it is. */
int stream_begin_jpeg(Stream *stream, const Buffer *jpeg, Error *error);

/* The same for VIEW_EVENTS: copies the results, which the stream's thread then formats. */
int stream_begin_results(Stream *stream, const Results *results, Error *error);

/* Sends that frame off. */
void stream_commit(Stream *stream, const FrameStamp *stamp, const StreamSettings *settings);

/* In place of stream_commit(), after a failure. Logs it. */
void stream_fail(Stream *stream, const Error *error);

/* Returns whether the last frame could not be made or encoded, and then says why. */
bool stream_has_failed(Stream *stream, Error *ret);

/* Adds what has been counted since the last call. */
void stream_collect(Stream *stream, StreamCounters *total);

/* For the server. */

/* Readable when there is a new part, until stream_acknowledge(). */
int stream_fd(const Stream *stream);
void stream_acknowledge(const Stream *stream);

/* The earliest capture time that any viewer wants, or NEVER. */
void stream_set_demand(Stream *stream, int64_t from);

/* The newest part, or NULL before the first. It stays as it is until it is given back. */
const Part *stream_take(Stream *stream);
void stream_give_back(Stream *stream, const Part *part);

/* Counts a part that a viewer is sent, and those that it was too slow for. */
void stream_count_sent(Stream *stream, uint64_t passed_over);
