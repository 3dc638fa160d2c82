/* What a recording is called, as docs/recording.md has it. Every later release must read this. */
#pragma once

#include <limits.h>

#include "codec/mp4.h"

typedef struct RecordName {
    char text[NAME_MAX + 1];
} RecordName;

RecordName record_name(const char *camera, const Mp4Label *label);

/* Of the camera's next file, until that is fit to play. */
RecordName record_draft_name(const char *camera);

/* Whether record_name() gives `name` for this camera, and for which label. */
bool record_name_parse(const char *name, const char *camera, Mp4Label *ret);
