#pragma once

#include <stdbool.h>

/* Whether an MP4, Matroska or AVI file is shorter than its own headers say. Demuxers take that for
 * its end. */
bool container_is_cut(const char *path);
