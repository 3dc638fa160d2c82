/* Hashes that tell a camera when the pictures that it reads from others have changed. */
#pragma once

#include "config/config.h"

/* Sets the `version` and `content` of every link and export, and each camera's `patch_areas` and
 * `patch_line`. The cameras have their `patches`, and form no cycle. */
void links_hash(Config *config);
