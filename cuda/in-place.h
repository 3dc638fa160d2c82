/* Which of a frame's pictures in host memory a kernel can use where they lie.
 *
 * The GPU does not cache such memory as it does its own, so a picture qualifies only if a single
 * pass sweeps it once. Routines and users' code always get the GPU's memory. */
#pragma once

#include "compiler/backend.h"
#include "cuda/pinned.h"

/* Whether `image` can stand for `buffer`, the source or an output, in the passes that are not idle.
 * If so, `ret` is the same picture at the addresses that kernels use. */
bool in_place_view(PinnedMemory *pinned, const Pipeline *pipeline, int buffer, const Image *image,
                   Image *ret);
