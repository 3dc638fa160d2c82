/* A baseline JPEG decoder. The host has removed the markers and stuffed zeros, and the rest is cut
 * into pieces of equal length, with each restart interval at the start of one. A piece has the
 * blocks that start in it.
 *
 *   synchronise  A thread reads its piece from a guessed place. Huffman codes tend to fall into
 *                step, so it often ends at the right one. Pieces whose place has changed are read
 *                again, until there are none.
 *   index        With the blocks counted, each piece lists where its own start, and their DC.
 *   pixels       A thread for each block decodes and transforms it, so no coefficient ever reaches
 *                global memory.
 *
 * No block of threads waits for another, and every loop has a bound that the data cannot move. */
#pragma once

#include "cuda/device/jpeg-decode-index.cuh"
#include "cuda/device/jpeg-decode-pixels.cuh"
#include "cuda/device/jpeg-decode-sync.cuh"
