#include "compiler/blobs.h"

#include <assert.h>

static_assert(MAX_BLOBS == BLOBS_LIMIT, "the results hold as many blobs as the kernels choose");

static Blob blob_from_sums(BlobSums sums)
{
    return (Blob){
        .x = sums.box.left,
        .y = sums.box.top,
        .width = sums.box.right - sums.box.left + 1,
        .height = sums.box.bottom - sums.box.top + 1,
        .area = (int32_t)sums.area,
        .cx = (double)sums.x / sums.area,
        .cy = (double)sums.y / sums.area,
    };
}

void blobs_report(const BlobList *list, const int32_t *values, Blob room[static MAX_BLOBS],
                  Results *results)
{
    results->n_blobs =
        (ListLength){.max_count = values[BLOBS_MAX_COUNT], .total = (int)list->total};
    results->blobs = room;
    for (int i = 0; i < list_length_count(results->n_blobs); i++)
        room[i] = blob_from_sums(list->blobs[i]);
}
