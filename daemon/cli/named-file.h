/* A file that the command line names, where "-" is standard input or output. Every failure's
 * message names it. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct NamedFile {
    const char *name; /* for messages */
    FILE *file;
    bool is_standard; /* and so not closed */
} NamedFile;

int named_file_open_input(NamedFile *named, const char *path, Error *error);

/* Takes a zeroed file too. Some file systems report a failed write only here. */
int named_file_close(NamedFile *named, Error *error);

int named_file_flush(const NamedFile *named, Error *error);

/* Says that it cannot do `action`, because of errno. */
int named_file_failure(const NamedFile *named, const char *action, Error *error);
