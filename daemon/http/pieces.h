/* Bytes that lie apart, and are sent as one. */
#pragma once

#include <string.h>

#include "base/error.h"

typedef struct Piece {
    const void *data;
    size_t size;
} Piece;

/* Copies from `position` on, and moves that. Returns how much it has copied. */
static inline size_t pieces_read(const Piece *pieces, size_t n_pieces, size_t *position,
                                 char *buffer, size_t room)
{
    size_t skip = *position, copied = 0;

    for (size_t i = 0; i < n_pieces; i++) {
        size_t skipped = MIN(skip, pieces[i].size);
        size_t size = MIN(pieces[i].size - skipped, room - copied);

        if (size)
            memcpy(buffer + copied, (const char *)pieces[i].data + skipped, size);
        skip -= skipped;
        copied += size;
    }
    *position += copied;
    return copied;
}
