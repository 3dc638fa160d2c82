/* A frame's path: it is taken from the source, run through the chain, and published. */
#pragma once

#include "runtime/worker.h"

/* Call it when the source's descriptor has `events`, or a held frame has got its pipeline. After a
 * failure the source is lost. */
int frames_process(Worker *worker, short events, Error *error);
