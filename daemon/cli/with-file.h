/* For `camchain process`: a picture that stands in for the cameras that steps read. */
#pragma once

#include "compiler/backend.h"

/* Zeroed, it has no picture. */
typedef struct WithFile {
    ImageBuffer frames[MAX_LINKS];
} WithFile;

/* Sets the links of `ports` from the picture at `path`, which it reads only the first time.
 * Without a path they stay empty, with a warning. */
int with_file_load(WithFile *with_file, const char *path, Backend *backend, const Chain *chain,
                   Ports *ports, Error *error);

/* pipeline_run(), with those pictures for the links. */
int with_file_run(const WithFile *with_file, Pipeline *pipeline, const Image *source,
                  const Image *result, Error *error);

void with_file_done(WithFile *with_file);
