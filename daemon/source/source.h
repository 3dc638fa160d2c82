/* Where frames come from. A source logs nothing and never waits for a frame: its user polls it.
 * After any failure it is only good for freeing. */
#pragma once

#include <poll.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/words.h"
#include "compiler/backend.h"
#include "media/develop.h"
#include "media/image-buffer.h"
#include "source/history.h"
#include "source/settings.h"

#define DAMAGE_SIZE 256
/* A camera may take so long over its first frame. */
#define FIRST_FRAME_SECONDS 10

/* Frames that were not delivered, or not as they should be. The counts outlive any one source. */
typedef struct SourceCounters {
    uint64_t skipped; /* a newer one was ready */
    uint64_t damaged; /* short, flagged by the driver, or a bad JPEG */
    uint64_t missed;  /* gaps in the driver's sequence numbers */

    uint64_t with_filler; /* JPEGs that had stray bytes, but decoded */
} SourceCounters;

/* What can keep a source that gives frames from working as configured, besides its mode and its
 * controls. */
typedef enum SourceProblem {
    PROBLEM_EXPOSURE,
    PROBLEM_SHIFT,
    N_SOURCE_PROBLEMS,
} SourceProblem;

typedef struct Source Source;

typedef struct SourceOps {
    int (*start)(Source *source, Error *error); /* optional */
    int (*take)(Source *source, const Image **ret, Error *error);
    int (*give_back)(Source *source, Error *error);                            /* optional */
    void (*update_controls)(Source *source, const SourceSettings *previous);   /* optional */
    void (*meter)(Source *source, const Image *image, const Develop *develop); /* optional */
    void (*free)(Source *source);
} SourceOps;

struct Source {
    const SourceOps *ops;
    SourceCounters *counters;
    int fd;          /* readable when source_take() has work; source_take() may replace it */
    bool has_events; /* POLLPRI is such work too */

    ImageSpec spec;
    size_t stride;    /* 0 for tight rows */
    double fps;       /* 0 where unknown */
    int64_t captured; /* when the frame that was last taken was, as now_nsec() */

    struct stat file; /* of a file or FIFO, when it was opened */

    bool raw_is_a_choice; /* the opposite `prefers_raw` would give it another format */

    /* A device that captures JPEG has `spec.format == &format_mjpg`. The first plane of its images
     * is one row: the payload, never empty. If `accept` is set, it is asked about each frame, from
     * the oldest on, so that the newest valid one wins; a refused frame counts as damaged. */
    bool (*accept)(void *context, const Image *image);
    void *accept_context;

    /* source_open() puts a decoder around such a source. Its `spec` is then a guess, which the user
     * may better, until a frame comes. */
    bool decodes_jpeg;
    bool size_is_guess;       /* too, as for a FIFO without a configured size */
    bool jpeg_suffices;       /* set by a user that can do with images that have no planes */
    const Buffer *jpeg;       /* the frame that was last taken, fit for any decoder; or NULL */
    char damage[DAMAGE_SIZE]; /* the cause of the last damaged frame, until the user empties it */

    char name[PATH_MAX + 64]; /* for people */
    const char *memory_path;  /* how a started device captures, else NULL */
    char warning[1024];       /* where the source differs from its settings; may be empty */
    char problems[N_SOURCE_PROBLEMS][256]; /* each may be empty */
};

/* Settles the format, sets the controls and restores those in `history` that `settings` lack; one
 * that cannot be set is a warning, and a fault in `history`. `backend` may be NULL. All four must
 * outlive the source. */
int source_open(const SourceSettings *settings, Backend *backend, SourceCounters *counters,
                ControlHistory *history, Source **ret, Error *error);

/* Lets frames flow. Apart from source_open(), so that none grows old while a chain is compiled. */
int source_start(Source *source, Error *error);

static inline struct pollfd source_pollfd(const Source *source)
{
    return (struct pollfd){source->fd, source->has_events ? POLLIN | POLLPRI : POLLIN, 0};
}

/* Returns 1 and the newest valid frame, or 0 if there is none yet. Allocates nothing. The frame
 * must be given back before the next poll. Before a frame with another spec, one call changes
 * `spec` and returns 0. */
int source_take(Source *source, const Image **ret, Error *error);
int source_give_back(Source *source, Error *error);

/* Lets a device measure the frame that was taken, to steer its exposure and to notice samples that
 * overflow. Afterwards `warning` holds only what this call has to say. */
void source_meter(Source *source, const Image *image, const Develop *develop);

/* For a source whose settings have been overwritten with ones for the same stream: sets the
 * controls that differ from `previous` or were refused, and restores removed ones, and starts or
 * stops auto exposure. Afterwards `warning` holds only what went wrong in this call. */
void source_update_controls(Source *source, const SourceSettings *previous);

/* Refuses, with its line, a control that the device lacks or a value that it does not take.
 * `current` are the settings that it streams with, or NULL for another mode. Where the mode
 * changes, a value outside the present mode's range gives -ERANGE, and may yet suit. Uses a
 * descriptor of its own and changes nothing. Succeeds where the device cannot be asked. */
int source_check_controls(const SourceSettings *settings, const SourceSettings *current,
                          Error *error);

/* Whether its path now leads to another file or FIFO, to none, or to other content. */
bool source_is_outdated(const Source *source, const SourceSettings *settings);

/* How its format, size or rate differs from the settings; may be empty. */
Phrase source_mismatch(const Source *source, const SourceSettings *settings);

void source_free(Source *source);
DEFINE_CLEANUP(Source *, source_free)

/* `spec`, but with the format that the camera sends. */
ImageSpec source_native_spec(const Source *source);

/* The name, format, rate and memory path, for people. */
void source_describe(const Source *source, FILE *file);
