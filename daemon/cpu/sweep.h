/* Runs a pass over a strip of rows. All stages advance together, a row at a time, and each keeps
 * only the rows that later ones still need, so the pictures between them stay in the cache.
 *
 * A pass from BGR3 to BGR3, or from RGB3 to RGB3, whose stages treat the channels alike is
 * interleaved: its rows stay packed, so it neither splits nor joins channels. */
#pragma once

#include "compiler/plan.h"
#include "cpu/rows.h"

/* Where the results of one stage are kept. */
typedef struct Tape {
    int buffer;         /* a buffer that, where it exists, replaces the ring; or NO_BUFFER */
    int depth;          /* rows in the ring */
    size_t offset;      /* of the ring in the workspace */
    size_t kept_offset; /* of Row.kept */
    int above, below;   /* rows beyond a strip that later stages read */
    bool idle;          /* a load or store with nothing to move, since the rows lie in its buffer */
    bool remembers;     /* it keeps something for the next frame, so it runs even when not wanted */
} Tape;

#define NO_BUFFER (-1)

typedef struct Sweep {
    const Pass *pass;
    RowKernel *const *kernels;
    const PixelFormat *interleaved; /* this and the next three are as in a Row */
    int width, height, step;
    size_t row_size, scratch_size, workspace_size;
    Tape tapes[MAX_PASS_STAGES];
} Sweep;

#define WORKSPACE_ALIGNMENT 64

/* The sweep keeps pointers into `plan`, and sees later changes to its values. */
void sweep_init(Sweep *sweep, const Plan *plan, int pass, RowKernel *const *kernels);

/* Stores rows begin..end-1, where `begin` is even. Strips can run at once, each in its own
 * workspace. */
void sweep_run(const Sweep *sweep, const Image *buffers, int begin, int end, uint8_t *workspace);
