/* A line on standard error that counts frames, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct Progress {
    int64_t began, due;
    bool is_shown;
} Progress;

/* `share` is the part of the work that is done, or 0 where that is not known. */
void progress_update(Progress *progress, uint64_t n_frames, double share);

/* Removes the line. */
void progress_end(Progress *progress);
