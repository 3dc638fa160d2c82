/* Whether a camera's chain suits the pictures that it really gets. A failure carries a line, and
 * says what the source gives. */
#pragma once

#include "config/config.h"

/* The ports for the result alone. `links` may be NULL; one without a format is assumed. */
Ports camera_ports(const CameraConfig *config, const ImageSpec *source, const ImageSpec *links);

int camera_plan(const CameraConfig *config, const Ports *ports, Plan **ret, Error *error);

/* Refuses frames for which the privacy patches were not placed, its own or those of a camera that
 * it feeds. `inputs` has a link only where its size is known. `placed_for` is the size that the
 * source has had with these patches, or zeroed. */
int camera_check_patches(const CameraConfig *config, const Ports *inputs, Size placed_for,
                         Error *error);

/* Both of those, for a config that is not running yet, and by its source alone. */
int camera_check(const CameraConfig *config, const ImageSpec *source, Size placed_for,
                 Error *error);
