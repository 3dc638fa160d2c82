/* The running cameras, kept in step with the config. A camera is known by its name. */
#pragma once

#include <systemd/sd-event.h>

#include "runtime/camera.h"

typedef struct Member Member;

/* `error` is set where `result` is negative. */
typedef void CameraListHandler(void *userdata, int result, const Error *error);

/* Set the first block, zero the rest, and call camera_list_start(). It must not move. A camera that
 * ends by itself ends the loop with EXIT_FAILURE. */
typedef struct CameraList {
    sd_event *event;
    const char *config_path;
    CameraListHandler *on_prepared;
    void *userdata;

    Member *members;
    sd_event_source *replies, *timeout;
} CameraList;

int camera_list_start(CameraList *cameras, const Config *config, Backend *backend, Error *error);

/* Finds out whether the cameras can take a new config, which the file alone does not say. Those
 * with new source settings try them, and they pause, as do those that new privacy patches concern.
 * Added cameras are made, and paused too.
 *
 * Returns 1 where the answer comes later, through `on_prepared`. A failure carries its line, if it
 * has one. Unless this fails at once, camera_list_apply() must follow: with `next`, or with
 * `current` to undo it all. */
int camera_list_prepare(CameraList *cameras, const Config *current, const Config *next,
                        Backend *backend, Error *error);

/* Changes and resumes the cameras of the config, and stops the others. */
void camera_list_apply(CameraList *cameras, const Config *config, Backend *backend);

/* NULL if there is none of that name. */
Camera *camera_list_find(const CameraList *cameras, const char *name);

/* That of a camera that is starting, if there is none of that name. */
CameraStatus camera_list_status(const CameraList *cameras, const char *name);

/* The name of a camera whose worker has been at one piece of work for longer than this, or NULL. */
const char *camera_list_find_stuck(const CameraList *cameras, int64_t nsec);

/* Each camera's state, for people. */
void camera_list_describe(const CameraList *cameras, FILE *file);

/* Stops all cameras and waits for them. */
void camera_list_done(CameraList *cameras);
