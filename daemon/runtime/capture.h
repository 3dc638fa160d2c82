/* The life of a worker's source: it is opened, planned for, started, and stalls, rests or is lost.
 */
#pragma once

#include "runtime/worker.h"

/* When capture_update() is next due. */
int64_t capture_deadline(const Worker *worker);

/* Moves the source on towards streaming, or finds that it has stalled. */
int capture_update(Worker *worker, Error *error);

/* Starts the wait for a stall anew. */
void capture_expect_frame(Worker *worker);

/* Whether the source runs, and any time may pass between its frames. */
bool capture_awaits_trigger(const Worker *worker);

/* Opens the source, and no more. */
int capture_open(Worker *worker, Capture *capture, Error *error);

/* After a new config. A chain that does not fit loses the source. */
void capture_resume(Worker *worker, bool expects_frame);

/* Both leave the outputs showing a filler. The second also logs why, and sets when to try again. */
void capture_close(Worker *worker);
void capture_lose(Worker *worker, int code, const Error *error);

CameraStatus capture_status(const Worker *worker);

/* Tells the cameras that read this one what its pictures are, and whether they come. */
void capture_update_exports(Worker *worker);

/* Tells the open source whether its frames may lie on the GPU. After a change of back end, the
 * CPU's pipelines run on until the GPU's are compiled. */
void capture_note_pipelines(Worker *worker);
