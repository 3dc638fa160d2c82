/* The host's part of the blobs step, for both back ends. */
#pragma once

#include "media/results.h"
#include "media/sample.h"

/* This needs PIXEL_FN from the above. */
#include "compiler/pixel-blobs.h"

/* Makes the list the frame's results, which then point into `room`. `values` are the stage's. */
void blobs_report(const BlobList *list, const int32_t *values, Blob room[static MAX_BLOBS],
                  Results *results);
