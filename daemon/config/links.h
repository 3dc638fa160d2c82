/* The links between a config's cameras: a camera as a source, `camera` steps, and `with`. */
#pragma once

#include "config/config.h"

/* Checks the links, and fills in what each camera knows of the others: `assumed`, `exports`,
 * `feeds` and `patches`. */
int links_resolve(Config *config, Error *error);
