/* What a camera does for the steps of other cameras that name it in `with`: each format that they
 * ask for has a small pipeline of its own, which draws the privacy patches and fills a tap. It
 * never waits for a reader. */
#pragma once

#include "runtime/processor.h"
#include "runtime/tap.h"

#define N_SUPPLY_FORMATS 3

/* Zeroed, it supplies nothing. */
typedef struct Supply {
    struct Outlet {
        Tap *tap; /* NULL while nobody asks for the format */
        Processor processor;
        bool planned; /* for the config and back end, and for frames like `input` */
        ImageSpec input;
    } outlets[N_SUPPLY_FORMATS];
} Supply;

/* Due after a change to the config or the back end. */
void supply_reconfigure(Supply *supply);

/* For new privacy patches: withdraws the frames and the pipelines that lack them. */
void supply_discard(Supply *supply);

/* Follows the demand; call it before each frame. `input` is NULL while there is no source. These
 * two log what goes wrong, and fail only with -ENOTRECOVERABLE. */
int supply_tend(Supply *supply, const Chain *chain, const ImageSpec *input, Backend *backend,
                Error *error);
int supply_offer(Supply *supply, const Image *image, int64_t captured, Error *error);

void supply_done(Supply *supply);
