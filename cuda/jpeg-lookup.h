/* The JPEG decoder's tables, from a picture's Huffman codes. */
#pragma once

#include "codec/jpeg-baseline.h"
#include "cuda/device/jpeg-decode.h"

/* Starts zeroed. */
typedef struct JpegLookup {
    DecodeTables tables;
    unsigned n_long_tables, n_flat_patterns;
    bool is_uploaded; /* the user sets it, and a change clears it */

    /* What they were made for. */
    JpegCodes codes[2][2];
    unsigned n_luma, n_phases;
    bool is_usable;
} JpegLookup;

/* Does little for the codes and the MCU of the last call. An MCU has `n_phases` blocks, and the
 * first `n_luma` are luma. Returns false for codes that are invalid, or too many of them long. */
bool jpeg_lookup_update(JpegLookup *lookup, const JpegBaseline *jpeg, unsigned n_luma,
                        unsigned n_phases);
