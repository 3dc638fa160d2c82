/* All that one camera's thread owns: source, pipeline and outputs. It logs its own failures and
 * keeps trying for as long as that can help. */
#pragma once

#include "runtime/outputs.h"
#include "runtime/pairing.h"
#include "runtime/processor.h"
#include "runtime/status.h"
#include "runtime/supply.h"

enum {
    WORKER_SOURCE_FD,
    WORKER_PROCESSOR_FD,
    WORKER_OUTPUT_FDS
};
#define N_WORKER_FDS (WORKER_OUTPUT_FDS + N_OUTPUT_FDS)

typedef struct Worker {
    const char *config_path;
    CameraConfig config;
    Backend *backend; /* NULL while the GPU is waited for */
    /* From worker_init() or worker_try() until worker_reconfigure(), nothing goes in or out. */
    bool paused;
    bool configured; /* by worker_reconfigure() */

    Source *source;          /* NULL while the camera is away or rests */
    SourceSettings settings; /* that the source reads: the config's, or those being tried */
    ControlHistory history, history_before_trial;
    ImageSpec native; /* what the source last streamed, and at what rate */
    double native_fps;
    ImageSpec expected, last_input; /* see CameraStatus */
    Size patched_size;              /* that the privacy patches were placed for; or zeroed */
    uint64_t patches;               /* the chain's privacy_hash() */
    Phrase mismatch;                /* between the source as it last was, and its settings */
    int64_t check_due;              /* for what no descriptor tells */
    bool started;
    int64_t stall_deadline;
    Retry retry;
    uint64_t announced; /* a hash of what was said of the source since its last frame, or 0 */
    int64_t damage_log_due;
    bool resting, warned_of_demand;

    Processor processor;
    Outputs outputs;
    Supply supply;
    Pairing pairing;

    Statistics statistics;
} Worker;

/* The worker must not move, and `config_path` must outlive it. It starts paused. */
void worker_init(Worker *worker, const char *config_path, const CameraConfig *config,
                 Backend *backend);

/* Closes the devices first, and then waits for a compilation to end. */
void worker_done(Worker *worker);

/* Pauses, and tries the source settings of `next` on the device. Fails, with a line, where the
 * device refuses them or gives frames that the chain of `next` cannot take; a device that is away
 * refuses nothing. A worker_reconfigure() must follow: to `next`, or back to the present config. */
int worker_try(Worker *worker, const CameraConfig *next, Error *error);

/* Changes no more than it must: the source is opened anew only for another mode or back end. */
void worker_reconfigure(Worker *worker, const CameraConfig *config, Backend *backend);

void worker_set_streams(Worker *worker, const StreamSet *streams);

/* Fills in what to poll for, and returns the deadline. */
int64_t worker_poll(const Worker *worker, struct pollfd fds[static N_WORKER_FDS]);

/* Does what is due; `fds` are those of the last worker_poll(), with no change to the worker since.
 * Fails only with -ENOTRECOVERABLE. */
int worker_dispatch(Worker *worker, const struct pollfd fds[static N_WORKER_FDS], Error *error);

CameraStatus worker_status(const Worker *worker);

/* The plan for frames like `input`. A failure carries a line, and says what the source gives. */
int worker_plan(const CameraConfig *config, const ImageSpec *input, const Views *views, Plan **ret,
                Error *error);

/* Refuses, in the same way, frames for which the privacy patches were not placed. */
int worker_check_patches(const CameraConfig *config, const ImageSpec *input, Error *error);

/* Both of those, for a config that is not running yet. */
int worker_check(const CameraConfig *config, const ImageSpec *input, Error *error);
