/* The kinds of source, and what they share. */
#pragma once

#include "source/source.h"

/* Each sets `*ret` as soon as there is something to free, so also on most failures. */
typedef int SourceOpen(const SourceSettings *settings, HostMemory *memory, Source **ret,
                       Error *error);
SourceOpen pattern_source_open, file_source_open, fifo_source_open, jpeg_file_source_open,
    jpeg_fifo_source_open;

int device_source_open(const SourceSettings *settings, HostMemory *memory, ControlHistory *history,
                       Source **ret, Error *error);
int plugin_source_open(const SourceSettings *settings, Backend *backend, Source **ret,
                       Error *error);

/* Replaces a source of MJPG with one that owns it and gives its frames decoded. `*source` is to be
 * freed even after a failure. */
int mjpeg_source_wrap(Source **source, const SourceSettings *settings, HostMemory *memory,
                      Error *error);

/* A SourceOps.start that makes `fd` a new reader of the FIFO `name`. */
int source_await_writer(Source *source, Error *error);

/* Adds to the source's warning. */
void source_warn(Source *source, const char *format, ...) _printf_(2, 3);

/* Warns, and sets the problem. */
void source_set_problem(Source *source, SourceProblem problem, const char *format, ...)
    _printf_(3, 4);

/* A SourceOps.start that makes `fd` a timer, which fires at once and then `fps` times a second. */
int source_start_timer(Source *source, Error *error);

/* The periods that have begun since the last call. All but one of them count as skipped. */
uint64_t source_read_timer(Source *source);
