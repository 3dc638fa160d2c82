/* What a camera reads of other cameras: its source, if that is one, and its chain's links. */
#pragma once

#include "compiler/backend.h"
#include "config/config.h"
#include "media/link.h"

/* Starts zeroed. */
typedef struct Inputs {
    Subscription *source;           /* or NULL */
    Subscription *links[MAX_LINKS]; /* the config's; NULL where there was no memory */
    ImageBuffer cards[MAX_LINKS];   /* the "no signal" pictures, by the running plan's links */

    int64_t missing_since; /* or 0 */
    uint64_t n_unpaired;   /* frames for which another camera had none */
    char problem[256];     /* may be empty */
} Inputs;

/* Keeps the subscriptions that the config still has. A source that reads any other must be closed.
 */
void inputs_configure(Inputs *inputs, const CameraConfig *config);
void inputs_done(Inputs *inputs);

/* For new privacy patches: drops the frames that wait, and forgets their sizes. */
void inputs_forget(Inputs *inputs);

/* Makes sure of `source`, for a config whose source is a camera. */
int inputs_subscribe_source(Inputs *inputs, const CameraConfig *config, Error *error);

void inputs_set_active(Inputs *inputs, bool source, bool links);

/* What the links last gave; no format where that is unknown, or does not matter. */
void inputs_get_specs(const Inputs *inputs, ImageSpec ret[static MAX_LINKS]);

/* The inputs of one pipeline_run(), and the frames that hold them. */
typedef struct Pairing {
    Image images[MAX_INPUTS];
    Frame *frames[MAX_LINKS];
} Pairing;

/* Finds each link's frame that is nearest in time to the source's, and waits up to half a period of
 * `fps` for a nearer one. Fills a zeroed `pairing`, and the pipeline's offsets. */
int inputs_pair(Inputs *inputs, Pipeline *pipeline, const Frame *source, double fps,
                Pairing *pairing, Error *error);
void pairing_done(Pairing *pairing);
