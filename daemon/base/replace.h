/* Replaces a file by writing a draft beside it and renaming that, so that a reader finds the old
 * content or the new, and a failure leaves the old. The access stays, as permissions_copy() says.
 *
 * Besides the errors of the file system, such as -EROFS and -ENOSPC, these fail with
 *   -EACCES  for a file that has no write permission for anybody, even where the caller is root
 *   -EBUSY   for a file that is a mount point
 *   -EINVAL  for a folder, a device or a FIFO */
#pragma once

#include <limits.h>

#include "base/error.h"

typedef enum ReplaceFlags {
    /* The file must exist, and a link to it stays. Otherwise a link is itself replaced. */
    REPLACE_FOLLOW = 1 << 0,
    /* A power cut, too, leaves the old content or the new. */
    REPLACE_SYNC = 1 << 1,
    /* Fails with -EMLINK where further hard links would keep the old content. */
    REPLACE_SINGLE_LINK = 1 << 2,
} ReplaceFlags;

typedef struct Replacement {
    FILE *file; /* takes the new content */
    ReplaceFlags flags;
    char target[PATH_MAX];
    char draft[PATH_MAX]; /* empty while there is none */
} Replacement;

/* A file that is new gets the access that open() would give it. A failure leaves no draft. */
int replacement_begin(Replacement *replacement, const char *path, ReplaceFlags flags, Error *error);

/* Closes the file and puts it in place, unless a write to it has failed. Leaves no draft. */
int replacement_commit(Replacement *replacement, Error *error);

/* Removes the draft. Takes a zeroed, failed or committed one too, so it suits _cleanup_. */
void replacement_abort(Replacement *replacement);

/* All of that for a text, with every flag. */
int file_replace(const char *path, const char *text, Error *error);
