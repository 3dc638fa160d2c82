/* Checks the chains against the sizes of their inputs, each after the cameras that feed it. */
#pragma once

#include "config/config.h"

/* With the sizes that the config gives, and guesses for the others. Sets each camera's `assumed`
 * and `guessed`. The links must have been checked. It puts all this off while the config awaits
 * images. */
int sizes_assume(Config *config, Error *error);
