/* The kinds of source, and what they share. */
#pragma once

#include "source/source.h"

#define DAMAGE_SIZE 256
#define WARNING_SIZE 1024

/* What source_open() gives every kind. It outlives the kind's `free`, and a decoder shares it with
 * the source that it wraps. */
typedef struct SourceContext {
    SourceSettings settings; /* only a device changes them, in SourceOps */
    Backend *backend;        /* or NULL */
    HostMemory *memory;
    ControlHistory *history;

    char warning[WARNING_SIZE]; /* that is yet to be logged */
    char damage[DAMAGE_SIZE]; /* the cause of the last damaged frame, where SourceOps.read knows */

    /* A device that captures JPEG has `spec.format == &format_mjpg`. The first plane of its images
     * is one row: the payload, never empty. If `accept` is set, it is asked about each frame, from
     * the oldest on, so that the newest valid one wins; a refused frame counts as damaged.
     * The frame that the device then gives is the last that was accepted. */
    bool (*accept)(Source *decoder, const Image *image);
    Source *decoder;
} SourceContext;

/* Each sets `*ret` as soon as there is something to free, so also on most failures. */
typedef int SourceOpen(SourceContext *context, Source **ret, Error *error);
SourceOpen device_source_open, plugin_source_open, pattern_source_open, file_source_open,
    fifo_source_open, jpeg_file_source_open, jpeg_fifo_source_open, video_source_open;

/* Replaces a source of MJPG with one that owns it and gives its frames decoded. `*source` is to be
 * freed even after a failure. */
int mjpeg_source_wrap(Source **source, Error *error);

/* Makes `frame`, which the source owns, show `image` as captured now, and gives it one reference.
 * `release` may be NULL. */
Frame *source_lend(Frame *frame, const Image *image, void (*release)(Frame *frame));

/* A SourceOps.start that makes `fd` a new reader of the FIFO `name`. */
int source_await_writer(Source *source, bool needs_pixels, Error *error);

/* Adds to the warning that is logged as the present call ends, or else by source_start(). */
void source_warn(Source *source, const char *format, ...) _printf_(2, 3);

/* Warns, and sets the problem. */
void source_set_problem(Source *source, SourceProblem problem, const char *format, ...)
    _printf_(3, 4);

/* A SourceOps.start that makes `fd` a timer, which fires at once and then `fps` times a second. */
int source_start_timer(Source *source, bool needs_pixels, Error *error);

/* The periods that have begun since the last call. All but one of them count as skipped. */
uint64_t source_read_timer(Source *source);
