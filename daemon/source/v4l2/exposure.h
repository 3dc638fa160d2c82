/* Auto exposure for a sensor that has none: it steers the exposure time, and beyond that the gain,
 * until the frames have the wanted brightness. */
#pragma once

#include "source/v4l2/control.h"

/* A control that scales the light. */
typedef struct Lever {
    Control control;
    bool exists;
    int64_t value, limit;
} Lever;

/* A camera's own automatic mode, which is off for as long as this one is on. */
typedef struct Rival {
    Control control;
    bool displaced;
    int64_t value;
} Rival;

/* Zeroed, it is stopped. Errors are natural logarithms of wanted over actual brightness. */
typedef struct Exposure {
    bool running;
    int fd;
    Lever time, gain;
    Rival rivals[2];

    int frames_to_wait;
    int direction, reversals; /* of the steps since it last came to rest */
    bool resting;
    double resting_error;
} Exposure;

/* Whether the camera has an exposure or a gain control. Changes nothing. */
bool exposure_is_possible(int fd);

/* For a streaming camera. Takes the controls that `settings` leave alone, and fails if there are
 * none. `fps` may be 0. */
int exposure_start(Exposure *exposure, int fd, const SourceSettings *settings, double fps,
                   Error *error);

/* Call once for each frame. Returns whether the last step shows in it, so that it should be
 * measured. */
bool exposure_is_due(Exposure *exposure);

/* Both are shares of white, in linear light. A failure stops it. */
int exposure_steer(Exposure *exposure, double brightness, double target, Error *error);

/* Leaves time and gain as they are, and turns the camera's own automatic modes back on. */
void exposure_stop(Exposure *exposure);
