/* For `camchain process`: a picture that stands in for the cameras that steps read. */
#pragma once

#include "compiler/backend.h"

/* Zeroed, it has no picture. */
typedef struct Partner {
    ImageBuffer frames[MAX_LINKS];
} Partner;

/* Sets the links of `ports` from the picture at `path`, which it reads only the first time.
 * Without a path they stay empty, with a warning. */
int partner_supply(Partner *partner, const char *path, Backend *backend, const Chain *chain,
                   Ports *ports, Error *error);

/* pipeline_run(), with those pictures for the links. */
int partner_run(const Partner *partner, Pipeline *pipeline, const Image *source,
                const Image *result, Error *error);

void partner_done(Partner *partner);
