/* What the host hands to the kernels of jpeg-decode.cuh, which explains the terms. */
#pragma once

#include "cuda/device/arguments.h"

/* A block of threads has a piece for each. The first few of `synchronise` belong to the block
 * before, and only serve to fall into step. */
#define PIECE_THREADS 256
#define LEAD_PIECES 16
#define OWN_PIECES (PIECE_THREADS - LEAD_PIECES)
/* These have a block of coefficients each. */
#define PIXEL_THREADS 128

/* A block that starts in the last piece, and the words that are loaded ahead, end within these. */
#define TAIL_BYTES 288

/* A place is the bit at which a block starts, above that block's number in its MCU. */
#define PHASE_BITS 3
/* It marks a piece's first place as not to be corrected. */
#define PLACE_FIXED 0x80000000U
#define MAX_CODED_BYTES (PLACE_FIXED >> PHASE_BITS >> 3)

/* A step is what the next bits do, in 16 bits. From the lowest: how many bits it takes (5), how
 * many of those are a coefficient's value (4), and how many coefficients it advances by (7). If it
 * takes none, the rest is the number of a table in `long_codes`, for the bits that follow. */
#define STEP_SIZE_SHIFT 5
#define STEP_ADVANCE_SHIFT 9
#define ADVANCE_END 64
#define ADVANCE_INVALID 127

#define LOOKUP_BITS 10
#define LONG_BITS (16 - LOOKUP_BITS)
#define MAX_LONG_TABLES 64

/* A run is a step over all the codes that the bits hold. It may start before this coefficient, and
 * then no code but its last can end the block. */
#define RUN_LIMIT 48

enum {
    LOOKUP_DC_RUN,
    LOOKUP_AC_RUN,
    LOOKUP_AC,
    LOOKUP_DC,
    N_LOOKUPS
};

/* The blocks of an MCU repeat within this many. The first is at bit RING_START of a ring, and the
 * later ones are below it. */
#define RING_BITS 24
#define RING_START (LOOKUP_BITS + 2)

/* Two words that a flat area has around the start of a piece, and its first place from there. */
typedef struct FlatPattern {
    unsigned before, after, place, padding;
} FlatPattern;

#define MAX_FLAT_PATTERNS 64

typedef struct DecodeTables {
    unsigned short lookups[2][N_LOOKUPS][1 << LOOKUP_BITS]; /* luma and chroma */
    unsigned short long_codes[MAX_LONG_TABLES][1 << LONG_BITS];
    FlatPattern flat_patterns[MAX_FLAT_PATTERNS];
} DecodeTables;

/* libjpeg-turbo takes a coefficient that a run of zeros has put past the end for the last. */
#define N_POSITIONS (64 + 16)

typedef struct DecodePlane {
    unsigned char *data;
    unsigned pitch, rows;
    unsigned columns;     /* of blocks */
    unsigned wide, tall;  /* 1 where an MCU has two of its blocks that way, else 0 */
    unsigned first_phase; /* its first block in an MCU */
} DecodePlane;

/* The start of what is uploaded for each frame; the tables only where they have changed. */
typedef struct DecodeHeader {
    DecodeTables tables;
    DecodePlane planes[3];
    /* In zigzag order: the quantiser, above the 8 bits of the index in raster order. */
    unsigned short positions[3][N_POSITIONS];
    unsigned n_synchronised; /* blocks of threads; 0 at first */
    unsigned refused;        /* 0 at first */
} DecodeHeader;

/* In the host's memory; 0 at first. */
typedef struct DecodeVerdict {
    unsigned refused, has_filler;
} DecodeVerdict;

/* Where a block of coefficients starts; and the sum of its component's DC differences from the
 * start of its piece, above the 5 bits of how long its own is. */
typedef struct BlockEntry {
    unsigned bit, dc;
} BlockEntry;

typedef struct DecodeJob {
    DecodeHeader *header;
    const unsigned *words;         /* the coded data */
    const unsigned *interval_ends; /* in bytes */
    DecodeVerdict *verdict;

    unsigned *places, *counts; /* by piece, and one more: its first place, and its blocks */
    unsigned *exits;           /* by block of `synchronise`: the place that it ends at */
    /* For each component, the DC differences before a piece in its block of `index`, and those
     * before that block, which are 0 at first. */
    unsigned *piece_sums, *group_sums;
    BlockEntry *blocks; /* in the order of the scan */

    unsigned piece_shift; /* a piece has 2 to this power of bits */
    unsigned n_pieces, n_intervals, interval_mcus, n_mcus, mcu_columns;
    unsigned n_phases, first_u, first_v; /* an MCU's blocks, and where chroma starts in them */
    unsigned chroma_ring;
    unsigned n_long_tables, n_flat_patterns;
    unsigned first_u_group, first_v_group; /* among the blocks of `pixels` */
} DecodeJob;
