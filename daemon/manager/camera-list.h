/* The running cameras, kept in step with the config. manager/identity.h says which is which. */
#pragma once

#include <systemd/sd-event.h>

#include "runtime/camera.h"

/* A bit for each camera of a config, by its index. */
#define ALL_CAMERAS UINT32_MAX

typedef struct Member Member;
typedef struct Trial Trial;

/* Set the first block, zero the rest, and call camera_list_start(). It must not move. A camera that
 * ends by itself ends the loop with EXIT_FAILURE. */
typedef struct CameraList {
    sd_event *event;
    const char *config_path;

    Member *members;
    Trial *trials;
    sd_event_source *replies;
} CameraList;

/* `error` is set where `result` is negative. */
typedef void TrialHandler(void *userdata, int result, Error *error);

/* Set the first two, and zero the rest. It must not move while it runs. */
struct Trial {
    TrialHandler *handler;
    void *userdata;

    CameraList *cameras;
    Trial *next;
    int64_t deadline;
    sd_event_source *timeout;
    bool decided;
    int result;
    Error error;
};

int camera_list_start(CameraList *cameras, const Config *config, Backend *backend, Error *error);

/* Checks a new config against the pictures that the cameras last gave. */
int camera_list_check(const CameraList *cameras, const Config *current, const Config *next,
                      Error *error);

/* Whether a trial holds the camera with this index, or one that would have to try `next`. */
bool camera_list_is_busy(const CameraList *cameras, const Config *current, const Config *next,
                         int camera);

/* Finds out whether the cameras can take a new config, which the file alone does not say. Those
 * with new source settings try them, and they pause, as do those that new privacy patches concern.
 * Added cameras are made, and paused too. Trials of different cameras may run at once, but one that
 * adds, removes or renames a camera must run alone.
 *
 * Once the answer is known, the removed cameras are stopped, or after a failure the added ones, and
 * get a moment to close their devices. So a success is final where cameras are removed.
 *
 * Returns 1 where the answer comes later, through the handler. A failure carries its line, if it
 * has one. Unless this fails at once, camera_list_apply() must follow the answer: with `next`, or
 * with `current` to undo it all. */
int camera_list_try(CameraList *cameras, Trial *trial, const Config *current, const Config *next,
                    Backend *backend, Error *error);

/* Fails a running trial at once, without a call of its handler. */
void camera_list_cancel(Trial *trial);

/* Changes and resumes these cameras of the config, except those that a trial holds. */
void camera_list_apply(CameraList *cameras, const Config *config, uint32_t which, Backend *backend);

/* NULL if there is none of that name. */
Camera *camera_list_find(const CameraList *cameras, const char *name);

/* That of a camera that is starting, if there is none of that name. */
CameraStatus camera_list_status(const CameraList *cameras, const char *name);

/* The name of a camera whose thread has been at one piece of work for longer than this, or NULL. */
const char *camera_list_find_stuck(const CameraList *cameras, int64_t nsec);

/* Each camera's state, for people. */
void camera_list_describe(const CameraList *cameras, FILE *file);

/* Cancels all trials, stops all cameras and waits for them. */
void camera_list_done(CameraList *cameras);
