/* Finds, for each frame of a camera, the frames of the cameras that its steps name in `with`. */
#pragma once

#include "runtime/tap.h"
#include "source/source.h"

/* Zeroed, it asks for nothing. */
typedef struct Pairing {
    Tap *taps[MAX_CODES];
    int64_t missing_since; /* or 0 while frames find their partners */
    char problem[256];     /* empty unless partners have been missing for a while */
    uint64_t n_unpaired;
} Pairing;

/* Asks for the cameras that `chain` names, which keeps them running, and for none where it is NULL.
 * Cheap where that changes nothing. */
void pairing_follow(Pairing *pairing, const Chain *chain);

/* pipeline_run() for the frame that `source` has just given, with the pipeline's `seconds` set. It
 * waits for them no longer than their tolerance, nor than half the time between two frames. */
int pairing_run(Pairing *pairing, Pipeline *pipeline, const Source *source, const Image *input,
                const Image *outputs, Error *error);
