/* The pictures of `image` steps. Pipelines share each version of a file, so the old picture can
 * outlast a file that has been saved broken. Any thread may call these. */
#pragma once

#include "compiler/code.h"
#include "compiler/table.h"

typedef struct Still Still;

/* Decodes the file to learn its format and size. A failure carries `line`. */
int still_probe(const char *path, int line, ImageSpec *ret, Error *error);

/* For an `image` step whose file has been probed. */
Table still_table(const Code *code, int line);

/* Makes such a table ready to be filled, until still_release(). A file that is broken or has
 * another size gives -ENOEXEC, as code that does not compile does. */
int still_acquire(Table *table, Still **ret, Error *error);

/* Takes NULL. */
void still_release(Still *still);
