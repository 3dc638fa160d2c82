#include "media/compare.h"

#include <string.h>

#include "media/results-line.h"

/* Characters shown on each side of a difference. */
#define CONTEXT 60

static int compare_plane(const Image *actual, const Image *expected, int index, Error *error)
{
    const Plane *plane = &actual->planes[index];

    for (int y = 0; y < plane->rows; y++) {
        const uint8_t *is = plane_row(plane, y), *should = plane_row(&expected->planes[index], y);
        size_t byte = 0;

        if (memcmp(is, should, plane->row_bytes) == 0)
            continue;
        while (is[byte] == should[byte])
            byte++;
        return error_set(error, -EBADMSG,
                         "first differs at x=%zu, y=%d (plane %d, byte %zu): %d instead of %d",
                         byte * (size_t)actual->spec.width / plane->row_bytes, y, index, byte,
                         is[byte], should[byte]);
    }
    return 0;
}

int compare_images(const Image *actual, const Image *expected, Error *error)
{
    int r = 0;

    for (int i = 0; r >= 0 && i < expected->spec.format->n_planes; i++)
        r = compare_plane(actual, expected, i, error);
    return r;
}

static char *results_text(const Results *results)
{
    char *line = malloc(results_line_capacity(results) + 1);

    if (line)
        line[results_format(results, &(ResultsHeading){.camera = ""}, line)] = '\0';
    return line;
}

int compare_results(const Results *actual, const Results *expected, Error *error)
{
    _cleanup_free_ char *is = results_text(actual), *should = results_text(expected);
    size_t at = 0;

    if (!is || !should)
        return error_oom(error);

    while (is[at] && is[at] == should[at])
        at++;
    if (is[at] == should[at])
        return 0;

    size_t from = at - MIN(at, CONTEXT);
    return error_set(error, -EBADMSG, "the results differ at character %zu: %.*s instead of %.*s",
                     at, 2 * CONTEXT, is + from, 2 * CONTEXT, should + from);
}
