/* What the row loops need to vectorise. */
#pragma once

#include <string.h>

#include "compiler/scalar.h"
#include "cpu/rows.h"

/* A loop over 0..count-1 whose iterations are independent: what it writes, it reads at no other
 * index. Saying so spares the compiler from proving that byte pointers do not overlap. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define FOR_SAMPLES(x, count) INDEPENDENT for (ptrdiff_t x = 0; x < (count); x++)

/* A local copy of a stage's values, which no store to a row can be suspected of changing. */
typedef struct Values {
    int k[MAX_STAGE_VALUES];
} Values;

PIXEL_FN Values row_values(const Row *row)
{
    Values values;

    memcpy(values.k, row->stage->values, sizeof(values.k));
    return values;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a Pair has its first sample lowest");

/* Two neighbouring samples. Moving them as one word saves the vector code its shuffles. */
typedef uint16_t Pair __attribute__((may_alias, aligned(1)));

PIXEL_FN Level first_of(Sum pair)
{
    return pair & 255;
}

PIXEL_FN Level second_of(Sum pair)
{
    return pair >> 8;
}

PIXEL_FN Sum pair_sum(Sum pair)
{
    return first_of(pair) + second_of(pair);
}

PIXEL_FN Level *component_row(const Image *image, int component, int y)
{
    const PixelFormat *format = image->spec.format;
    int plane = format->components[component].plane;

    return plane_row(&image->planes[plane], plane ? y >> format->chroma_shift : y);
}
