/* The loops that make one row of one stage. They are plain C, shaped for the vectoriser, and are
 * compiled once for each instruction set. Between stages a row has one array for each channel, or
 * in an interleaved pass (cpu/sweep.h) one array of packed pixels, which counts as a single
 * channel. */
#pragma once

#include "compiler/primitive.h"
#include "media/image.h"

#define N_SCRATCH_ROWS 5

/* A turn makes this many rows of each channel at a time. */
#define TILE_ROWS 32

/* An odd number of cache lines, so that the rows do not evict one another. */
static inline size_t tile_pitch(int width)
{
    return ROUND_UP((size_t)width, 64) | 64;
}

typedef struct Row {
    const Stage *stage;
    const PixelFormat *interleaved; /* the format of the rows in such a pass, or NULL */
    int width, height, y;           /* `width` is the samples in one array */
    int n_channels;                 /* the arrays of the result, or of what is stored */
    int step; /* from a sample to that of the next pixel: 1, or 3 if interleaved */
    /* By channel. `input` holds the rows of a stencil from top to bottom, the row and the one
     * above it for a store, and otherwise the one row. */
    const uint8_t *input[3][MAX_STENCIL_SIZE];
    const uint8_t *base[3];
    uint8_t *output[3];
    const Image *image;  /* the stage's buffer */
    const Image *tables; /* the first of the stage's */
    bool owned;          /* the row is this strip's own, and not one that it repeats */
    /* Each has 32 bits for every sample, and for every byte in a row of a buffer that is sampled,
     * with ROW_MARGIN 16-bit samples to spare at both ends. */
    void *scratch[N_SCRATCH_ROWS];
    /* What a turn or a box keeps from one row to the next. It is undefined at `first_y`, the first
     * row that the stage makes for this strip. */
    void *kept;
    int first_y;
} Row;

#define ROW_MARGIN 64

typedef void RowKernel(const Row *row);

/* Built for what every processor of this architecture has, which is NEON on 64-bit Arm. */
extern RowKernel *const row_kernels[N_PRIMITIVES];
#ifdef __x86_64__
extern RowKernel *const row_kernels_avx2[N_PRIMITIVES];
#endif
