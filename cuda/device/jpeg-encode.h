/* What the host hands to the kernel of jpeg-encode.cuh. */
#pragma once

#include "cuda/device/arguments.h"

/* A thread takes one block of 8x8 samples, and a thread block one restart interval. This many hold
 * whole MCUs of 1, 3 or 6 blocks, and each component fills whole warps. */
#define ENCODE_THREADS 192
/* An interval starts at a multiple of this many bytes, and is stored in such units. */
#define ENCODE_UNIT 16

/* A code is the Huffman code, moved up to make room for the bits of its value, and below that the
 * length of both. */
#define CODE_LENGTH_BITS 5

typedef struct EncodeTable {
    int reciprocals[64];  /* 2^32 / (8 * quantiser) + 1, in zigzag order */
    unsigned dc[16];      /* codes, by size */
    unsigned ac[16 * 16]; /* by run and size */
} EncodeTable;

/* Where a restart interval lies. One that found no room has size 0, and the end of the room that it
 * needs as its offset. */
typedef struct EncodedInterval {
    unsigned offset, size;
} EncodedInterval;

typedef struct EncodeJob {
    DeviceImage image;
    int width, height;
    int n_components;
    int chroma_shift; /* 1 for 4:2:0, or 0 */
    unsigned mcus_across, n_mcus, interval_mcus;
    const EncodeTable *tables; /* luma and chroma */

    /* Intervals take their room in the order in which they get that far. The first counter starts
     * at 0, and the second is set to 0 for the next frame. */
    unsigned *taken, *next_taken;
    unsigned room;

    /* In the host's memory. */
    unsigned char *bytes;
    EncodedInterval *intervals;
} EncodeJob;
