/* Written by hand: a JSON library would allocate for each of up to a million points. */
#include "media/results-line.h"

#include <math.h>
#include <string.h>

/* The most that each can take, with its punctuation. */
#define REAL_SIZE 32
#define FRAME_SIZE (512 + NAME_SIZE)
#define BLOB_SIZE (128 + 2 * REAL_SIZE)
#define POINT_SIZE sizeof("[65535, 65535, 255], ")
#define NAMED_SIZE (MAX_NAMED_RESULTS * (NAME_SIZE + 8) + MAX_NAMED_NUMBERS * REAL_SIZE)

/* Each of these writes at `at`, and returns the end of what it wrote. */

static char *put_integer(char *at, const char *before, uint64_t number)
{
    char digits[20], *first = digits + sizeof(digits);

    do {
        *--first = (char)('0' + number % 10);
    } while (number /= 10);
    return mempcpy(stpcpy(at, before), first, (size_t)(digits + sizeof(digits) - first));
}

/* Reads back as the same number, and has few digits where that is enough. */
static char *put_real(char *at, const char *before, double number)
{
    at = stpcpy(at, before);
    if (!isfinite(number))
        return stpcpy(at, "null");

    int length = snprintf(at, REAL_SIZE, "%.15g", number);
    if (strtod(at, NULL) != number)
        length = snprintf(at, REAL_SIZE, "%.17g", number);
    return at + length;
}

static char *put_key(char *at, const char *before, const char *name, const char *suffix)
{
    at = stpcpy(stpcpy(at, before), "\"");
    return stpcpy(stpcpy(stpcpy(at, name), suffix), "\": ");
}

static char *put_blob(char *at, const Results *results, int index)
{
    const Blob *blob = &results->blobs[index];

    at = put_integer(at, "{\"x\": ", (uint32_t)blob->x);
    at = put_integer(at, ", \"y\": ", (uint32_t)blob->y);
    at = put_integer(at, ", \"width\": ", (uint32_t)blob->width);
    at = put_integer(at, ", \"height\": ", (uint32_t)blob->height);
    at = put_integer(at, ", \"area\": ", (uint32_t)blob->area);
    at = put_real(at, ", \"cx\": ", blob->cx);
    at = put_real(at, ", \"cy\": ", blob->cy);
    return stpcpy(at, "}");
}

static char *put_point(char *at, const Results *results, int index)
{
    const Point *point = &results->points[index];

    at = put_integer(at, "[", point->x);
    at = put_integer(at, ", ", point->y);
    at = put_integer(at, ", ", (uint8_t)point->value);
    return stpcpy(at, "]");
}

static char *put_list(char *at, const char *name, ListLength length, const Results *results,
                      char *(*put_entry)(char *at, const Results *results, int index))
{
    if (!length.max_count)
        return at;

    at = stpcpy(put_key(at, ", ", name, ""), "[");
    for (int i = 0; i < list_length_count(length); i++)
        at = put_entry(i ? stpcpy(at, ", ") : at, results, i);

    at = put_integer(put_key(at, "], ", name, "_total"), "", (uint32_t)length.total);
    return stpcpy(put_key(at, ", ", name, "_cut"), list_length_is_cut(length) ? "true" : "false");
}

static char *put_named(char *at, const Results *results)
{
    if (!results->n_named)
        return at;

    at = put_key(at, ", ", "values", "");
    for (int i = 0; i < results->n_named; i++) {
        const NamedResult *named = &results->named[i];

        at = stpcpy(put_key(at, i ? ", " : "{", named->name, ""), named->is_list ? "[" : "");
        for (int j = 0; j < named->count; j++)
            at = put_real(at, j ? ", " : "", results->numbers[named->first + j]);
        at = stpcpy(at, named->is_list ? "]" : "");
    }
    return stpcpy(at, "}");
}

size_t results_line_capacity(const Results *results)
{
    return FRAME_SIZE + (size_t)results->n_blobs.max_count * BLOB_SIZE +
           (size_t)results->n_points.max_count * POINT_SIZE + (results->n_named ? NAMED_SIZE : 0);
}

size_t results_format(const Results *results, const ResultsHeading *heading, char *line)
{
    char *at = stpcpy(stpcpy(line, "{\"camera\": \""), heading->camera);

    at = put_integer(at, "\", \"sequence\": ", heading->sequence);
    at += snprintf(at, 2 * (size_t)REAL_SIZE, ", \"time\": %.6f", heading->time);
    at = put_list(at, "blobs", results->n_blobs, results, put_blob);
    at = put_list(at, "points", results->n_points, results, put_point);
    at = put_named(at, results);
    return (size_t)(stpcpy(at, "}") - line);
}
