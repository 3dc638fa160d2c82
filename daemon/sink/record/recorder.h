/* Records a camera's packets in MP4 files. Only a thread of its own touches the disk, so no call
 * here waits for that. Any thread may make them. It logs its own failures, and keeps trying. */
#pragma once

#include "base/words.h"
#include "sink/settings.h"
#include "video/packet.h"

typedef struct Recorder Recorder;

typedef struct RecordCounters {
    uint64_t written, lost; /* frames */
    uint64_t stored;        /* bytes that the camera's files have now */
} RecordCounters;

/* `patches` are the config's, as in FrameStamp. A packet that lacks them is not recorded. */
int recorder_new(const RecordSettings *settings, const char *camera, uint64_t patches,
                 Recorder **ret, Error *error);

/* Waits up to `patience` nanoseconds for the rest to be written, and leaves the thread to end by
 * itself. Takes NULL. */
void recorder_free(Recorder *recorder, int64_t patience);

/* Whether it has this folder and name. recorder_configure() changes all else. */
bool recorder_suits(const Recorder *recorder, const RecordSettings *settings, const char *camera);
void recorder_configure(Recorder *recorder, const RecordSettings *settings, uint64_t patches);

/* Its files, as a pattern for the shell. */
Phrase recorder_describe(const Recorder *recorder);

/* Takes what a subscriber of a video gets. NULL and fillers end the file. */
void recorder_put(Recorder *recorder, Packet *packet);

/* For new privacy patches: no write begins after this with a frame that has been captured so far.
 */
void recorder_discard(Recorder *recorder);

/* Record from `before` seconds ahead of the first call's time until `after` seconds past the
 * second's, or from the key frame before that. The times are of frames, as in FrameStamp. Each
 * beginning needs one end. Clips that are open at once make one, and a continuous recording has
 * them all anyway. */
void recorder_begin_clip(Recorder *recorder, int64_t captured);
void recorder_end_clip(Recorder *recorder, int64_t captured);

/* Adds the frames that have been counted since the last call, and sets `stored`. */
void recorder_collect(Recorder *recorder, RecordCounters *total);

/* Call it often, since it is what notices and logs a disk that has stalled. */
bool recorder_has_problem(Recorder *recorder, Error *ret);
