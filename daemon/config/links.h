/* The links between a config's cameras: a camera as a source, `camera` steps, and `with`. */
#pragma once

#include "config/config.h"

/* Checks the links, and fills in what each camera knows of the others: `assumed`, `exports`,
 * `feeds` and `patches`. */
int links_resolve(Config *config, Error *error);

/* Does so again once images have their sizes, or steps other ids. Even after a failure, `exports`
 * and `patches` are right. */
int links_update(Config *config, Error *error);

/* The links that a camera cannot do without: its source, if that is a camera, and those of its
 * `camera` steps. `input` counts as in MAX_INPUTS. NULL for any other input. */
const Link *camera_feeding_link(const CameraConfig *camera, int input);

/* The view that a link means in the camera that it names. */
int link_view(const Link *link, const CameraConfig *feeder);
