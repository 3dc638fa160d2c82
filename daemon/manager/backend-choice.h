#pragma once

#include "compiler/backend.h"
#include "config/config.h"

#define BACKEND_STOPGAP 1

/* Opens the back end that the config asks for. Where `auto` ends on the CPU, the description says
 * why; `cuda` never falls back. A GPU that may yet turn up gives BACKEND_STOPGAP for `auto`, and
 * -ENODEV for `cuda`. */
int backend_open(const Config *config, Backend **ret, Error *error);
