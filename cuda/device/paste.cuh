/* Copies a picture into a cell of a larger one, and blackens the rest of the cell. */
#pragma once

#include "cuda/device/arguments.h"

extern "C" __global__ void __launch_bounds__(PASTE_THREADS)
    camchain_pass(const Paste paste, const DeviceImage canvas)
{
    int first = (paste.left / PASTE_SPAN + blockIdx.x * PASTE_THREADS + threadIdx.x) * PASTE_SPAN;
    int y = paste.top + blockIdx.y, row = y - paste.y;

    if (first >= paste.right)
        return;

#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (c >= paste.channels)
            break;

        unsigned char *out = canvas.data[c] + y * canvas.pitch[c] + first;
        unsigned word = 0;

#pragma unroll
        for (int i = 0; i < PASTE_SPAN; i++) {
            int column = first + i - paste.x;

            if (column >= 0 && column < paste.width && row >= 0 && row < paste.height)
                word |= (unsigned)__ldg(paste.picture.data[c] + row * paste.picture.pitch[c] +
                                        column * paste.step)
                        << 8 * i;
        }

        /* A word at the cell's edge also holds pixels of its neighbour. */
        if (first >= paste.left && first + PASTE_SPAN <= paste.right)
            *(unsigned *)out = word;
        else
            for (int i = max(paste.left - first, 0); i < min(paste.right - first, PASTE_SPAN); i++)
                out[i] = (unsigned char)(word >> 8 * i);
    }
}
