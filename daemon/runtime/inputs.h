/* What a camera reads of other cameras: its source, if that is one, and its chain's links. */
#pragma once

#include "base/words.h"
#include "compiler/backend.h"
#include "config/config.h"
#include "media/link.h"

/* How long a camera waits for one that it reads to start. */
#define LINK_PATIENCE (10 * NSEC_PER_SEC)

/* Set `wake_fd`, as subscription_new() takes it, and zero the rest. */
typedef struct Inputs {
    int wake_fd;
    Subscription *source;           /* or NULL */
    Subscription *links[MAX_LINKS]; /* the config's; NULL where there was no memory */

    /* By the running plan's links. */
    struct LinkInput {
        ImageBuffer card; /* the "no signal" picture */
        bool shows_card;
        int64_t awaited_since; /* or 0 */
    } at[MAX_LINKS];

    int64_t missing_since; /* or 0 */
    uint64_t n_unpaired;   /* frames for which another camera had none */
    Phrase problem;        /* may be empty */
} Inputs;

/* Keeps the subscriptions that the config still has. A source that reads any other must be closed.
 */
void inputs_configure(Inputs *inputs, const CameraConfig *config);
void inputs_done(Inputs *inputs);

/* Makes sure of `source`, for a config whose source is a camera. */
int inputs_subscribe_source(Inputs *inputs, const CameraConfig *config, Error *error);

/* Passes on the demand for the camera's own pictures. */
void inputs_set_demand(Inputs *inputs, Demand demand);

/* Whether the camera of a `camera` step is about to say what it gives. */
bool inputs_await_specs(const Inputs *inputs);

/* What the links give; no format where that is unknown, or does not matter. */
void inputs_get_specs(const Inputs *inputs, ImageSpec ret[static MAX_LINKS]);

/* The inputs of one pipeline_run(), and the frames that hold them. */
typedef struct Pairing {
    Image images[MAX_INPUTS];
    Frame *frames[MAX_LINKS];
} Pairing;

/* Finds each link's frame that is nearest in time to the source's, and waits up to half a period of
 * `fps` for a nearer one. Fills a zeroed `pairing`, and the pipeline's offsets. Returns 0 where the
 * frame is to be skipped, since a link's first picture is about to come, and else 1. */
int inputs_pair(Inputs *inputs, Pipeline *pipeline, const Frame *source, double fps,
                Pairing *pairing, Error *error);
void pairing_done(Pairing *pairing);
