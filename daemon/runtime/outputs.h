/* A camera's newest result and the sinks that it goes to. They outlast the source and the config,
 * so that readers stay connected, and show "no signal" while no frames come. A sink that fails is
 * logged and retried here. */
#pragma once

#include <poll.h>

#include "config/config.h"
#include "runtime/audience.h"
#include "runtime/feed.h"
#include "runtime/status.h"
#include "sink/snapshot.h"

#define N_OUTPUT_FDS 2

typedef enum Showing {
    SHOWING_FRAMES,
    SHOWING_NO_SIGNAL,
    SHOWING_REST,    /* the camera is stopped because nobody watches */
    SHOWING_NOTHING, /* as `drawn`: the frame is new, or being overwritten */
} Showing;

typedef struct Outputs {
    const CameraConfig *config;
    ImageBuffer frame; /* has tight rows */
    double fps;
    ImageSpec input; /* set by the user: what the source last gave; no format before that */

    Showing wanted, drawn;
    int64_t filler_due;

    Audience audience;
    uint64_t sequence; /* of the last frame */

    Feed feed;
    uint64_t n_written; /* to the loopback, fillers aside */
    Snapshot *snapshot;
    SnapshotSettings snapshot_settings;
    bool snapshot_stale;
    Retry snapshot_retry; /* to make it */
} Outputs;

/* `config` is read in place. After a change to it, outputs_reconfigure() is due. */
void outputs_init(Outputs *outputs, const CameraConfig *config);
void outputs_done(Outputs *outputs);
void outputs_reconfigure(Outputs *outputs);

/* Makes `frame` and the sinks suit `spec`. Keeps them where they already do. */
int outputs_prepare(Outputs *outputs, HostMemory *memory, const ImageSpec *spec, double fps,
                    Error *error);

/* Moves `frame` out of a back end's memory, so that the back end can go. */
void outputs_release_memory(Outputs *outputs);

/* Fills in the outputs for one pipeline_run(), leaving out those that nobody would see, and then
 * sends what has been put in them. The second returns how long the loopback device took, or 0. */
void outputs_begin(Outputs *outputs, const Pipeline *pipeline, const Source *source,
                   Image images[static 1 + MAX_VIEWS]);
int64_t outputs_publish(Outputs *outputs, const FrameStamp *stamp, const Results *results);

/* Until the next outputs_publish(), the sinks get a filler picture a few times a second. */
void outputs_interrupt(Outputs *outputs, Showing filler);

/* For new privacy patches: nothing of the last frame goes out after this. */
void outputs_discard(Outputs *outputs);

void outputs_add_problems(const Outputs *outputs, CameraStatus *status);

/* False where a camera's own JPEGs would serve everybody. */
bool outputs_need_pixels(const Outputs *outputs);

/* False only where it is known that nobody would see a frame. */
bool outputs_are_watched(const Outputs *outputs);

/* Fills in what to poll for and returns the deadline. Whatever ends the wait, outputs_dispatch()
 * follows it, before any other change. */
int64_t outputs_poll(const Outputs *outputs, struct pollfd fds[static N_OUTPUT_FDS]);
void outputs_dispatch(Outputs *outputs, const struct pollfd fds[static N_OUTPUT_FDS]);

/* Where the picture goes, for people. */
void outputs_describe(const Outputs *outputs, FILE *file);
