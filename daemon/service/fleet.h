/* The running cameras, kept in step with the config. A camera is known by its name. */
#pragma once

#include <systemd/sd-event.h>

#include "service/camera.h"

typedef struct Member Member;

/* `error` is set where `result` is negative. */
typedef void FleetHandler(void *userdata, int result, const Error *error);

/* Set the first block, zero the rest, and call fleet_start(). It must not move. A camera that ends
 * by itself ends the loop with EXIT_FAILURE. */
typedef struct Fleet {
    sd_event *event;
    const char *config_path;
    FleetHandler *on_prepared;
    void *userdata;

    Member *members;
    sd_event_source *replies, *timeout;
} Fleet;

int fleet_start(Fleet *fleet, const Config *config, Backend *backend, Error *error);

/* Finds out whether the cameras can take a new config, which the file alone does not say. Those
 * with new source settings try them, and they pause, as do those that new privacy patches concern.
 * Added cameras are made, and paused too.
 *
 * Returns 1 where the answer comes later, through `on_prepared`. A failure carries its line, if it
 * has one. Unless this fails at once, fleet_apply() must follow: with `next`, or with `current` to
 * undo it all. */
int fleet_prepare(Fleet *fleet, const Config *current, const Config *next, Backend *backend,
                  Error *error);

/* Changes and resumes the cameras of the config, and stops the others. */
void fleet_apply(Fleet *fleet, const Config *config, Backend *backend);

/* NULL if there is none of that name. */
Camera *fleet_find(const Fleet *fleet, const char *name);

/* That of a camera that is starting, if there is none of that name. */
CameraStatus fleet_status(const Fleet *fleet, const char *name);

/* The name of a camera whose worker has been at one piece of work for longer than this, or NULL. */
const char *fleet_find_stuck(const Fleet *fleet, int64_t nsec);

/* Each camera's state, for people. */
void fleet_describe(const Fleet *fleet, FILE *file);

/* Stops all cameras and waits for them. */
void fleet_done(Fleet *fleet);
