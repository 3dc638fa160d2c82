/* The CPU back end. */
#pragma once

#include "compiler/backend.h"

#define MAX_CPU_THREADS 64

/* Each pipeline works on up to `threads` threads, its caller included. 0 takes one for each
 * processor that the process may use, up to 8. */
int cpu_backend_new(int threads, Backend **ret, Error *error);

/* A pipeline that only changes the format, on its caller's thread. */
int cpu_converter_new(const ImageSpec *input, const PixelFormat *output, Pipeline **ret,
                      Error *error);
