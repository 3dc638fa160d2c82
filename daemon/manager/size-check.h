/* Whether a new config suits the pictures that its cameras are known to give. */
#pragma once

#include "config/config.h"

/* What is known of the camera that one of the new config is. */
typedef struct KnownInput {
    const CameraConfig *before; /* NULL for an added camera */
    ImageSpec spec;             /* without a format where it has never been seen, or has a feeder */
    bool away;
} KnownInput;

/* What the camera will give with these settings. It has no format where only a trial can tell. */
ImageSpec size_check_expect(const KnownInput *known, const SourceSettings *next);

/* `known` has one for each camera of `next`. A camera that does not suit `current` either is not
 * held against the change. A failure carries its line. */
int size_check(const Config *current, const Config *next, const KnownInput *known, Error *error);
