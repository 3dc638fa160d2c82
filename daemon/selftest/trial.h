/* One camera's chain on both back ends, side by side. */
#pragma once

#include "compiler/backend.h"
#include "config/config.h"

/* So that a step with a memory has used it. */
#define TRIAL_FRAMES 3

typedef struct Backends {
    Backend *gpu; /* NULL where there is none */
    Backend *cpu;
} Backends;

typedef struct Runner {
    Pipeline *pipeline;
    ImageBuffer output;
} Runner;

typedef struct Trial {
    Runner gpu, cpu;
} Trial;

/* Fills a zeroed trial, whose GPU output goes to `memory`. On failure, trial_done() is still due.
 */
int trial_init(Trial *trial, const Backends *backends, const CameraConfig *camera,
               const ImageSpec *input, HostMemory *memory, Error *error);
void trial_done(Trial *trial);

/* Fails with -EBADMSG where the GPU's picture or results are not the CPU's. */
int trial_compare(Trial *trial, const Image *input, Error *error);

/* The median time of a frame, from host memory to host memory. With a `sink`, that includes a copy
 * of the output to it, as a loopback device makes. The runner is no good for comparing afterwards,
 * since it has seen more frames than its twin. */
int runner_time(Runner *runner, const Image *input, const Image *sink, double *ret_msec,
                Error *error);
